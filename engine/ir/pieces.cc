#include "engine/ir/pieces.h"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <future>
#include <mutex>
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

// Computes the pieces of a deferred tensor on a thread of its own, a few ahead of their reader. On
// a busy machine that thread may fall behind, so the reader never waits for a piece.
class ReadAhead {
 public:
  static constexpr int64_t kBytes = 1 << 20;

  explicit ReadAhead(const Tensor& tensor)
      : tensor_(tensor), count_((tensor.byte_size() + kBytes - 1) / kBytes) {
    if (count_ > kSlots) thread_ = std::async([this] { Work(); });
  }
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() { MoveTo(count_); }

  int64_t count() const { return count_; }
  // Pieces are read in order, and each is valid until the next is.
  std::string_view Read(int64_t piece) {
    const std::string_view ready = MoveTo(piece);
    return !ready.empty() ? ready : BytesFrom(tensor_, piece * kBytes, kBytes, own_scratch_);
  }

 private:
  static constexpr int64_t kSlots = 4;
  struct Slot {
    std::string scratch;
    int64_t piece = -1;
    std::string_view bytes;
  };

  // Returns the piece's bytes, if they are ready.
  std::string_view MoveTo(int64_t piece) {
    const std::scoped_lock lock(mutex_);
    reading_ = piece;
    moved_.notify_one();
    const Slot& slot = slots_[piece % kSlots];
    return slot.piece == piece ? slot.bytes : std::string_view();
  }

  void Work() {
    std::unique_lock lock(mutex_);
    for (int64_t piece = 0;; ++piece) {
      moved_.wait(lock, [&] { return piece < reading_ + kSlots; });
      piece = std::max(piece, reading_ + 1);
      if (piece >= count_) return;
      Slot& slot = slots_[piece % kSlots];
      lock.unlock();
      const std::string_view bytes = BytesFrom(tensor_, piece * kBytes, kBytes, slot.scratch);
      lock.lock();
      slot.piece = piece;
      slot.bytes = bytes;
    }
  }

  const Tensor& tensor_;
  int64_t count_;
  std::string own_scratch_;
  std::mutex mutex_;  // Guards `reading_`, and each slot's `piece` and `bytes`.
  std::condition_variable moved_;
  int64_t reading_ = 0;
  std::array<Slot, kSlots> slots_;
  std::future<void> thread_;  // It comes last, so that it is joined before the rest is destroyed.
};

}  // namespace

Tensor Piece(const Tensor& tensor, int64_t first, int64_t count, std::string& scratch) {
  const DType dtype = tensor.dtype();
  return *Tensor::View(
      dtype, {count}, tensor.BytesAt(PackedBytes(dtype, first), PackedBytes(dtype, count), scratch),
      nullptr);
}

absl::Status Stream(const Tensor& tensor, absl::FunctionRef<absl::Status(std::string_view)> take) {
  if (tensor.recipe() == nullptr) return take(tensor.bytes());
  ReadAhead pieces(tensor);
  for (int64_t piece = 0; piece < pieces.count(); ++piece) GRAFT_TRY(take(pieces.Read(piece)));
  return absl::OkStatus();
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
