// The text of a graph's names, packed, since a large graph has millions.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>
#include <vector>

namespace graft {

// A name is known by a number, which is 0 for the empty one. Its text never moves.
class NamePool {
 public:
  NamePool() = default;
  // A copy shares the text so far, and adds its own in new blocks.
  NamePool(const NamePool& other) : blocks_(other.blocks_) {}
  NamePool(NamePool&&) = default;
  NamePool& operator=(NamePool&&) = default;

  std::string_view Get(uint32_t name) const {
    if (name == 0) return "";
    const char* at = blocks_[name / kBlockBytes - 1].get() + name % kBlockBytes;
    uint32_t length = 0;
    std::memcpy(&length, at, sizeof length);
    return {at + sizeof length, length};
  }

  uint32_t Add(std::string_view text) {
    if (text.empty()) return 0;
    const auto length = static_cast<uint32_t>(text.size());
    const size_t bytes = sizeof length + length;
    if (used_ + bytes > kBlockBytes) {
      if (blocks_.size() + 1 > UINT32_MAX / kBlockBytes) throw std::bad_alloc();
      blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(std::max(kBlockBytes, bytes)));
      used_ = 0;
    }
    char* at = blocks_.back().get() + used_;
    std::memcpy(at, &length, sizeof length);
    std::memcpy(at + sizeof length, text.data(), length);
    used_ += bytes;
    return blocks_.size() * kBlockBytes + used_ - bytes;
  }

 private:
  static constexpr size_t kBlockBytes = 1 << 14;  // A longer name has a block to itself.

  std::vector<std::shared_ptr<char[]>> blocks_;
  size_t used_ = kBlockBytes;
};

}  // namespace graft
