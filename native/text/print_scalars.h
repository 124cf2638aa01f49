// Numbers, dates and times, spelt as ts/table/json.ts spells them.
//
// Each function writes at `at` and returns the end of its text. It may touch up to kMaxScalarSize bytes.
#pragma once

#include "kernels/bits.h"

namespace marquetry::print {

constexpr size_t kMaxScalarSize = 128;
constexpr size_t kMaxDecimalBytes = 32;
constexpr size_t kMaxScale = 76;

uint8_t* write_unsigned(uint8_t* at, uint64_t value);
uint8_t* write_signed(uint8_t* at, int64_t value);
// `value` is finite.
uint8_t* write_double(uint8_t* at, double value);
uint8_t* write_decimal(uint8_t* at, int64_t unscaled, size_t scale);
uint8_t* write_decimal(uint8_t* at, Bytes big_endian, size_t scale);
uint8_t* write_date(uint8_t* at, int64_t epoch_day);
// A second has 10 to the power of `digits` ticks, and `digits` is 3, 6 or 9.
uint8_t* write_time(uint8_t* at, uint64_t ticks, size_t digits);
// The ticks count from the start of `epoch_day`.
uint8_t* write_timestamp(uint8_t* at, int64_t epoch_day, int64_t ticks, size_t digits);

}  // namespace marquetry::print
