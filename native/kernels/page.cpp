#include "kernels/page.h"

#include "kernels/crc32.h"
#include "kernels/plain.h"

namespace marquetry {
namespace {

Compressed uncompressed(Bytes bytes) { return {Codec::kUncompressed, bytes, bytes.size()}; }

bool has_no_null(LevelBytes definition, unsigned max_definition, size_t level_count) {
  return LevelDecoder(definition, max_definition).peek_maximal() >= level_count;
}

bool goes_to_spare_capacity(const Compressed& body, const Buffer& out) {
  return kPlainCopySize + body.size() <= out.capacity() - out.size() && !body.in_place();
}

}  // namespace

StoredPage locate_page(const DecodeJob& job, const Page& page) {
  require(page.input < job.inputs.size(), Fault::kBadJob);
  ByteReader input(job.inputs[page.input], Fault::kBadJob);
  input.take(page.byte_offset);
  ByteReader stored(input.take(page.stored_size), Fault::kBadLevels);
  require(!page.has(PageFlag::kHasCrc) || crc32(stored.rest()) == page.crc, Fault::kCrcMismatch);
  const bool is_v2 = page.type == PageType::kDataPageV2;
  const Bytes repetition = stored.take(is_v2 ? page.repetition_size : 0);
  const Bytes definition = stored.take(is_v2 ? page.definition_size : 0);
  const size_t levels_size = repetition.size() + definition.size();
  require(levels_size <= page.decoded_size(), Fault::kBadLevels);
  const Codec codec = page.has(PageFlag::kCompressed) ? job.codec : Codec::kUncompressed;
  return {repetition, definition, Compressed(codec, stored.rest(), page.decoded_size() - levels_size)};
}

PageSections split_v1_page(const Page& page, Bytes content, unsigned max_repetition, unsigned max_definition) {
  ByteReader reader(content, Fault::kBadLevels);
  const LevelBytes repetition =
      LevelDecoder::take_v1(reader, max_repetition, page.level_count, page.has(PageFlag::kBitPackedRepetition));
  const LevelBytes definition =
      LevelDecoder::take_v1(reader, max_definition, page.level_count, page.has(PageFlag::kBitPackedDefinition));
  return {repetition, definition, uncompressed(reader.rest())};
}

Bytes byte_array_content(const Compressed& body, Buffer& out, Buffer& scratch) {
  if (!goes_to_spare_capacity(body, out)) return body.content(scratch);
  uint8_t* const start = out.data() + out.size() + kPlainCopySize;
  body.decompress_to(start);
  return {start, body.size()};
}

PageSections split_v1_byte_arrays(const Page& page, const Compressed& body, unsigned max_repetition,
                                  unsigned max_definition, Buffer& out, Buffer& scratch) {
  const Bytes content = byte_array_content(body, out, scratch);
  const PageSections sections = split_v1_page(page, content, max_repetition, max_definition);
  if (!goes_to_spare_capacity(body, out)) return sections;
  scratch.set_size(0);
  scratch.append(content.first(content.size() - sections.values.size()));
  const PageSections levels = split_v1_page(page, scratch.span(), max_repetition, max_definition);
  return {levels.repetition, levels.definition, sections.values};
}

bool decompress_into_output(const Page& page, StoredPage& stored, unsigned max_definition, ValueBuilder& out,
                            Buffer& scratch) {
  const size_t items_size = page.level_count * out.width();
  const size_t size = stored.body.size();
  if (items_size == 0 || size < items_size || size - items_size > Buffer::kPadding) return false;
  const bool is_v2 = page.type == PageType::kDataPageV2;
  if (is_v2 && (size != items_size || !has_no_null({stored.definition}, max_definition, page.level_count)))
    return false;

  // The few bytes of a V1 page's levels briefly take the place of earlier items, or of the buffer's padding.
  const size_t levels_size = size - items_size;
  uint8_t* const start = out.bytes().reserve(items_size) - levels_size;
  uint8_t displaced[Buffer::kPadding];
  std::copy_n(start, levels_size, displaced);
  stored.body.decompress_to(start);
  bool is_in_place = true;
  if (!is_v2) {
    const PageSections sections = split_v1_page(page, {start, size}, 0, max_definition);
    is_in_place =
        sections.values.size() == items_size && has_no_null(sections.definition, max_definition, page.level_count);
  }
  if (is_in_place) {
    out.extend_items(page.level_count);
  } else {
    scratch.set_size(0);
    scratch.append({start, size});
    stored.body = uncompressed(scratch.span());
  }
  std::copy_n(displaced, levels_size, start);
  return is_in_place;
}

}  // namespace marquetry
