#include "engine/ir/names.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include "engine/ir/regions.h"

namespace graft {

class ValueNames::Namer {
 public:
  Namer(const Graph& graph, ValueNames& out) : graph_(graph), out_(out) {}

  void NameRegion(RegionId id) {
    const Region& region = graph_.region(id);
    scopes_.emplace_back();
    const bool has_foreign_owner =
        region.owner && graph_.op(region.owner).dialect != &graph_.dialect();
    for (const ValueId input : region.inputs) Name(input, /*may_hide=*/true);
    for (uint32_t i = 0; i < region.ports.size(); ++i) {
      const ValueId output = graph_.operand(region.exit, i);
      if (graph_.value(output).region == id && graph_.name(output) == region.ports[i].name)
        Name(output, /*may_hide=*/has_foreign_owner);
    }
    // A port that another value feeds still owns its name.
    for (const Port& port : region.ports) scopes_.back().try_emplace(port.name);
    for (const ValueId constant : region.constants) Name(constant);
    for (const NodeId node : graph_.Nodes(id)) {
      for (const ValueId output : graph_.outputs(node)) Name(output);
    }
    for (const NodeId node : graph_.Nodes(id)) {
      for (const RegionId subgraph : graph_.Subgraphs(node)) NameRegion(subgraph);
    }
    scopes_.pop_back();
  }

 private:
  void Name(ValueId id, bool may_hide = false) {
    const Value& value = graph_.value(id);
    std::string_view& name = out_.names_[id.index];
    if (value.erased || value.kind == ValueKind::kAbsent || !name.empty()) return;
    name = graph_.name(id);
    if (name.empty() || ClashesWithOuter(name, value.region, may_hide) ||
        !scopes_.back().try_emplace(name, id).second)
      name = MakeUp(id);
  }

  bool ClashesWithOuter(std::string_view name, RegionId region, bool may_hide) const {
    if (!graph_.modified()) return false;
    for (size_t i = 0; i + 1 < scopes_.size(); ++i) {
      const auto outer = scopes_[i].find(name);
      if (outer != scopes_[i].end() && (!may_hide || IsUsedWithin(outer->second, region)))
        return true;
    }
    return false;
  }

  bool IsUsedWithin(ValueId value, RegionId region) const {
    return value && std::ranges::any_of(graph_.users(value), [&](NodeId user) {
             return static_cast<bool>(graph_.AncestorIn(region, user));
           });
  }

  std::string_view MakeUp(ValueId id) {
    if (taken_.empty()) CollectTaken();
    std::string stem(graph_.name(id));
    if (stem.empty()) {
      const NodeId producer = graph_.value(id).producer;
      stem = producer ? absl::AsciiStrToLower(graph_.op(producer).name) : "constant";
    }
    int& count = counts_[stem];
    std::string& name = out_.made_up_.emplace_back();
    do {
      name = Cat(stem, '_', ++count);
    } while (taken_.contains(name));
    taken_.insert(name);
    return name;
  }

  // Erased values count too: the file may still say things about their names.
  void CollectTaken() {
    for (const ValueId value : graph_.AllValueIds()) taken_.insert(graph_.name(value));
    for (const RegionId region : graph_.AllRegionIds()) {
      for (const Port& port : graph_.region(region).ports) taken_.insert(port.name);
    }
  }

  const Graph& graph_;
  ValueNames& out_;
  // A name that only a port has stands for no value.
  std::vector<absl::flat_hash_map<std::string_view, ValueId>> scopes_;
  absl::flat_hash_set<std::string_view> taken_;
  absl::flat_hash_map<std::string, int> counts_;
};

ValueNames::ValueNames(const Graph& graph) : names_(graph.value_limit()) {
  Namer namer(graph, *this);
  for (const RegionId region : TopRegions(graph)) namer.NameRegion(region);
}

}  // namespace graft
