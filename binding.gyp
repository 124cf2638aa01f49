{
  # scripts/build-native.mjs unpacks zstd's sources and runs this.
  'variables': {
    'zstd': '.cache/zstd/lib',
  },
  'target_defaults': {
    'include_dirs': ['<(zstd)'],
    'cflags': ['-O3', '-fvisibility=hidden', '-ffunction-sections', '-fdata-sections'],
    'cflags!': ['-fno-omit-frame-pointer'],
    'xcode_settings': {
      'GCC_OPTIMIZATION_LEVEL': '3',
      'GCC_SYMBOLS_PRIVATE_EXTERN': 'YES',
      'MACOSX_DEPLOYMENT_TARGET': '11.0',
    },
  },
  'targets': [
    {
      'target_name': 'zstd',
      'type': 'static_library',
      'defines': ['ZSTD_LEGACY_SUPPORT=0', 'ZSTD_TRACE=0', 'ZSTDLIB_VISIBLE=', 'ZSTDERRORLIB_VISIBLE='],
      'sources': [
        '<(zstd)/common/entropy_common.c',
        '<(zstd)/common/error_private.c',
        '<(zstd)/common/fse_decompress.c',
        '<(zstd)/common/xxhash.c',
        '<(zstd)/common/zstd_common.c',
        '<(zstd)/decompress/huf_decompress.c',
        '<(zstd)/decompress/zstd_ddict.c',
        '<(zstd)/decompress/zstd_decompress.c',
        '<(zstd)/decompress/zstd_decompress_block.c',
      ],
      'conditions': [
        ['target_arch=="x64" and OS!="win"', {
          'sources': ['<(zstd)/decompress/huf_decompress_amd64.S'],
        }, {
          'defines': ['ZSTD_DISABLE_ASM'],
        }],
      ],
    },
    {
      'target_name': 'marquetry',
      'dependencies': ['zstd'],
      'include_dirs': ['native', '<!(node -p "require(\'node-addon-api\').include_dir")'],
      'defines': ['NAPI_VERSION=8', 'NAPI_CPP_EXCEPTIONS', 'NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS', 'NOMINMAX'],
      'sources': [
        'native/addon.cpp',
        'native/kernels/assembly.cpp',
        'native/kernels/bits.cpp',
        'native/kernels/byte_stream_split.cpp',
        'native/kernels/chunk.cpp',
        'native/kernels/codec.cpp',
        'native/kernels/compare.cpp',
        'native/kernels/delta.cpp',
        'native/kernels/dictionary.cpp',
        'native/kernels/hybrid.cpp',
        'native/kernels/levels.cpp',
        'native/kernels/lz4.cpp',
        'native/kernels/page.cpp',
        'native/kernels/plain.cpp',
        'native/kernels/selection.cpp',
        'native/kernels/slots.cpp',
        'native/kernels/snappy.cpp',
        'native/kernels/utf8.cpp',
        'native/kernels/values.cpp',
        'native/runtime/buffer.cpp',
        'native/runtime/cached_read.cpp',
        'native/runtime/memory.cpp',
        'native/runtime/pool.cpp',
        'native/runtime/virtual_memory.cpp',
        'native/simd/avx2.cpp',
        'native/simd/neon.cpp',
        'native/simd/portable.cpp',
      ],
      'cflags_cc': ['-std=c++20', '-fvisibility-inlines-hidden'],
      'cflags_cc!': ['-fno-exceptions', '-std=gnu++17'],
      'xcode_settings': {
        'CLANG_CXX_LANGUAGE_STANDARD': 'c++20',
        'GCC_ENABLE_CPP_EXCEPTIONS': 'YES',
      },
      'msvs_settings': {
        'VCCLCompilerTool': {
          'ExceptionHandling': 1,
          'AdditionalOptions': ['/std:c++20'],
          'AdditionalOptions!': ['-std:c++17'],
        },
      },
      'conditions': [
        ['OS=="win"', {
          'defines!': ['_HAS_EXCEPTIONS=0'],
        }],
        ['OS=="linux"', {
          # Node's own libraries must not interpose, and the heap must outlive the worker that loaded it.
          'ldflags': ['-Wl,--exclude-libs,ALL', '-Wl,--gc-sections', '-Wl,-z,nodelete'],
        }],
      ],
    },
  ],
}
