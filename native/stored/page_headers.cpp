#include "stored/page_headers.h"

#include "kernels/bits.h"
#include "kernels/crc32.h"

namespace marquetry {
namespace {

constexpr Fault kIrregular = Fault::kBadJob;
constexpr uint32_t kBitPackedEncoding = 4;

// Of Thrift's compact protocol.
enum Wire : unsigned { kStop = 0, kTrue = 1, kFalse = 2, kI32 = 5, kI64 = 6, kBinary = 8, kStruct = 12 };

// A longer one could have bits beyond the 64th, which ByteReader drops and TypeScript does not.
uint32_t short_varint(ByteReader& reader) {
  const size_t before = reader.rest().size();
  const uint32_t value = reader.varint32();
  require(before - reader.rest().size() <= 5, kIrregular);
  return value;
}

// The field that ends a header of ours, as ts/format/checksum.ts writes it: an integer of a tag and a CRC-32.
constexpr unsigned kChecksumHeader = 15 << 4 | kI64;
constexpr uint64_t kChecksumTag = uint64_t{0x28cd} << 35;

// `reader` is past the header of the checksum's field, and `fields` is all of the struct before that.
void verify_checksum(ByteReader& reader, Bytes fields) {
  require(reader.varint() == (kChecksumTag | crc32(fields)) && reader.take(1)[0] == kStop, kIrregular);
}

// The 32-bit integers and the booleans of one struct, by their field numbers.
class Fields {
 public:
  // `read_struct(id)` reads a struct within this one.
  template <class ReadStruct>
  void read(ByteReader& reader, ReadStruct read_struct) {
    const Bytes start = reader.rest();
    unsigned id = 0;
    for (unsigned header; (header = reader.take(1)[0]) != kStop;) {
      if (header == kChecksumHeader) {
        return verify_checksum(reader, start.first(start.size() - reader.rest().size() - 1));
      }
      id += header >> 4;
      require(header >> 4 != 0 && id < kMaxFields, kIrregular);
      wires_[id] = static_cast<uint8_t>(header & 15);
      if (wires_[id] == kI32) {
        const uint32_t zigzag = short_varint(reader);
        integers_[id] = zigzag >> 1 ^ (0 - (zigzag & 1));
      } else if (wires_[id] == kI64) {
        reader.varint();
      } else if (wires_[id] == kBinary) {
        reader.take(short_varint(reader));
      } else if (wires_[id] == kStruct) {
        read_struct(id);
      } else {
        require(wires_[id] == kTrue || wires_[id] == kFalse, kIrregular);
      }
    }
  }

  bool has(unsigned id) const { return wires_[id] != kStop; }
  bool is_false(unsigned id) const { return wires_[id] == kFalse; }

  uint32_t bits(unsigned id) const {
    require(wires_[id] == kI32, kIrregular);
    return integers_[id];
  }

  uint32_t count(unsigned id) const {
    require(bits(id) <= INT32_MAX, kIrregular);
    return integers_[id];
  }

 private:
  static constexpr unsigned kMaxFields = 16;
  uint8_t wires_[kMaxFields] = {};
  uint32_t integers_[kMaxFields];
};

void skip_statistics(ByteReader& reader) {
  Fields().read(reader, [](unsigned) { throw KernelFault{kIrregular}; });
}

Page read_header(ByteReader& reader, Codec codec) {
  Fields header, details;
  unsigned details_id = 0;
  header.read(reader, [&](unsigned id) {
    require(std::exchange(details_id, id) == 0, kIrregular);
    details.read(reader, [&](unsigned) { skip_statistics(reader); });
  });

  Page page{};
  const auto flag_if = [&](bool holds, PageFlag flag) { page.flags |= holds ? static_cast<uint32_t>(flag) : 0; };
  page.type = static_cast<PageType>(header.count(1));
  page.uncompressed_size = header.count(2);
  page.stored_size = header.count(3);
  page.crc = header.has(4) ? header.bits(4) : 0;
  flag_if(header.has(4), PageFlag::kHasCrc);
  page.level_count = details.count(1);
  const bool is_v2 = page.type == PageType::kDataPageV2;
  page.encoding = static_cast<Encoding>(details.count(is_v2 ? 4 : 2));
  // Kernels never look at the encoding of a page of nulls, but TypeScript checks those that it alone can decode.
  require(page.encoding <= Encoding::kByteStreamSplit, kIrregular);
  if (is_v2) {
    require(details_id == 8, kIrregular);
    page.definition_size = details.count(5);
    page.repetition_size = details.count(6);
  } else if (page.type == PageType::kDataPage) {
    require(details_id == 5, kIrregular);
    flag_if(details.count(3) == kBitPackedEncoding, PageFlag::kBitPackedDefinition);
    flag_if(details.count(4) == kBitPackedEncoding, PageFlag::kBitPackedRepetition);
  } else {
    require(page.type == PageType::kDictionaryPage && details_id == 7, kIrregular);
  }
  const size_t levels_size = size_t{page.definition_size} + page.repetition_size;
  require(levels_size <= std::min(page.stored_size, page.uncompressed_size), kIrregular);
  const bool is_stored = codec == Codec::kUncompressed || (is_v2 && details.is_false(7));
  flag_if(!is_stored && page.stored_size > levels_size, PageFlag::kCompressed);
  return page;
}

}  // namespace

std::vector<Page> read_page_headers(Bytes chunk, const StatedPages& stated) {
  return read_page_headers(chunk.size(), stated, [chunk](size_t position) { return chunk.subspan(position); });
}

std::vector<Page> read_page_headers(size_t chunk_size, const StatedPages& stated,
                                    const std::function<Bytes(size_t)>& bytes_from) {
  require(chunk_size <= UINT32_MAX, kIrregular);
  size_t position = 0;
  std::vector<Page> pages;
  size_t levels_left = stated.level_count, size_left = stated.uncompressed_size;
  bool uses_dictionary = false;
  while (levels_left > 0) {
    const Bytes bytes = bytes_from(position);
    ByteReader reader(bytes, kIrregular);
    Page page = read_header(reader, stated.codec);
    position += bytes.size() - reader.rest().size();
    page.byte_offset = static_cast<uint32_t>(position);
    position += page.stored_size;
    require(position <= chunk_size, kIrregular);
    require(page.level_count <= levels_left && page.decoded_size() <= size_left, kIrregular);
    size_left -= page.decoded_size();
    if (page.type == PageType::kDictionaryPage) {
      require(pages.empty(), kIrregular);
    } else {
      require(page.level_count > 0, kIrregular);
      levels_left -= page.level_count;
      uses_dictionary |= page.has_indices();
    }
    pages.push_back(page);
  }
  require(!pages.empty() && uses_dictionary == (pages[0].type == PageType::kDictionaryPage), kIrregular);
  return pages;
}

}  // namespace marquetry
