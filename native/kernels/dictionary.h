// Dictionary-encoded values.
#pragma once

#include <memory>

#include "kernels/values.h"

namespace marquetry {

// The bytes of the narrowest index for a dictionary.
constexpr size_t index_width_for(size_t entry_count) {
  return entry_count <= 0x100 ? 1 : entry_count <= 0x10000 ? 2 : 4;
}

// Gives the indices themselves, as items of the builder's width.
std::unique_ptr<ValueDecoder> open_dictionary_indices(Bytes bytes, size_t entry_count);

// Gives the entries that the indices stand for. `dictionary` has `count` items, or `count + 1` offsets.
std::unique_ptr<ValueDecoder> open_dictionary_values(Bytes bytes, const ValuesView& dictionary);

// A test for one value leaves a dictionary of flags that are all alike but for one at most. A comparison of each index
// then does for a lookup.
struct OddEntry {
  // The count of the entries, if all are alike.
  size_t index;
  uint8_t usual_flag;
};

// `flags` are 0 or 1.
std::optional<OddEntry> find_odd_entry(Bytes flags);

// Gives the flags that the indices stand for.
std::unique_ptr<ValueDecoder> open_odd_entry(Bytes bytes, size_t entry_count, OddEntry odd);

}  // namespace marquetry
