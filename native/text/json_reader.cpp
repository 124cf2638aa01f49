#include "text/json_reader.h"

#include <memory>
#include <unordered_map>

#include "text/json_column.h"

namespace marquetry {
namespace json {
namespace {

// As in ts/convert/json/limits.ts and ts/write/schema/fields.ts.
constexpr size_t kMaxStructFields = 1000;
constexpr size_t kMaxNewFields = size_t{1} << 15;
constexpr size_t kMaxFieldDepth = 49;
// Past these, TypeScript does better: it makes several batches of a block, and needs no second try.
constexpr size_t kMaxNulls = size_t{1} << 23;
constexpr size_t kMaxIrregularLines = 1000;

class Reader {
 public:
  Reader(Bytes text, Request& request) : in_(text) {
    add_column(nullptr, "");
    columns_[0]->output = request.flag() ? Output::kStruct : Output::kNone;
    for (size_t left = request.word(); left > 0; --left) read_plan(request);
    planned_count_ = columns_.size();
  }

  void run(Reply& reply) {
    Buffer irregular;
    size_t line_count = 0;
    for (; in_.at < in_.end; ++line_count) {
      const char* const start = in_.at;
      try {
        read_line();
      } catch (const IrregularLine&) {
        *irregular.extend<uint32_t>(1) = static_cast<uint32_t>(line_count);
        if (irregular.size() / 4 > kMaxIrregularLines) throw IrregularBlock{};
        for (in_.at = start; *in_.at != '\n' && *in_.at != '\r';) ++in_.at;
      }
      if (!in_.take("\r\n")) ++in_.at;
    }
    const bool is_regular = irregular.size() == 0;
    if (is_regular) end_columns();
    reply.word(line_count);
    reply.buffer(is_regular ? std::nullopt : std::optional(std::move(irregular)));
    if (is_regular) write_columns(reply);
  }

 private:
  void read_plan(Request& request) {
    const size_t parent = request.word(), output = request.word(), width = request.word();
    const bool is_observed = request.flag();
    const Bytes name = request.bytes();
    require(parent < columns_.size() && output <= size_t(Output::kStruct) && width <= 8, Fault::kBadJob);
    Column& column = add_column(columns_[parent].get(), {reinterpret_cast<const char*>(name.data()), name.size()});
    column.output = static_cast<Output>(output);
    column.width = width;
    require((width > 0) == (column.output >= Output::kNull && column.output < Output::kText), Fault::kBadJob);
    if (!is_observed) column.kinds = kAnyKind;
    if (column.has_offsets()) column.end_slot(0);
  }

  const std::string& key_of(const Column* parent, std::string_view name) {
    return key_.assign(reinterpret_cast<const char*>(&parent), sizeof(parent)).append(name);
  }

  Column& add_column(Column* parent, std::string_view name) {
    Column& column = *columns_.emplace_back(std::make_unique<Column>());
    column.name = std::string_view(by_key_.emplace(key_of(parent, name), &column).first->first).substr(sizeof(parent));
    column.position = columns_.size() - 1;
    column.parent = parent;
    if (parent != nullptr) column.depth = parent->depth + 1;
    if (column.depth >= kMaxFieldDepth) column.kinds = kAnyKind;
    if (column.depth > 1 && ++parent->member_count > kMaxStructFields) parent->kinds = kAnyKind;
    return column;
  }

  Column& child_of(Column& parent, std::string_view name) {
    if (const auto found = by_key_.find(key_of(&parent, name)); found != by_key_.end()) return *found->second;
    expect(parent.output < Output::kList);
    if (columns_.size() - planned_count_ >= kMaxNewFields) throw IrregularBlock{};
    return add_column(&parent, name);
  }

  void read_line() {
    in_.start_line();
    in_.take("\xef\xbb\xbf");
    if (in_.peek() == '{') read_value(*columns_[0], columns_[0]->value_count);
    expect(in_.peek() == '\n' || *in_.at == '\r');
  }

  void fill_up_to(Column& column, size_t slot) {
    const size_t count = slot - std::min(slot, column.length);
    if ((null_count_ += count) > kMaxNulls) throw IrregularBlock{};
    in_.add_values(count);
    column.add_nulls(count);
  }

