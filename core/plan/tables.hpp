// Numbers that are worked out once, on the host, for a step to look up on either backend.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace cudafilters {

/// Bytes that never change, and that live as long as this does. No other bytes have the same owner.
/// Null for none.
using SharedBytes = std::shared_ptr<const std::span<const std::uint8_t>>;

template <class Item>
SharedBytes share_items(std::vector<Item> items) {
  if (items.empty()) {
    return nullptr;
  }
  struct Owner {
    std::vector<Item> items;
    std::span<const std::uint8_t> view;
  };
  const auto owner = std::make_shared<Owner>(Owner{std::move(items), {}});
  owner->view = {reinterpret_cast<const std::uint8_t*>(owner->items.data()),
                 owner->items.size() * sizeof(Item)};
  return {owner, &owner->view};
}

/// The bytes must be aligned for them.
template <class Item>
std::span<const Item> items_in(std::span<const std::uint8_t> bytes) {
  return {reinterpret_cast<const Item*>(bytes.data()), bytes.size() / sizeof(Item)};
}

/// Where a table lies among a pass's, wherever a backend has put those.
template <class Item>
struct Table {
  int start = 0;  ///< Of index 0, in items.

  [[nodiscard]] constexpr const Item* in(const void* tables, int index = 0) const {
    return static_cast<const Item*>(tables) + (start + index);
  }
};

/// Collects the tables of one pass.
class Tables {
 public:
  static constexpr std::size_t kCacheLineBytes = 64;

  /// The first item gets this index.
  template <class Item>
  Table<Item> append(const std::vector<Item>& items, int first_index = 0) {
    static_assert(kCacheLineBytes % sizeof(Item) == 0);
    const std::size_t start = (bytes_.size() + kCacheLineBytes - 1) & -kCacheLineBytes;
    const auto* first = reinterpret_cast<const std::uint8_t*>(items.data());
    bytes_.resize(start);
    bytes_.insert(bytes_.end(), first, first + (items.size() * sizeof(Item)));
    return {static_cast<int>(start / sizeof(Item)) - first_index};
  }

  /// Good until the next `append`.
  [[nodiscard]] const void* data() const { return bytes_.data(); }

  [[nodiscard]] SharedBytes share() && { return share_items(std::move(bytes_)); }

 private:
  std::vector<std::uint8_t> bytes_;
};

}  // namespace cudafilters
