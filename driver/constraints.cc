#include "driver/constraints.h"

#include <fnmatch.h>

#include "dsl/syntax/diagnostics.h"

namespace graft {
namespace {

std::string_view LabelOf(const Graph& graph, NodeId node) {
  const bool by_output = graph.name(node).empty() && graph.node(node).num_outputs > 0;
  return by_output ? graph.name(graph.output(node, 0)) : graph.name(node);
}

}  // namespace

absl::StatusOr<SkippedNodes> SkippedNodes::Matching(const Graph& graph,
                                                    const std::vector<std::string>& globs) {
  SkippedNodes skipped;
  for (const std::string& glob : globs) {
    std::vector<std::string_view> others;
    const std::vector<NodeId> nodes = graph.Nodes().ToVector();
    for (const NodeId node : nodes) {
      const std::string label(LabelOf(graph, node));
      // Exporters put brackets into names.
      if (label == glob || fnmatch(glob.c_str(), label.c_str(), 0) == 0) {
        skipped.nodes_.insert(node);
      } else {
        others.push_back(LabelOf(graph, node));
      }
    }
    if (others.size() == nodes.size())
      return Invalid("--skip-node: no node matches `", glob, '`', Suggestion(glob, others));
  }
  return skipped;
}

absl::Status CheckOperatorNames(const Graph& graph, const std::vector<std::string>& names) {
  if (names.empty()) return absl::OkStatus();
  std::vector<std::string_view> known;
  for (const OpDef& op : graph.catalog().ops()) known.push_back(op.name);
  // An operator whose nodes a cut has removed is still no misspelling.
  for (const NodeId node : graph.AllNodeIds()) {
    if (!graph.op(node).declared() && !graph.IsExit(node)) known.push_back(graph.op(node).name);
  }
  for (const std::string_view name : names) {
    const size_t dot = name.rfind('.');
    const bool qualified = dot != std::string_view::npos;
    if (qualified && graph.catalog().FindDialect(name.substr(0, dot)) == nullptr) continue;
    const std::string_view bare = qualified ? name.substr(dot + 1) : name;
    if (std::ranges::count(known, bare) == 0)
      return Invalid("--forbid: unknown operator `", bare, '`', Suggestion(bare, known));
  }
  return absl::OkStatus();
}

std::vector<NodeId> NodesOfOperators(const Graph& graph, const std::vector<std::string>& names) {
  if (names.empty()) return {};
  std::vector<NodeId> nodes = graph.Nodes().ToVector();
  std::erase_if(nodes, [&](NodeId node) {
    const OpDef& op = graph.op(node);
    const Dialect* dialect = op.declared() ? op.dialect : graph.catalog().FindDomain(op.domain);
    return std::ranges::none_of(names, [&](const std::string& name) {
      return name == op.name || name == Cat(op.domain, '.', op.name) ||
             (dialect != nullptr && (name == Cat(dialect->name, '.', op.name) ||
                                     name == Cat(dialect->version_key(), '.', op.name)));
    });
  });
  return nodes;
}

}  // namespace graft
