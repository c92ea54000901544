// A graph's structure, with what pairing its vertices needs besides: their names and their users.
#pragma once

#include <string_view>
#include <vector>

#include "engine/analysis/structure.h"

namespace graft {

struct Outline {
  using Edge = Structure::Edge;
  using Argument = Structure::Argument;

  struct Vertex : Structure::Vertex {
    std::string_view name;
    int whole = 0;  // Stands for `above`, with all that is computed from the vertex too.
    decltype(sources) users;
  };

  Outline(Graph& graph, Numbering& numbering);

  std::vector<Vertex> vertices;  // These two are as in Structure.
  std::vector<int> tops;
};

}  // namespace graft