  void read_value(Column& column, size_t slot) {
    const Output output = column.output;
    ++column.value_count;
    const char first = in_.peek();
    if (first == 'n' && output != Output::kSource) return expect(in_.take("null"));
    ++column.present_count;
    if (output != Output::kNone && column.length < slot) fill_up_to(column, slot);
    column.length = slot + 1;

    if (first == '"' && output == Output::kText) {
      column.kinds |= kStrings;
      in_.copy_string(column.values);
    } else if (output == Output::kSigned || output == Output::kUnsigned || output == Output::kFloat) {
      column.kinds |= kNumbers;
      // NaN and the infinities are strings in what `cat` prints.
      const bool is_quoted = in_.take('"');
      const Number number = in_.number();
      expect(!is_quoted || (!number.is_finite && in_.take("\"")));
      if (is_quoted) column.kinds |= kStrings;
      column.add_number(number);
    } else if (output >= Output::kDate && output <= Output::kNanoseconds) {
      column.add_moment(in_.string());
    } else if (output == Output::kBoolean) {
      column.kinds |= kBooleans;
      expect(in_.take("true") || in_.take("false"));
      *column.values.extend(1) = first == 't';
    } else if (output >= Output::kList) {
      expect(first == (output == Output::kList ? '[' : '{'));
      read_group(column, slot, first);
    } else {
      expect(output != Output::kNull);
      read_any(column, slot, first);
    }
    if (column.has_offsets()) {
      column.end_slot(output < Output::kList ? column.values.size() : element_of(column).value_count);
    }
  }

  // For the outputs that take a value of any kind.
  void read_any(Column& column, size_t slot, char first) {
    const char* const start = in_.at;
    const bool is_number = first != '"' && first < '[';
    if (first != 'n') {
      column.kinds |= is_number      ? kNumbers
                      : first == '"' ? kStrings
                      : first == '[' ? kLists
                      : first == '{' ? kObjects
                                     : kBooleans;
    }
    if (column.is_mixed() && column.output == Output::kJson) return in_.copy_value(column.values);
    if (!column.is_mixed() && is_number) {
      column.add_number(in_.number());
    } else if (!column.is_mixed() && (first == '[' || first == '{')) {
      read_group(column, slot, first);
    } else {
      in_.skip_value();
    }
    if (column.output == Output::kSource || (column.output == Output::kText && is_number)) {
      append(column.values, {start, in_.at});
    } else if (column.output != Output::kNone) {
      in_.at = start;
      in_.copy_value(column.values);
    }
  }

  // The elements of a list, or the keys of a map.
  Column& element_of(Column& column) {
    if (column.first_child == nullptr) column.first_child = &child_of(column, "");
    return *column.first_child;
  }

  void read_group(Column& column, size_t slot, char first) {
    column.kinds |= first == '[' ? kLists : kObjects;
    if (first == '[') {
      in_.items(']', [&] { read_value(element_of(column), element_of(column).value_count); });
    } else if (column.output == Output::kMap) {
      Column &keys = element_of(column), &values = child_of(column, "value");
      in_.entries([&](std::string_view key) {
        append(keys.values, key);
        keys.end_slot(keys.values.size());
        keys.length = keys.present_count = ++keys.value_count;
        read_value(values, keys.length - 1);
      });
    } else {
      read_members(column, slot);
    }
  }

  // Most rows have the keys of the row before, in the same order, which spares looking them up.
  void read_members(Column& object, size_t slot) {
    Column** expected = &object.first_child;
    in_.items('}', [&] {
      in_.peek();
      if (*expected == nullptr || (*expected)->spelling.empty() || !in_.take_again((*expected)->spelling)) {
        const char* const start = in_.at;
        *expected = &child_of(object, in_.string());
        (*expected)->spelling = {start, in_.at};
      }
      Column& member = **expected;
      expect(in_.take(':') && member.last_object != object.present_count);
      member.last_object = object.present_count;
      read_value(member, slot);
      expected = &member.successor;
    });
  }

  void end_columns() {
    for (size_t position = 0; position < planned_count_; ++position) {
      Column& column = *columns_[position];
      if (column.output == Output::kNone) continue;
      Column& parent = position > 0 ? *column.parent : column;
      fill_up_to(column, parent.output == Output::kStruct ? parent.length : element_of(parent).value_count);
    }
  }

  void write_columns(Reply& reply) {
    reply.word(columns_.size());
    Buffer names;
    for (const auto& column : columns_) {
      if (column->position >= planned_count_) append(names, column->name);
    }
    reply.buffer(std::move(names));
    for (const auto& column : columns_) {
      if (column->position >= planned_count_) {
        reply.word(column->parent->position);
        reply.word(column->name.size());
      }
      column->write(reply);
    }
  }

  Scanner in_;
  // Each comes after its parent.
  std::vector<std::unique_ptr<Column>> columns_;
  std::unordered_map<std::string, Column*> by_key_;
  std::string key_;
  size_t planned_count_ = 0;
  size_t null_count_ = 0;
};

}  // namespace
}  // namespace json

void read_json(Request& request, Reply& reply) {
  const Bytes text = request.bytes();
  require(!text.empty() && text.back() == '\n' && text.size() < size_t{1} << 29, Fault::kBadJob);
  try {
    json::Reader(text, request).run(reply);
  } catch (const json::IrregularBlock&) {
    reply.word(0);
  } catch (const json::IrregularLine&) {
    // Only a plan whose list has no element gets here.
    throw KernelFault{Fault::kBadJob};
  }
}

}  // namespace marquetry
