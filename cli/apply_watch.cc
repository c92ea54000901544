#include "cli/apply_watch.h"

#include "engine/ir/names.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"
#include "tools/describe/find_node.h"

namespace graft::cli {

void WatchFlags::Declare(Flags& flags) {
  flags.Add("--trace", trace, "FILE", "Write each rewrite as a line of JSON");
  flags.Add("--check", check, "Evaluate before and after, and write only if the results agree");
  flags.Add("--allow-unchecked", allow_unchecked,
            "With --check, also write if some results cannot be evaluated");
  evaluation.Declare(flags);
  shuffle.Declare(flags);
}

absl::Status RunWatch::Start(const std::string& path, const std::shared_ptr<const Program>& program,
                             const Interface& interface, RewriteOptions& options) {
  options.shuffle = flags_.shuffle.seed();
  if (flags_.check) {
    FormerTypes former;
    GRAFT_ASSIGN(original_, ReadAgain(path, program, interface, &former));
    GRAFT_ASSIGN(compare_, flags_.evaluation.For(original_->graph, former, options));
    options.observers.push_back(&matched_);
  } else if (flags_.evaluation.any() || flags_.allow_unchecked) {
    return Invalid("--input, --dim, --tolerance and --allow-unchecked are for --check");
  }
  if (!flags_.trace.empty()) {
    GRAFT_ASSIGN(std::unique_ptr<OutputFile> file, OutputFile::Create(OutputPath(flags_.trace)));
    trace_ = std::make_unique<Trace>(std::move(file), path);
    options.observers.push_back(trace_.get());
  }
  // An observer would keep the run from its fastest paths.
  if (progress_.active()) graph_.AddListener(this);
  progress_.Show("rewriting");
  return absl::OkStatus();
}

void RunWatch::OperandChanged(NodeId /*user*/, ValueId /*before*/, ValueId /*after*/) {
  // A run with few changes is long only if they are slow, and then each is worth showing.
  constexpr int64_t kStride = 1024;
  ++changes_;
  if (changes_ < kStride || changes_ % kStride == 0)
    progress_.Show(Cat("rewriting, at ", Plural(graph_.node_count(), "node")));
}

void RunWatch::AddDetails(RewriteOptions& options) {
  options.observers.push_back(&profile_);
  options.observers.push_back(&origins_.emplace());
  for (NodeId node(0); node.index < graph_.node_limit(); ++node.index)
    first_names_.push_back(NodeName(graph_, node));
}

absl::Status RunWatch::RunEnded(const absl::Status& run) {
  graph_.RemoveListener(this);
  if (const std::unique_ptr<Trace> trace = std::move(trace_)) GRAFT_TRY(trace->Finish(graph_, run));
  return run;
}

bool RunWatch::Check(Summary& summary) {
  if (!original_) return true;
  if (progress_.active())
    compare_.progress = [this](std::string_view text) { progress_.Show(Cat("checking ", text)); };
  summary.check = Reference(original_->graph, compare_).Compare(graph_, &matched_.nodes);
  return summary.check->verdict == Comparison::kEqual ||
         (summary.check->verdict == Comparison::kNotEvaluated && flags_.allow_unchecked);
}

void RunWatch::FillDetails(Summary& summary) const {
  if (!origins_) return;
  summary.profile = profile_.Entries();
  const std::vector<std::vector<NodeId>> origins = origins_->Resolve(graph_);
  const ValueNames written(graph_);
  for (const RegionId region : LiveRegions(graph_)) {
    for (const NodeId node : OrderedNodes(graph_, region)) {
      const bool has_output = graph_.node(node).num_outputs > 0;
      Summary::Origins& entry = summary.origins.emplace_back(
          Summary::Origins{graph_.op(node).name, std::string(graph_.name(node)),
                           std::string(has_output ? written[graph_.output(node, 0)] : "")});
      for (const NodeId origin : origins[node.index])
        entry.from.emplace_back(first_names_[origin.index]);
    }
  }
}

}  // namespace graft::cli
