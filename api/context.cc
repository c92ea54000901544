#include "api/context.h"

#include <algorithm>
#include <utility>

#include "engine/ir/regions.h"

namespace graft_v1 {
namespace {

thread_local Context* running = nullptr;

}  // namespace

bool Context::IsLive(graft::ValueId id) const {
  if (!Has(id)) return false;
  const graft::Value& value = graph_.value(id);
  return !value.erased && value.kind != graft::ValueKind::kAbsent && IsLive(value.region);
}

bool Context::IsLive(graft::RegionId id) const { return Has(id) && graft::IsLive(graph_, id); }

graft::Facts& Context::facts() {
  if (lent_ != nullptr) return *lent_;
  if (own_ == nullptr) own_ = std::make_unique<graft::Facts>(graph_);
  return *own_;
}

Context::Run::Run(Context& context) : context_(context), outer_(std::exchange(running, &context)) {
  context_.ForgetFacts();
  context_.busy_ = true;
}

Context::Run::~Run() {
  context_.busy_ = false;
  context_.ForgetFacts();
  running = outer_;
}

absl::Status Context::CheckIdle() const {
  if (busy_) return graft::Invalid("rules are running on this model");
  return editing ? graft::Invalid("this model is being edited") : absl::OkStatus();
}

Context::HookCall::HookCall(graft::Facts& facts)
    : own_(running != nullptr && &running->graph_ == &facts.graph()
               ? nullptr
               : std::make_unique<Context>(facts.graph())),
      context_(own_ != nullptr ? own_.get() : running),
      outer_(std::exchange(context_->lent_, &facts)) {}

std::vector<graft::NodeId> Context::OriginsOf(graft::NodeId node) const {
  if (node.index < origins_.size()) return origins_[node.index];
  return node.index < num_original_ ? std::vector{node} : std::vector<graft::NodeId>();
}

void Context::AddOrigins(std::vector<std::vector<graft::NodeId>> of_run) {
  if (num_original_ == 0) return;
  for (graft::NodeId node(0); node.index < of_run.size(); ++node.index) {
    std::vector<graft::NodeId>& origins = of_run[node.index];
    if (graph_.node(node).erased) origins = {node};  // It keeps what it had.
    for (const graft::NodeId earlier : std::exchange(origins, {}))
      std::ranges::copy(OriginsOf(earlier), std::back_inserter(origins));
    std::ranges::sort(origins);
    origins.erase(std::unique(origins.begin(), origins.end()), origins.end());
  }
  origins_ = std::move(of_run);
}

}  // namespace graft_v1
