// From a row of the page table to the page's levels and values.
#pragma once

#include "kernels/codec.h"
#include "kernels/levels.h"
#include "kernels/values.h"

namespace marquetry {

struct StoredPage {
  // Empty but in V2 pages.
  Bytes repetition, definition;
  // The rest, which in a V1 page includes the levels.
  Compressed body;
};

// Checks the page's bounds and its CRC.
StoredPage locate_page(const DecodeJob& job, const Page& page);

struct PageSections {
  LevelBytes repetition, definition;
  Compressed values;
};

// Splits the decompressed body of a V1 page.
PageSections split_v1_page(const Page& page, Bytes content, unsigned max_repetition, unsigned max_definition);

// The content of PLAIN byte arrays that are bound for `out`. It is decompressed into the spare capacity of `out`, if
// that is enough, and otherwise into `scratch`. Reading the values then only closes the gaps that their lengths leave,
// in memory that is still in the cache.
Bytes byte_array_content(const Compressed& body, Buffer& out, Buffer& scratch);

// The same for a V1 page, whose levels are kept where the values will not overwrite them.
PageSections split_v1_byte_arrays(const Page& page, const Compressed& body, unsigned max_repetition,
                                  unsigned max_definition, Buffer& out, Buffer& scratch);

// The shortcut for a PLAIN page of items outside any list, all of them wanted: decompresses it so that the items
// land at the end of `out`. Returns true if no row was null and they are appended. Otherwise `body` may have been
// replaced by its content, in `scratch`.
bool decompress_into_output(const Page& page, StoredPage& stored, unsigned max_definition, ValueBuilder& out,
                            Buffer& scratch);

}  // namespace marquetry
