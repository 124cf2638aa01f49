#include "kernels/dictionary.h"

#include "kernels/hybrid.h"

namespace marquetry {
namespace {

HybridDecoder open_runs(Bytes bytes) {
  require(!bytes.empty() && bytes[0] <= 32, Fault::kBadValues);
  return HybridDecoder(bytes.subspan(1), bytes[0], Fault::kBadValues);
}

class DictionaryIndices : public ValueDecoder {
 public:
  DictionaryIndices(Bytes bytes, size_t entry_count) : runs_(open_runs(bytes)), entry_count_(entry_count) {}

  void read(size_t count, ValueBuilder& out) override {
    uint8_t* const indices = out.extend_items(count);
    if (out.width() == 1) return read_checked(count, indices);
    if (out.width() == 2) return read_checked(count, reinterpret_cast<uint16_t*>(indices));
    read_checked(count, reinterpret_cast<uint32_t*>(indices));
  }

  void skip(size_t count) final { runs_.skip(count); }

 protected:
  size_t entry_count() const { return entry_count_; }

  // One verdict covers the block, so that gathering needs no check of its own.
  template <class T>
  void read_checked(size_t count, T* indices) {
    require(runs_.read(count, indices) < entry_count_, Fault::kBadDictionaryIndex);
  }

 private:
  HybridDecoder runs_;
  size_t entry_count_;
};

MARQUETRY_INLINE void gather_items(const uint8_t* __restrict entries, size_t width, std::span<const uint32_t> indices,
                                   uint8_t* __restrict out) {
  size_t i = 0;
  for (; i + 8 <= indices.size(); i += 8) {
    prefetch_ahead(out + i * width);
    for (size_t j = i; j < i + 8; ++j) std::memcpy(out + j * width, entries + indices[j] * width, width);
  }
  for (; i < indices.size(); ++i) std::memcpy(out + i * width, entries + indices[i] * width, width);
}

void gather_byte_arrays(const ValuesView& dictionary, std::span<const uint32_t> indices, ValueBuilder& out) {
  const int32_t* const offsets = dictionary.offsets.data();
  size_t size = 0;
  for (const size_t index : indices) {
    // Checking the entries in use keeps a small job cheap when it brings a large dictionary.
    const auto begin = static_cast<size_t>(offsets[index]), end = static_cast<size_t>(offsets[index + 1]);
    require(begin <= end && end <= dictionary.bytes.size(), Fault::kBadJob);
    size += end - begin;
  }
  ValueBuilder::ByteArrays added = out.extend_byte_arrays(indices.size(), size);
  const Bytes entries = dictionary.bytes;
  size = 0;
  for (const size_t index : indices) {
    const auto length = static_cast<size_t>(offsets[index + 1] - offsets[index]);
    copy_byte_array(added.bytes + size, entries.data() + offsets[index], length, entries.data() + entries.size());
    size += length;
    *added.ends++ = static_cast<int32_t>(added.start + size);
  }
}

class DictionaryValues final : public DictionaryIndices {
 public:
  DictionaryValues(Bytes bytes, const ValuesView& dictionary)
      : DictionaryIndices(bytes, dictionary.count), dictionary_(dictionary) {}

  void read(size_t count, ValueBuilder& out) override {
    uint32_t block[kBlockSize];
    read_checked(count, block);
    const std::span<const uint32_t> indices(block, count);
    if (out.holds_byte_arrays()) return gather_byte_arrays(dictionary_, indices, out);
    uint8_t* const items = out.extend_items(count);
    const uint8_t* const entries = dictionary_.bytes.data();
    const auto typed = [&]<class T>(T) { gather_items(entries, sizeof(T), indices, items); };
    if (!with_item_type(out.width(), typed) && out.width() > 0) gather_items(entries, out.width(), indices, items);
  }

 private:
  ValuesView dictionary_;
};

class OneOddEntry final : public DictionaryIndices {
 public:
  OneOddEntry(Bytes bytes, size_t entry_count, OddEntry odd) : DictionaryIndices(bytes, entry_count), odd_(odd) {}

  void read(size_t count, ValueBuilder& out) override {
    // The odd index may lie just past the entries.
    const size_t width = index_width_for(entry_count() + 1);
    if (width == 1) return compare<uint8_t>(count, out.extend_items(count));
    if (width == 2) return compare<uint16_t>(count, out.extend_items(count));
    compare<uint32_t>(count, out.extend_items(count));
  }

 private:
  template <class T>
  void compare(size_t count, uint8_t* __restrict flags) {
    T indices[kBlockSize];
    read_checked(count, indices);
    const auto odd = static_cast<T>(odd_.index);
    const uint8_t usual = odd_.usual_flag;
    for (size_t i = 0; i < count; ++i) flags[i] = usual ^ (indices[i] == odd);
  }

  OddEntry odd_;
};

}  // namespace

std::unique_ptr<ValueDecoder> open_dictionary_indices(Bytes bytes, size_t entry_count) {
  return std::make_unique<DictionaryIndices>(bytes, entry_count);
}

std::unique_ptr<ValueDecoder> open_dictionary_values(Bytes bytes, const ValuesView& dictionary) {
  return std::make_unique<DictionaryValues>(bytes, dictionary);
}

std::optional<OddEntry> find_odd_entry(Bytes flags) {
  if (flags.empty()) return {};
  const uint8_t usual = flags.size() > 2 && flags[1] == flags[2] ? flags[1] : flags[0];
  const auto next_odd = [&](size_t from) {
    const void* const found = from < flags.size() ? std::memchr(&flags[from], !usual, flags.size() - from) : nullptr;
    return found ? static_cast<size_t>(static_cast<const uint8_t*>(found) - flags.data()) : flags.size();
  };
  const size_t index = next_odd(0);
  if (next_odd(index + 1) < flags.size()) return {};
  return OddEntry{index, usual};
}

std::unique_ptr<ValueDecoder> open_odd_entry(Bytes bytes, size_t entry_count, OddEntry odd) {
  return std::make_unique<OneOddEntry>(bytes, entry_count, odd);
}

}  // namespace marquetry
