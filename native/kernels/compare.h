// Tests values against a job's predicate.
#pragma once

#include <memory>

#include "kernels/values.h"

namespace marquetry {

// Throws unless the predicate's order and cuts suit values of this type and `width`.
void check_predicate(const Predicate& predicate, PhysicalType type, size_t width);

// Appends a byte for each of `values`: 1 if it is in the set. `width` is 0 for byte arrays.
void match_values(const Predicate& predicate, const ValuesView& values, size_t width, ValueBuilder& flags);

// Reads a page's values into `block`, at most `step` at a time, and gives their flags.
std::unique_ptr<ValueDecoder> open_matching(std::unique_ptr<ValueDecoder> values, ValueBuilder block,
                                            const Predicate& predicate, size_t step);

}  // namespace marquetry
