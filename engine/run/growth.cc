#include "engine/run/growth.h"

#include <algorithm>

#include "engine/eval/builder.h"
#include "engine/ir/file_hooks.h"
#include "engine/ir/regions.h"

namespace graft {
namespace {

// A file also holds a name and a shape for each constant, and about as much for a node.
constexpr int64_t kBytesPerEntry = 128;
// No format spends less on either, so each one fewer frees at least this.
constexpr int64_t kFewestBytesPerEntry = 8;
// The account is only an estimate of the file, so it leaves this much of the limit unused.
constexpr int64_t kMarginBytes = 16 << 10;
constexpr int64_t kBytesPerScale = 12;  // With its zero point.

bool IsLiveConstant(const Graph& graph, ValueId value) {
  return value.index < graph.value_limit() && graph.constant(value) != nullptr &&
         !graph.value(value).erased && IsLive(graph, graph.value(value).region);
}

int64_t QuantizationBytes(const Graph& graph, ValueId constant) {
  const std::optional<Quantization>& quantization = graph.declared_type(constant).quantization;
  return quantization ? kBytesPerScale * std::ssize(quantization->scales) : 0;
}

}  // namespace

GrowthAccount::GrowthAccount(const Graph& graph, std::span<const Transform* const> limited)
    : graph_(graph),
      limited_(limited.begin(), limited.end()),
      first_new_value_(graph.value_limit()),
      holdings_(graph.value_limit()),
      nodes_at_start_(graph.node_count()) {
  ShareOutOriginals();
  Recount();
  stores_at_start_ = held_stores_;
  size_ = bytes_;
  limit_ = bytes_ + bytes_ / kPartsPerShare + kBaseBytes - kMarginBytes;
}

// Constants whose data overlap in memory are views of the same bytes of the file.
void GrowthAccount::ShareOutOriginals() {
  std::vector<std::pair<uintptr_t, ValueId>> by_address;
  for (ValueId value(0); value.index < graph_.value_limit(); ++value.index) {
    if (IsLiveConstant(graph_, value))
      by_address.emplace_back(reinterpret_cast<uintptr_t>(graph_.constant(value)->address()),
                              value);
  }
  std::ranges::sort(by_address);
  uintptr_t store_end = 0;
  for (const auto& [address, value] : by_address) {
    const Tensor& tensor = *graph_.constant(value);
    const uintptr_t end = address + (tensor.is_deferred() ? 1 : tensor.byte_size());
    if (address >= store_end) {
      AddStore(tensor.StoredBytes());
    } else if (end > store_end) {
      stores_.back().bytes += static_cast<int64_t>(end - store_end);
    }
    store_end = std::max(store_end, end);
    stores_.back().bytes += QuantizationBytes(graph_, value);
    holdings_[value.index].store = stores_.size() - 1;
  }
  const FileHooks* file = FileHooks::Of(graph_);
  if (file == nullptr) return;
  for (const auto& [value, bytes] : file->EncodedSizes()) {
    if (!IsLiveConstant(graph_, value)) continue;
    Store& store = stores_[holdings_[value.index].store];
    store.bytes = std::min(store.bytes, bytes);
  }
}

uint32_t GrowthAccount::AddStore(int64_t bytes) {
  stores_.push_back({bytes});
  return stores_.size() - 1;
}

uint32_t GrowthAccount::StoreOfNew(ValueId constant) {
  const Tensor& tensor = *graph_.constant(constant);
  const int64_t bytes = tensor.StoredBytes();
  const int64_t quantization = QuantizationBytes(graph_, constant);
  if (bytes > Builder::kAlwaysFoldedBytes || quantization > 0 || tensor.dtype() == DType::kString ||
      graph_.IsOutput(constant))
    return AddStore(bytes + quantization);
  const auto [entry, is_new] =
      small_stores_.try_emplace(Cat(graph_.value(constant).region.index, DTypeName(tensor.dtype()),
                                    '[', Join(tensor.shape()), ']', tensor.bytes()));
  if (is_new) entry->second = AddStore(bytes);
  return entry->second;
}

// Counts the value if it is a live constant, and otherwise not.
void GrowthAccount::Update(ValueId value) {
  Holding& holding = holdings_[value.index];
  const bool is_live = IsLiveConstant(graph_, value);
  if (is_live == std::exchange(holding.counted, is_live)) return;
  if (is_live && value.index >= first_new_value_) holding.store = StoreOfNew(value);
  Store& store = stores_[holding.store];
  const int step = is_live ? 1 : -1;
  store.holders += step;
  if (store.holders != (is_live ? 1 : 0)) return;
  bytes_ += step * store.bytes;
  held_stores_ += step;
}

void GrowthAccount::Recount() {
  for (ValueId value(0); value.index < holdings_.size(); ++value.index) Update(value);
  in_doubt_ = false;
  size_ = Size();
}

int64_t GrowthAccount::Size() const {
  const int64_t nodes_gone = std::max<int64_t>(nodes_at_start_ - graph_.node_count(), 0);
  const int64_t entries_added = held_stores_ - stores_at_start_ - nodes_gone;
  return bytes_ + entries_added * (entries_added > 0 ? kBytesPerEntry : kFewestBytesPerEntry);
}

void GrowthAccount::TouchOperands(NodeId node) {
  for (const ValueId operand : graph_.operands(node)) {
    if (operand) touched_.push_back(operand);
  }
  for (const RegionId subgraph : graph_.Subgraphs(node)) {
    const Region& region = graph_.region(subgraph);
    touched_.insert(touched_.end(), region.constants.begin(), region.constants.end());
    TouchOperands(region.exit);
    for (const NodeId inner : region.nodes) TouchOperands(inner);
  }
}

absl::Status GrowthAccount::Enter(const Transform& transform, const Graph::Mark& start,
                                  std::span<const NodeId> erased) {
  if (holdings_.size() < graph_.value_limit()) holdings_.resize(graph_.value_limit());
  touched_.clear();
  for (uint32_t index = start.values; index < graph_.value_limit(); ++index)
    touched_.emplace_back(index);
  for (const NodeId node : erased) TouchOperands(node);
  for (const ValueId value : touched_) Update(value);

  const int64_t growth = Size() - std::exchange(size_, Size());
  if (growth <= 0) return absl::OkStatus();
  if (!limited_.contains(&transform)) {
    limit_ += growth;
    return absl::OkStatus();
  }
  recounted_ = size_ > limit_ && in_doubt_;
  if (recounted_) Recount();
  if (size_ <= limit_) return absl::OkStatus();
  return absl::ResourceExhaustedError(Cat("the run would grow the file by more than ",
                                          kBaseBytes >> 10, " KiB plus 1/", kPartsPerShare,
                                          " of its weights"));
}

void GrowthAccount::Withdraw() {
  if (recounted_) return Recount();
  for (const ValueId value : touched_) Update(value);
  size_ = Size();
}

}  // namespace graft
