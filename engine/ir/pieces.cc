#include "engine/ir/pieces.h"

#include <algorithm>
#include <array>
#include <future>
#include <thread>

#include <absl/hash/hash.h>

namespace graft {
namespace {

constexpr int64_t kPieceBytes = kPieceElements * sizeof(float);

// Returns the bytes from `offset` on, but no more than `most`.
std::string_view BytesFrom(const Tensor& tensor, int64_t offset, int64_t most,
                           std::string& scratch) {
  return tensor.BytesAt(offset, std::min(most, tensor.byte_size() - offset), scratch);
}

}  // namespace

Tensor Piece(const Tensor& tensor, int64_t first, int64_t count, std::string& scratch) {
  const DType dtype = tensor.dtype();
  return *Tensor::View(
      dtype, {count}, tensor.BytesAt(PackedBytes(dtype, first), PackedBytes(dtype, count), scratch),
      nullptr);
}

absl::Status Stream(const Tensor& tensor, absl::FunctionRef<absl::Status(std::string_view)> take) {
  if (tensor.recipe() == nullptr) return take(tensor.bytes());
  constexpr int64_t kBytes = 2 << 20;  // Starting a thread takes little beside writing so many.
  std::array<std::string, 2> scratch;
  const auto compute = [&](int64_t offset) {
    return BytesFrom(tensor, offset, kBytes, scratch[offset / kBytes % 2]);
  };
  std::string_view piece = compute(0);
  for (int64_t offset = kBytes; offset < tensor.byte_size(); offset += kBytes) {
    std::future<std::string_view> next = std::async(compute, offset);
    GRAFT_TRY(take(piece));
    piece = next.get();
  }
  return take(piece);
}

bool SameBytes(const Tensor& a, const Tensor& b) {
  if (a.byte_size() != b.byte_size()) return false;
  if (a.address() == b.address()) return true;
  std::string of_a;
  std::string of_b;
  for (int64_t at = 0; at < a.byte_size(); at += kPieceBytes) {
    if (BytesFrom(a, at, kPieceBytes, of_a) != BytesFrom(b, at, kPieceBytes, of_b)) return false;
  }
  return true;
}

uint64_t HashOfBytes(const Tensor& tensor) {
  uint64_t hash = 0;
  std::string scratch;
  for (int64_t at = 0; at < tensor.byte_size(); at += kPieceBytes)
    hash = absl::HashOf(hash, BytesFrom(tensor, at, kPieceBytes, scratch));
  return hash;
}

uint64_t HashOfEnds(const Tensor& tensor) {
  constexpr int64_t kEnd = 256;
  const int64_t size = tensor.byte_size();
  std::string first;
  std::string last;
  return absl::HashOf(size, BytesFrom(tensor, 0, kEnd, first),
                      BytesFrom(tensor, size > kEnd ? size - kEnd : size, kEnd, last));
}

void InParallel(int64_t count, absl::FunctionRef<void(int64_t first, int64_t end)> work) {
  constexpr int64_t kElementsPerThread = 1 << 19;
  constexpr int64_t kMaxThreads = 8;
  int64_t parts = std::min(count / kElementsPerThread, kMaxThreads);
  if (parts <= 1) return work(0, count);
  parts = std::clamp<int64_t>(std::thread::hardware_concurrency(), 1, parts);
  std::vector<std::future<void>> others;
  for (int64_t part = 1; part < parts; ++part)
    others.push_back(std::async(work, count * part / parts, count * (part + 1) / parts));
  work(0, count / parts);
  for (std::future<void>& other : others) other.get();
}

}  // namespace graft
