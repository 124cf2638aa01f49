#!/usr/bin/env bash
# cross-compile.sh PLATFORM [FLAGS]: compiles and links the addon with zig, as .cache/systems/PLATFORM/marquetry.node.
# These builds are for tests. A release is built on each system itself, by node-gyp.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/native-make.sh

out=.cache/systems/$1
node_headers=$(node -p "path.resolve(process.execPath, '../../include/node')")
sources=$(grep -oE "(native|<\(zstd\))/[^']+\.(c|cpp)'" binding.gyp | sed "s|<(zstd)|$zstd|; s|'||" | xargs)
mkdir -p "$out"

case $1 in
  darwin-x64) target=x86_64-macos.11.0 link="-undefined dynamic_lookup" ;;
  darwin-arm64) target=aarch64-macos.11.0 link="-undefined dynamic_lookup" ;;
  linux-x64-musl) target=x86_64-linux-musl link="-Wl,-z,nodelete" ;;
  win32-x64)
    target=x86_64-windows-gnu link=$out/node.lib
    # A DLL must name the program that each of its imports comes from.
    { echo EXPORTS; grep -ohE '\b(napi|node_api)_\w+\(' "$node_headers"/{js_native,node}_api.h | tr -d '(' | sort -u; } \
      >"$out/node.def"
    zig dlltool -m i386:x86-64 -D node.exe -d "$out/node.def" -l "$link"
    ;;
  *) echo "No platform is named $1." >&2 && exit 1 ;;
esac

flags="-target $target ${2:--O2} -g0 -fPIC -fvisibility=hidden -fno-sanitize=undefined"
strict+=" -isystem $node_headers -isystem node_modules/node-addon-api -DNAPI_VERSION=8 -DNAPI_CPP_EXCEPTIONS"
strict+=" -DNODE_ADDON_API_CPP_EXCEPTIONS_ALL -DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS -DNOMINMAX"
make_program "$out/marquetry.node" "zig c++ $flags" "zig cc $flags -DZSTD_LEGACY_SUPPORT=0 -DZSTD_TRACE=0" "$sources" \
  "-shared -s $link"
