// One place in the rows of JSON: what was seen there, and the column that is made of it.
#pragma once

#include "kernels/message.h"
#include "text/json_scanner.h"

namespace marquetry::json {

// ts/convert/json/kernel.ts documents these, and shape.ts and numbers.ts beside it the bits below.
enum class Output : uint32_t {
  kNone,
  kNull,
  kBoolean,
  kSigned,
  kUnsigned,
  kFloat,
  kDate,
  kMilliseconds,
  kMicroseconds,
  kNanoseconds,
  kText,
  kJson,
  kSource,
  kList,
  kMap,
  kStruct
};

enum Kind : uint32_t { kBooleans = 1, kStrings = 2, kNumbers = 4, kLists = 8, kObjects = 16, kAnyKind = 31 };

enum Trait : uint32_t { kFraction = 1, kPastInt64 = 2, kLarge = 4, kInexact = 8, kNotFinite = 16 };

struct Column {
  Output output = Output::kNone;
  // Of a slot of `values`, or 0.
  size_t width = 0;
  size_t position = 0;
  size_t depth = 0;
  Column* parent = nullptr;
  std::string_view name;
  size_t member_count = 0;

  // The key as it was last written, with its quotes, and the keys that came first within it and next after it.
  std::string_view spelling;
  Column* first_child = nullptr;
  Column* successor = nullptr;
  // The parent's `present_count` when this key last came.
  size_t last_object = 0;

  uint32_t kinds = 0;
  uint32_t traits = 0;
  size_t value_count = 0;
  size_t present_count = 0;
  int64_t whole_digits = 0;
  int64_t scale = 0;

  size_t length = 0;
  Buffer validity;
  Buffer offsets;
  Buffer values;

  bool is_mixed() const { return (kinds & (kinds - 1)) != 0; }
  bool has_offsets() const { return output >= Output::kText && output <= Output::kMap; }

  void end_slot(size_t offset) { *offsets.extend<int32_t>(1) = static_cast<int32_t>(offset); }
  // Nulls and missing keys cost nothing until a later slot, or the end, calls for this.
  void add_nulls(size_t count);
  // Notes the traits of a number, and stores it if the output is numeric.
  void add_number(const Number& number);
  // For the outputs from `kDate` to `kNanoseconds`.
  void add_moment(std::string_view text);
  void write(Reply& reply);
};

}  // namespace marquetry::json
