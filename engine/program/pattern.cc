#include "engine/program/pattern.h"

#include <algorithm>

namespace graft {

const Pattern* OpPattern::NamedFor(int arg) const {
  const auto found = std::ranges::find(named, arg, &Named::arg);
  return found == named.end() ? nullptr : found->pattern;
}

absl::InlinedVector<const Pattern*, 4> ChildrenOf(const Pattern& pattern) {
  using Children = absl::InlinedVector<const Pattern*, 4>;
  const auto all = [](const std::vector<const Pattern*>& parts) {
    return Children(parts.begin(), parts.end());
  };
  return pattern.Visit(
      [](const LeafPattern&) { return Children(); },
      [](const LiteralPattern&) { return Children(); },
      [](const OutputPattern&) { return Children(); },
      [&](const ListPattern& list) { return all(list.items); },
      [&](const EitherPattern& either) { return all(either.alternatives); },
      [&](const NodePattern& node) { return all(node.operands); },
      [](const ParameterPattern& use) { return Children{use.argument, use.variable}; },
      [](const NamedPattern& named) { return Children{named.node}; },
      [](const ChainPattern& chain) { return Children{chain.link, chain.bottom}; },
      [](const RepeatPattern& repeat) { return Children{repeat.item}; },
      [](const AllOutputsPattern& outputs) { return Children{outputs.node}; });
}

void ForEachPart(const Pattern& pattern, absl::FunctionRef<void(const Pattern&)> visit) {
  visit(pattern);
  for (const Pattern* child : ChildrenOf(pattern)) ForEachPart(*child, visit);
  const auto* node = pattern.As<NodePattern>();
  if (node == nullptr || node->ops.empty()) return;
  // All the operators share the patterns of the named arguments.
  for (const OpPattern::Named& named : node->ops[0].named) ForEachPart(*named.pattern, visit);
}

}  // namespace graft
