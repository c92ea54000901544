#include "engine/run/runaway.h"

#include <map>

#include "engine/ir/regions.h"

namespace graft {
namespace {

constexpr int64_t kBaseRewrites = 10'000;
constexpr int64_t kRewritesPerNode = 25;
constexpr int64_t kBaseNodes = 2'000'000;
constexpr int64_t kNodesPerNode = 50;
constexpr int64_t kBaseBytes = int64_t{512} << 20;
constexpr int64_t kBytesPerByte = 128;
constexpr int64_t kBytesPerNode = 1 << 14;

}  // namespace

RunawayGuard::RunawayGuard(Session& session)
    : session_(session), first_rewrite_(session.history().size()) {
  Renew();
}

void RunawayGuard::Renew() {
  const Graph& graph = session_.graph();
  nodes_at_start_ = graph.node_count();
  rewrite_limit_ = session_.history().size() + kBaseRewrites + kRewritesPerNode * nodes_at_start_;
  node_id_limit_ = graph.node_limit() + kBaseNodes + kNodesPerNode * nodes_at_start_;
  byte_limit_ = session_.bytes_computed() + kBaseBytes + kBytesPerNode * nodes_at_start_ +
                kBytesPerByte * ConstantBytes(graph);
}

absl::Status RunawayGuard::RenewOrFail() {
  const Graph& graph = session_.graph();
  if (graph.node_count() < nodes_at_start_ - nodes_at_start_ / 100) {
    Renew();
    return absl::OkStatus();
  }
  const std::span<const Transform* const> rewrites =
      std::span(session_.history()).subspan(first_rewrite_);
  // The rules that do their job have finished long before the last tenth.
  std::map<int, const Transform*> culprits;
  for (const Transform* rule : rewrites.last(std::min(rewrites.size(), rewrites.size() / 10 + 2)))
    culprits[rule->order] = rule;
  const bool grows = graph.node_count() > 2 * nodes_at_start_ + 100;
  const bool one = culprits.size() == 1;
  std::string message = Cat("stopped after ", Plural(rewrites.size(), "rewrite"), ": ");
  if (grows) {
    Append(message, one ? "this rule grows" : "these rules grow", " the graph without end, from ",
           nodes_at_start_, " to ", graph.node_count(), " nodes so far");
  } else {
    Append(message,
           one ? "this rule keeps matching its own result" : "these rules undo each other");
  }
  for (const auto& [order, rule] : culprits)
    Append(message, "\n  ", rule->span.Location(), ": ", rule->name);
  Append(message, one ? "\nAdd a condition that its result fails, or the option `once`."
                      : "\nPut them in different phases, or add a condition.");
  return absl::AbortedError(message);
}

}  // namespace graft
