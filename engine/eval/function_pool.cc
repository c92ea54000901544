#include "engine/eval/function_pool.h"

#include <absl/strings/ascii.h>

#include "engine/ir/calls.h"
#include "engine/ir/order.h"
#include "engine/ir/regions.h"

namespace graft {

FunctionPool::FunctionPool(Facts& facts) : facts_(facts), graph_(facts.graph()) {
  // What has been erased counts too, since it may be brought back.
  for (const RegionId id : graph_.AllRegionIds()) {
    const Region& region = graph_.region(id);
    if (id != Graph::kMain && !region.parent) used_at_start_.emplace(region.domain, region.name);
  }
  for (const NodeId node : graph_.AllNodeIds()) {
    const OpDef& op = graph_.op(node);
    if (!op.declared()) used_at_start_.emplace(op.domain, op.name);
  }
}

RegionId FunctionPool::Find(const Family& family, const std::string& name) {
  return facts_.CalleeOf(graph_.UndeclaredOp(family.domain, name, {}));
}

bool FunctionPool::IsTaken(const Family& family, const std::string& name) {
  const Dialect* dialect = graph_.catalog().FindDomain(family.domain);
  const OpDef* op = dialect != nullptr ? dialect->FindOp(name) : nullptr;
  return (op != nullptr && !(family.may_hide_operator && YieldsToFunction(*op))) ||
         used_at_start_.contains({family.domain, name}) || Find(family, name);
}

int FunctionPool::NumberOf(const Graph& from, const Piece& piece) {
  // A subgraph declares the types of its outputs, which a Structure does not look at.
  if (std::ranges::any_of(piece.nodes, [&](NodeId node) { return from.node(node).has_subgraphs; }))
    return numbering_.OfText(Cat("unshared ", ++unshared_));
  Graph alone(from.shared_catalog(), &from.dialect());
  FillBody(from, piece, alone, Graph::kMain, /*with_types=*/false);
  const Structure structure(alone, numbering_);
  Numbering::List parts = {structure.vertices[structure.tops[0]].above};
  for (const auto& [domain, version] : alone.region(Graph::kMain).versions)
    parts.push_back(numbering_.OfText(Cat(version, ' ', domain)));
  return numbering_.OfList(parts);
}

int FunctionPool::NumberOf(const Family& family, RegionId function) {
  if (!function || !IsLive(graph_, function) ||
      graph_.region(function).properties != family.properties)
    return -1;
  return NumberOf(graph_, {OrderedNodes(graph_, function), graph_.region(function).inputs,
                           graph_.Outputs(function)});
}

std::string FunctionPool::NumberedName(const Family& family) {
  const auto name = [&family](int suffix) { return Cat(family.stem, '_', suffix); };
  int& next = next_suffixes_.try_emplace({family.domain, family.stem}, 1).first->second;
  while (next > 1 && !IsTaken(family, name(next - 1))) --next;
  while (IsTaken(family, name(next))) ++next;
  return name(next);
}

RegionId FunctionPool::Provide(const Family& family, const Graph& from, const Piece& piece) {
  // The first call for a family learns the functions that it has already.
  if (next_suffixes_.try_emplace({family.domain, family.stem}, 1).second) {
    for (const RegionId id : TopRegions(graph_)) {
      const Region& region = graph_.region(id);
      if (id != Graph::kMain && region.domain == family.domain && HasStem(region.name, family.stem))
        names_.try_emplace({family.domain, family.stem, NumberOf(family, id)}, region.name);
    }
  }
  const int number = NumberOf(from, piece);
  std::string& name = names_[{family.domain, family.stem, number}];
  // The function may have been rewritten since, or taken back.
  if (!name.empty() && NumberOf(family, Find(family, name)) == number) return Find(family, name);
  name = IsTaken(family, family.stem) ? NumberedName(family) : family.stem;
  const RegionId body = AddFunction(graph_, family.domain, name);
  FillBody(from, piece, graph_, body, /*with_types=*/false);
  graph_.mutable_region(body).properties = family.properties;
  return body;
}

bool HasStem(std::string_view name, std::string_view stem) {
  if (!name.starts_with(stem)) return false;
  const std::string_view rest = name.substr(stem.size());
  return rest.empty() || (rest.size() > 1 && rest[0] == '_' &&
                          std::ranges::all_of(rest.substr(1), absl::ascii_isdigit));
}

}  // namespace graft
