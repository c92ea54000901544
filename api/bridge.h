// Between the public classes of include/graft/ and the private ones behind them. It serves api/,
// and the commands whose debugging flags need more than the public interface gives.
//
// Many names exist on both sides. `graft::Tensor` is the private one wherever that is declared, and
// `graft_v1::Tensor`, or `api::Tensor` within graft, the public one.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "api/context.h"
#include "driver/model.h"
#include "engine/ir/op_hooks.h"
#include "graft/model.h"

namespace graft {
namespace api = ::graft_v1;
}

namespace graft_v1 {

using graft::Cat;
using graft::Invalid;

struct RuleSet::Rep {
  std::shared_ptr<const graft::Program> program;
  bool has_own_files;
};

struct Model::Rep {
  Rep(const RuleSet& set, graft::Model read) : rules(set), model(std::move(read)) {}

  RuleSet rules;
  graft::Model model;
  Context context{model.graph};
  bool always_tracks_origins = false;
};

struct Bridge {
  // ---- Plain values.

  static DType Public(graft::DType dtype);
  static graft::DType Private(DType dtype);
  static Dim Public(const graft::Dim& dim);
  static graft::Dim Private(const Dim& dim);
  static Type Public(const graft::Type& type);
  static graft::Type Private(const Type& type);
  static Tensor Public(const graft::Tensor& tensor);
  static const graft::Tensor& Private(const Tensor& tensor);

  // `context` may be null if the datum refers to nothing in a graph.
  static Datum Public(Context* context, graft::Datum datum);
  static const graft::Datum& Private(const Datum& datum);
  // Null if it refers to nothing in a graph.
  static Context* ContextOf(const Datum& datum);

  // ---- Handles. One for no id is null.

  static Value Public(Context* context, graft::ValueId id);
  static Node Public(Context* context, graft::NodeId id) { return Make<Node>(context, id); }
  static Graph Public(Context* context, graft::RegionId id) { return Make<Graph>(context, id); }
  template <typename Ids>
  static auto PublicAll(Context* context, const Ids& ids) {
    std::vector<decltype(Public(context, *ids.begin()))> handles;
    for (const auto id : ids) handles.push_back(Public(context, id));
    return handles;
  }
  static graft::ValueId Private(Value value) { return IdOf<graft::ValueId>(value); }
  static graft::NodeId Private(Node node) { return IdOf<graft::NodeId>(node); }
  static graft::RegionId Private(Graph graph) { return IdOf<graft::RegionId>(graph); }
  template <typename Self>
  static Context* ContextOf(const Handle<Self>& handle) {
    return handle.context_;
  }

  // ---- Hooks.

  static Operation Public(const graft::OpView& view, bool knows_ranges) {
    return {&view, knows_ranges};
  }
  // `base` with `hooks` added.
  static std::shared_ptr<const graft::Registry> Extend(std::shared_ptr<const graft::Registry> base,
                                                       const Hooks& hooks);
  // Fails if a hook is for an operator that its dialect lacks.
  static absl::Status CheckOperators(const Hooks& hooks, const graft::Catalog& catalog);

  // ---- Rule sets and models.

  static const RuleSet::Rep& Private(const RuleSet& rules) { return *rules.rep_; }
  static Model Public(const RuleSet& rules, graft::Model model);
  static Model::Rep& Private(const Model& model) { return *model.rep_; }
  // What Save and Serialize do. Returns the bytes written.
  static absl::StatusOr<int64_t> Write(Model& model, graft::Format format,
                                       const graft::Destination& to,
                                       std::vector<std::string>* warnings);

 private:
  template <typename Self, typename Id>
  static Self Make(Context* context, Id id) {
    Self handle;
    if (id) handle.context_ = context, handle.index_ = id.index;
    return handle;
  }
  template <typename Id, typename Self>
  static Id IdOf(const Self& handle) {
    return handle ? Id(handle.index_) : Id();
  }
};

// Fails for an unknown name, suggesting the nearest.
absl::StatusOr<const graft::Dialect*> NeedDialect(const graft::Catalog& catalog,
                                                  std::string_view name);

// `work()`, or the failure of a hook that it called outside a run of rules.
template <typename Work>
auto CatchingHookFailure(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const graft::HookFailure& failure) {
    return absl::InternalError(failure.what());
  }
}

}  // namespace graft_v1
