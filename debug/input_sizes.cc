#include "debug/input_sizes.h"

#include <set>

#include "engine/order.h"

namespace graft {
namespace {

// The search infers the types of about so many nodes in all.
constexpr int64_t kSearchNodes = 300'000;
constexpr int64_t kMinTries = 16;
constexpr int64_t kUsualSizes[] = {1, 2, 3, 4, 8, 16, 32, 64, 128, 224, 256, 512};
constexpr size_t kMaxOtherSizes = 30;
constexpr int64_t kMaxSum = 1 << 12;

bool HasWindow(const OpDef& op) {
  return std::ranges::any_of(
      op.args, [](const ArgDef& arg) { return arg.name == "strides" || arg.name == "stride_h"; });
}

bool Fails(Facts& facts, NodeId node) {
  if (!facts.CheckTypes(node).ok()) return true;
  const Graph& graph = facts.graph();
  if (graph.node(node).num_outputs == 0) return false;
  const Type& type = facts.TypeOf(graph.output(node, 0));
  if (!type.has_rank()) return false;
  if (std::ranges::any_of(*type.shape, [](const Dim& dim) { return dim.Is(0); })) return true;
  // A window that does not fit leaves a size open, as runtimes disagree on it.
  const auto is_fixed = [&](ValueId value) {
    return !value || (facts.TypeOf(value).has_rank() && Numbers(*facts.TypeOf(value).shape));
  };
  return HasWindow(graph.op(node)) && !Numbers(*type.shape) &&
         std::ranges::all_of(graph.Operands(node), is_fixed);
}

// Climbs towards sizes with which the first node that fails comes later, until there is none.
class Search {
 public:
  explicit Search(Graph& graph) : graph_(graph), nodes_(OrderedNodes(graph, Graph::kMain)) {
    // What is empty or ill-typed at any size tells nothing.
    Facts facts(graph);
    std::erase_if(nodes_, [&](NodeId node) { return Fails(facts, node); });
    tries_ = std::max(kMinTries, kSearchNodes / (std::ssize(nodes_) + 100));
  }

  // Each of `moves` is a list of symbols that change together.
  Sizes From(const Sizes& start, const std::vector<std::vector<std::string>>& moves) {
    Try(start);
    for (Sizes from; !Done() && from != best_;) {
      from = best_;
      for (const int64_t size : Candidates(from)) {
        for (const std::vector<std::string>& names : moves) {
          Sizes sizes = from;
          for (const std::string& name : names) sizes[name] = size;
          if (!Done()) Try(sizes);
        }
      }
    }
    return reach_ == std::ssize(nodes_) ? best_ : start;
  }

 private:
  bool Done() const { return reach_ == std::ssize(nodes_) || tries_ <= 0; }

  void Try(const Sizes& sizes) {
    --tries_;
    WithSizes(graph_, sizes, [&](Facts& facts) {
      const auto failing = std::ranges::find_if(nodes_, [&](NodeId n) { return Fails(facts, n); });
      if (failing - nodes_.begin() <= reach_) return;
      reach_ = failing - nodes_.begin();
      best_ = sizes;
    });
  }

  // The largest come last, and 1, which broadcasts and so hides mistakes, after the other small.
  static std::vector<int64_t> Candidates(const Sizes& sizes) {
    std::set<int64_t> all(std::begin(kUsualSizes), std::end(kUsualSizes));
    for (const auto& [name, size] : sizes) {
      all.insert(size);
      for (const auto& [other, more] : sizes) {
        if (size < kMaxSum && more < kMaxSum) all.insert(size + more);
      }
    }
    std::vector<int64_t> order(all.upper_bound(1), all.end());
    order.insert(std::ranges::upper_bound(order, 64), 1);
    return order;
  }

  Graph& graph_;
  std::vector<NodeId> nodes_;
  int64_t tries_;
  Sizes best_;
  int64_t reach_ = -1;
};

}  // namespace

std::string SizeName(const Dim& dim, int axis) {
  const std::string name = dim.symbol() != nullptr ? *dim.symbol() : "?";
  return name == "?" ? Cat('?', axis) : name;
}

std::optional<Shape> ShapeWith(const Type& type, const Sizes& sizes) {
  if (!type.has_rank()) return std::nullopt;
  Shape shape;
  for (int axis = 0; axis < type.rank(); ++axis) {
    const Dim& dim = (*type.shape)[axis];
    const auto size = dim.is_number() ? sizes.end() : sizes.find(SizeName(dim, axis));
    if (!dim.is_number() && size == sizes.end()) return std::nullopt;
    shape.push_back(dim.is_number() ? dim.number() : size->second);
  }
  return shape;
}

Sizes ChooseSizes(Graph& graph, int seed, const Sizes& fixed) {
  Sizes sizes = fixed;
  std::vector<std::vector<std::string>> moves;
  std::vector<std::string> inner;  // Such as an image's height and width.
  for (const ValueId input : graph.region(Graph::kMain).inputs) {
    const Type& type = graph.declared_type(input);
    for (int axis = 0; type.has_rank() && axis < type.rank(); ++axis) {
      if ((*type.shape)[axis].is_number()) continue;
      const std::string name = SizeName((*type.shape)[axis], axis);
      if (!sizes.try_emplace(name, 1 + (seed + 1 + moves.size()) % 5).second) continue;
      moves.push_back({name});
      if (axis > 0) inner.push_back(name);
    }
  }
  if (moves.empty()) return sizes;
  if (inner.size() > 1) moves.push_back(inner);
  return Search(graph).From(sizes, moves);
}

std::vector<Sizes> OtherSizes(const Sizes& sizes, const Sizes& fixed) {
  std::vector<Sizes> others;
  Sizes alike = sizes;
  for (const auto& [name, size] : sizes) {
    if (fixed.contains(name)) continue;
    alike[name] = 2;
    for (auto a = sizes.begin(); a != sizes.end(); ++a) {
      for (auto b = std::next(a); b != sizes.end() && others.size() < kMaxOtherSizes; ++b) {
        if (a->first == name || b->first == name || std::max(a->second, b->second) >= kMaxSum)
          continue;
        others.push_back(sizes);
        others.back()[name] = a->second + b->second;
      }
    }
  }
  if (alike != sizes) others.push_back(alike);
  return others;
}

void WithSizes(Graph& graph, const Sizes& sizes, absl::FunctionRef<void(Facts&)> look) {
  const Graph::Mark mark = graph.Begin();
  for (const ValueId input : graph.region(Graph::kMain).inputs) {
    Type type = graph.declared_type(input);
    if (const std::optional<Shape> shape = ShapeWith(type, sizes)) {
      type.shape = Dims(shape->begin(), shape->end());
      graph.SetDeclaredType(input, graph.Intern(type));
    }
  }
  Facts facts(graph);
  look(facts);
  graph.RollBack(mark);
  graph.Commit();
}

}  // namespace graft
