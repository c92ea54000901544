#include "formats/graphdef/node_names.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "formats/graphdef/source.h"

namespace graft::graphdef {
namespace {

// The nearest name that TensorFlow accepts.
std::string Legal(std::string_view name) {
  const auto is_illegal = [](char c) {
    return !absl::ascii_isalnum(c) && std::string_view("._/>-").find(c) == std::string_view::npos;
  };
  std::string legal(name);
  std::ranges::replace_if(legal, is_illegal, '_');
  return !name.empty() && (absl::ascii_isalnum(legal[0]) || legal[0] == '.') ? legal : "n" + legal;
}

}  // namespace

NodeNames::NodeNames(const Graph& graph) : graph_(graph), nodes_(graph.node_limit()) {}

absl::Status NodeNames::Assign() {
  const Region& region = graph_.region(Graph::kMain);
  for (const ValueId input : region.inputs) GRAFT_TRY(Reserve(leaves_[input] = graph_.name(input)));
  for (uint32_t i = 0; i < region.ports.size(); ++i) {
    const std::string_view name = region.ports[i].name;
    const ValueId value = graph_.operand(region.exit, i);
    GRAFT_TRY(Reserve(name));
    if (CanBeOutput(value, name)) nodes_[graph_.value(value).producer.index] = name;
    if (IsUnconsumedConst(value, name)) leaves_[value] = name;
  }
  if (const Source* source = Source::Of(graph_)) {
    const auto keep = [this](std::string_view name, std::string_view& slot) {
      if (slot.empty() && taken_.insert(name).second) slot = name;
    };
    for (uint32_t i = 0; i < source->nodes.size(); ++i) {
      if (!graph_.node(NodeId(i)).erased) keep(graph_.name(NodeId(i)), nodes_[i]);
    }
    for (const auto& [leaf, read] : source->leaves) {
      if (!graph_.value(leaf).erased) keep(graph_.name(leaf), leaves_[leaf]);
    }
    for (const auto& [node, axis] : source->axes) {
      if (!graph_.node(node).erased) keep(graph_.name(axis), leaves_[axis]);
    }
  }
  for (const NodeId node : graph_.Nodes(Graph::kMain)) NameNode(node);
  for (const ValueId constant : graph_.Constants(Graph::kMain)) {
    if (!leaves_[constant].empty()) continue;
    leaves_[constant] = Claim(graph_.name(constant).empty() ? "Const" : graph_.name(constant));
  }
  return absl::OkStatus();
}

absl::Status NodeNames::Reserve(std::string_view name) {
  if (Source::Of(graph_) == nullptr && Legal(name) != name)
    return Invalid("TensorFlow does not accept `", name, "` as the name of an input or output");
  if (taken_.insert(name).second) return absl::OkStatus();
  return Invalid("a GraphDef cannot have two inputs or outputs named `", name, '`');
}

// An output is a node that nothing consumes. An undeclared one is never renamed, since its name
// may identify its state.
bool NodeNames::CanBeOutput(ValueId value, std::string_view name) const {
  const NodeId node = graph_.value(value).producer;
  if (!node || graph_.node(node).num_outputs != 1) return false;
  if (graph_.use(graph_.value(value).first_use).next) return false;
  return graph_.op(node).declared() || graph_.name(node).empty() || graph_.name(node) == name;
}

// What a rule has folded was no Const in the file, and is still to be told from one.
bool NodeNames::IsUnconsumedConst(ValueId value, std::string_view name) const {
  const Source* source = Source::Of(graph_);
  return graph_.constant(value) != nullptr && graph_.name(value) == name &&
         !graph_.use(graph_.value(value).first_use).next &&
         (source == nullptr || source->leaves.contains(value));
}

void NodeNames::NameNode(NodeId id) {
  if (!nodes_[id.index].empty()) return;
  std::string_view wanted = graph_.name(id);
  if (wanted.empty() && graph_.node(id).num_outputs > 0) wanted = graph_.name(graph_.output(id, 0));
  nodes_[id.index] = Claim(wanted.empty() ? graph_.op(id).name : wanted);
}

std::string_view NodeNames::Claim(std::string_view wanted) {
  const std::string stem = Legal(wanted);
  std::string& name = made_up_.emplace_back(stem);
  while (Has(name)) name = Cat(stem, '_', ++counts_[stem]);
  taken_.insert(name);
  return name;
}

InputName NodeNames::operator[](ValueId id) const {
  const NodeId node = graph_.value(id).producer;
  return node ? InputName{(*this)[node], graph_.output_index(id)} : InputName{leaves_.at(id)};
}

}  // namespace graft::graphdef
