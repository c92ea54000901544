#include "tools/step/recorder.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_replace.h>

#include "engine/run/session.h"
#include "tools/describe/value_labels.h"

namespace graft {
namespace {

constexpr size_t kMaxLines = 16;
constexpr size_t kLeastFolderLength = 8;
constexpr size_t kLineWidth = 100;

template <typename Item, typename Show>
void AddLines(std::string& text, char sign, const std::vector<Item>& items, Show show) {
  const size_t shown = items.size() > kMaxLines ? kMaxLines - 1 : items.size();
  for (size_t i = 0; i < shown; ++i) Append(text, "  ", sign, ' ', show(items[i]), '\n');
  if (shown < items.size()) Append(text, "  ", sign, " … and ", items.size() - shown, " more\n");
}

// Each after those of them that it uses.
std::vector<NodeId> InOrder(const Graph& graph, std::span<const NodeId> nodes) {
  std::vector<NodeId> stack(nodes.begin(), nodes.end());
  std::ranges::sort(stack, std::greater());
  absl::flat_hash_set<NodeId> unplaced(nodes.begin(), nodes.end());
  absl::flat_hash_set<NodeId> opened;
  std::vector<NodeId> order;
  while (!stack.empty()) {
    const NodeId node = stack.back();
    if (!opened.insert(node).second) {
      stack.pop_back();
      if (unplaced.erase(node) > 0) order.push_back(node);
      continue;
    }
    for (uint32_t i = graph.node(node).num_operands; i-- > 0;) {
      const ValueId operand = graph.operand(node, i);
      const NodeId producer = operand ? graph.value(operand).producer : NodeId();
      if (unplaced.contains(producer)) stack.push_back(producer);
    }
  }
  return order;
}

ValueId ValueOf(const Graph& graph, const Datum& datum) {
  if (datum.Is(Datum::Kind::kValue) || datum.Is(Datum::Kind::kTensor)) return datum.value();
  const bool has_output = datum.Is(Datum::Kind::kNode) && graph.node(datum.node()).num_outputs > 0;
  return has_output ? graph.output(datum.node(), 0) : ValueId();
}

}  // namespace

std::string Headline(const RewriteRecord& record) {
  return Cat(record.transform->name, record.root ? " at " + record.root->ToString() : "");
}

std::string_view FolderOf(const RewriteRecord& record) {
  const std::string_view name = record.root ? record.root->name : std::string_view();
  const size_t length = name.rfind('/') + 1;
  return length >= kLeastFolderLength ? name.substr(0, length) : "";
}

std::string DiffText(const RewriteRecord& record) {
  const std::string folder = Cat('`', FolderOf(record));
  const auto shortened = [&folder](const std::string& line) {
    return folder.size() == 1 ? line : absl::StrReplaceAll(line, {{folder, "`…/"}});
  };
  std::string text;
  for (const RewriteRecord::Binding& binding : record.bindings) {
    const std::string item = Cat(binding.name, " = ", shortened(binding.text));
    const bool fits = text.size() - (text.rfind('\n') + 1) + item.size() + 2 < kLineWidth;
    Append(text, text.empty() ? "  with " : fits ? ", " : ",\n       ", item);
  }
  if (!text.empty()) text += '\n';
  const auto line = [](const RewriteRecord::Node& node) { return node.text; };
  AddLines(text, ' ', record.kept, line);
  AddLines(text, '-', record.removed, line);
  AddLines(text, '+', record.constants, std::identity());
  AddLines(text, '+', record.added, line);
  AddLines(text, '~', record.redirected, [](const RewriteRecord::Change& change) {
    return Cat("what used ", change.from, " now uses ", change.to);
  });
  AddLines(text, '~', record.renamed, [](const RewriteRecord::Change& change) {
    return Cat(change.from, " is now called ", change.to);
  });
  return text.empty() ? "  no node changes\n" : shortened(text);
}

std::string_view WhyTakenBack(TakenBack why) {
  switch (why) {
    case TakenBack::kNotCheaper:
      return "its phase did not lower the cost";
    case TakenBack::kToBeRedone:
      return "its phase lowered the cost only in places, and ran again on those";
    case TakenBack::kNoNetChange:
      break;
  }
  return "its pipeline ended with the graph that it began with";
}

Recorder::~Recorder() {
  if (graph_ != nullptr) graph_->RemoveListener(this);
}

void Recorder::RunBegins(Session& session) {
  graph_ = &session.graph();
  graph_->AddListener(this);
  LearnNames(0);
}

void Recorder::TookBack(Session& /*session*/, size_t /*kept*/, TakenBack /*why*/) { LearnNames(0); }

void Recorder::OperandChanged(NodeId user, ValueId before, ValueId after) {
  redirects_.push_back({user, {before, after}});
}

void Recorder::LearnNames(uint32_t first) {
  names_.resize(graph_->value_limit());
  for (uint32_t i = first; i < names_.size(); ++i) names_[i] = graph_->name(ValueId(i));
}

// A pass that redirects operands by itself announces no swaps.
std::vector<Swap> Recorder::Swaps(const RewriteEvent& event) const {
  std::vector<Swap> swaps;
  absl::flat_hash_set<ValueId> seen;
  for (const Redirect& redirect : redirects_) {
    if (redirect.swap.before && seen.insert(redirect.swap.before).second)
      swaps.push_back(redirect.swap);
  }
  for (const Swap& swap : event.swaps) {
    if (seen.insert(swap.before).second) swaps.push_back(swap);
  }
  return swaps;
}

RewriteRecord::Node Recorder::Describe(NodeId node, bool as_it_was, RewriteRecord& record) const {
  const Graph& graph = *graph_;
  std::string_view name = graph.name(node);
  if (!name.empty()) record.names.emplace_back(name);
  for (const ValueId output : graph.outputs(node)) {
    const std::string_view own = as_it_was ? names_[output.index] : graph.name(output);
    if (!own.empty()) record.names.emplace_back(own);
    if (name.empty() && graph.output_index(output) == 0) name = own;
  }
  const ValueLabels labels = as_it_was ? ValueLabels(graph, names_) : ValueLabels(graph);
  return {graph.op(node).name, std::string(name), labels.NodeLine(node)};
}

void Recorder::AddBindings(const RewriteEvent& event, RewriteRecord& record) {
  if (event.bindings == nullptr) return;
  for (const RuleVariable& variable : event.transform.As<Rule>()->variables) {
    Datum datum = (*event.bindings)[variable.slot].value_or(Datum());
    // A rule sees its root without a fused activation, as a node that was built for it.
    if (const Node* node = datum.Is(Datum::Kind::kNode) ? &graph_->node(datum.node()) : nullptr;
        node != nullptr && node->erased && node->first_output >= names_.size() &&
        node->op == &graph_->op(event.root))
      datum = Datum::Of(event.root);
    record.bindings.push_back({std::string(variable.name()),
                               ValueLabels(*graph_, names_).Binding(datum),
                               ValueOf(*graph_, datum)});
  }
}

void Recorder::Rewrote(Session& session, const RewriteEvent& event) {
  const Graph& graph = *graph_;
  RewriteRecord record = {&event.transform, event.index + 1};
  AddBindings(event, record);
  if (event.root) record.root = Describe(event.root, true, record);
  for (const NodeId node : InOrder(graph, event.matched)) {
    if (!graph.node(node).erased) record.kept.push_back(Describe(node, true, record));
  }
  for (const NodeId node : InOrder(graph, event.erased))
    record.removed.push_back(Describe(node, true, record));
  for (const NodeId node : event.built) record.added.push_back(Describe(node, false, record));

  const ValueLabels was(graph, names_);
  const ValueLabels now(graph);
  const std::vector<Swap> swaps = Swaps(event);
  absl::flat_hash_set<ValueId> heirs;
  for (const Swap& swap : swaps) {
    heirs.insert(swap.after);
    if (was.Label(swap.after) != now.Label(swap.after)) {
      record.renamed.push_back({was.Label(swap.after), now.Label(swap.after)});
    } else if (was.Label(swap.before) != now.Label(swap.after)) {
      record.redirected.push_back({was.Label(swap.before), now.Label(swap.after)});
    }
  }
  for (const ValueId value : graph.AllValueIds(names_.size())) {
    if (graph.constant(value) == nullptr || graph.value(value).erased) continue;
    if (!now.IsSpeltOut(value) || heirs.contains(value))
      record.constants.push_back(now.ConstantLine(value));
  }

  Recorded(session, event, std::move(record));
  LearnNames(names_.size());
  for (const Swap& swap : swaps) {
    for (const ValueId value : {swap.before, swap.after}) {
      if (value) names_[value.index] = graph.name(value);
    }
  }
  redirects_.clear();
}

Picture Recorder::PictureOf(const RewriteEvent& event, const RewriteRecord& record) const {
  Picture picture = {.title = Cat("rewrite ", record.number, ": ", record.transform->name)};
  for (const NodeId node : event.matched) picture.nodes.push_back({node, Highlight::kMatched});
  for (const NodeId node : event.erased) picture.nodes.push_back({node, Highlight::kRemoved});
  for (const NodeId node : event.built) picture.nodes.push_back({node, Highlight::kNew});
  for (const Swap& swap : Swaps(event)) {
    if (!swap.after || graph_->constant(swap.after) == nullptr) continue;
    const bool is_new = swap.after.index >= names_.size();
    picture.values.push_back({swap.after, is_new ? Highlight::kNew : Highlight::kChosen});
  }
  for (const auto& [user, swap] : redirects_) {
    const std::vector<ValueId> operands = graph_->Operands(user);
    const auto operand = std::ranges::find(operands, swap.after);
    if (!swap.before || operand == operands.end()) continue;
    picture.former_uses.push_back(
        {swap.before, user, static_cast<uint32_t>(operand - operands.begin())});
  }
  return picture;
}

}  // namespace graft
