#include "tools/compare/entry_points.h"

#include <map>

#include "formats/table/table.h"

namespace graft {

std::vector<EntryPoint> EntryPoints(const Graph& graph) {
  std::map<RegionId, std::string> keys;
  for (const auto& [key, region] : NativeFormatOf(graph.dialect()).named_entries(graph))
    keys.try_emplace(region, key.empty() ? Cat("subgraph ", region.index) : key);
  keys.try_emplace(Graph::kMain);
  std::vector<EntryPoint> entries;
  entries.reserve(keys.size());
  for (const auto& [region, key] : keys) entries.push_back({region, key});
  return entries;
}

}  // namespace graft
