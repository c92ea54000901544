#include "tools/diff/outline.h"

#include <ranges>

#include "tools/describe/find_node.h"

namespace graft {
namespace {

std::string_view NameOf(const Graph& graph, const Structure::Vertex& vertex) {
  const Region& region = graph.region(vertex.region);
  if (vertex.node) return NodeName(graph, vertex.node);
  if (vertex.kind == Structure::Vertex::kInput) return graph.name(region.inputs[vertex.position]);
  return vertex.kind == Structure::Vertex::kTop ? region.name : region.ports[vertex.position].name;
}

}  // namespace

Outline::Outline(Graph& graph, Numbering& numbering) {
  Structure structure(graph, numbering);
  tops = std::move(structure.tops);
  for (Structure::Vertex& vertex : structure.vertices) {
    for (const Edge& edge : vertex.sources)
      vertices[edge.vertex].users.push_back(
          {static_cast<int>(vertices.size()), edge.output, edge.slot});
    const std::string_view name = NameOf(graph, vertex);
    vertices.push_back({std::move(vertex), name});
  }
  for (Vertex& vertex : std::views::reverse(vertices)) {
    Numbering::List below;
    for (const Edge& use : vertex.users)
      below.push_back(numbering.OfList({vertices[use.vertex].whole, use.output, use.slot}));
    std::ranges::sort(below);
    below.push_back(vertex.above);
    vertex.whole = numbering.OfList(below);
  }
}

}  // namespace graft
