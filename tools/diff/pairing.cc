#include "tools/diff/pairing.h"

#include <array>
#include <ranges>
#include <tuple>

namespace graft {
namespace {

using Vertex = Outline::Vertex;
using Edges = decltype(&Vertex::users);
using Trait = int Vertex::*;

constexpr Trait kWhole = &Vertex::whole;
constexpr Trait kAbove = &Vertex::above;
constexpr Trait kLabel = &Vertex::label;

// How many unpaired vertices a search looks at, to get past what one side has lost or gained.
constexpr size_t kReach = 24;
constexpr size_t kMaxEdgesSearched = 64;

class Pairer {
 public:
  Pairer(const Outline& before, const Outline& after, Pairing& out)
      : sides_{{{before.vertices, out.forward}, {after.vertices, out.backward}}} {
    for (Side& side : sides_) side.partner.assign(side.vertices.size(), Pairing::kNone);
    PairUnique(Both([&](int side) { return (side == 0 ? before : after).tops; }), By(&Vertex::op));
    const Lists nodes = Both([this](int side) {
      std::vector<int> found;
      for (int i = 0; i < sides_[side].vertices.size(); ++i) {
        if (sides_[side].vertices[i].kind == Vertex::kNode) found.push_back(i);
      }
      return found;
    });
    for (const Trait trait : {kWhole, kAbove, kLabel}) {
      Spread(1);
      PairUnique(nodes, By(trait));
    }
    Spread(1);
    PairUnique(nodes, [](const Vertex& v) { return std::pair(v.label, v.name); });
    Spread(kPasses);
    for (const Trait trait : {kWhole, kAbove}) PairInOrder(nodes, trait);
  }

 private:
  static constexpr int kPasses = 4;
  using Lists = std::array<std::vector<int>, 2>;

  struct Side {
    const std::vector<Vertex>& vertices;
    std::vector<int>& partner;
  };

  struct By {
    explicit By(Trait of) : trait(of) {}
    int operator()(const Vertex& vertex) const { return vertex.*trait; }
    Trait trait;
  };

  template <typename Make>
  static Lists Both(Make make) {
    return {make(0), make(1)};
  }

  bool IsFree(int side, int vertex) const { return sides_[side].partner[vertex] == Pairing::kNone; }
  const Vertex& At(int side, int vertex) const { return sides_[side].vertices[vertex]; }

  void Pair(int a, int b) {
    if (!IsFree(0, a) || !IsFree(1, b)) return;
    sides_[0].partner[a] = b;
    sides_[1].partner[b] = a;
    paired_.push_back(a);
  }

  // Pairs those whose key only one free vertex of each side has.
  template <typename Key>
  void PairUnique(const Lists& lists, Key key) {
    if (lists[0].empty() || lists[1].empty()) return;
    constexpr int kSeveral = -2;
    absl::flat_hash_map<decltype(key(At(0, 0))), std::array<int, 2>> found;
    for (const int side : {0, 1}) {
      for (const int vertex : lists[side]) {
        if (!IsFree(side, vertex)) continue;
        int& only =
            found.try_emplace(key(At(side, vertex)), std::array{-1, -1}).first->second[side];
        only = only == -1 || only == vertex ? vertex : kSeveral;
      }
    }
    for (const int vertex : lists[0]) {
      if (!IsFree(0, vertex)) continue;
      const auto [a, b] = found.at(key(At(0, vertex)));
      if (a >= 0 && b >= 0) Pair(a, b);
    }
  }

  // For twins, of which any will do. From the last, so that a choice carries up to its sources.
  void PairInOrder(const Lists& lists, Trait trait) {
    absl::flat_hash_map<int, std::vector<int>> waiting;
    for (const int b : lists[1]) {
      if (IsFree(1, b)) waiting[At(1, b).*trait].push_back(b);
    }
    for (const int a : std::views::reverse(lists[0])) {
      if (!IsFree(0, a)) continue;
      std::vector<int>& twins = waiting[At(0, a).*trait];
      while (!twins.empty() && !IsFree(1, twins.back())) twins.pop_back();
      if (!twins.empty()) Pair(a, twins.back());
      Spread(kPasses);
    }
  }

  // Each pass sees each pair once, and only when the passes before it have nothing left to do.
  void Spread(int passes) {
    for (int pass = 0; pass < passes;) {
      if (cursors_[pass] == paired_.size()) {
        ++pass;
        continue;
      }
      const int a = paired_[cursors_[pass]++];
      const std::array pair = {a, sides_[0].partner[a]};
      const Trait trait = pass < 2 ? kLabel : &Vertex::op;
      if (pass == 0) PairEnds(pair);
      for (const Edges edges : {Edges{&Vertex::sources}, &Vertex::users}) {
        if (pass % 2 == 0)
          PairNeighbours(pair, edges, trait);
        else
          PairNearest(pair, edges, trait);
      }
      pass = 0;
    }
  }

  // Inputs and outputs pair up by position, unless one has come or gone, when names know better.
  void PairEnds(std::array<int, 2> holders) {
    if (At(0, holders[0]).node && !At(0, holders[0]).sources.empty() &&
        At(0, holders[0]).sources.back().slot >= 0)
      return;
    for (const Vertex::Kind kind : {Vertex::kInput, Vertex::kOutput}) {
      absl::flat_hash_map<const Vertex*, int> slots;
      const Lists ends = Both([&](int side) {
        std::vector<int> found;
        for (const Outline::Edge& edge : At(side, holders[side]).sources) {
          if (edge.slot >= 0 || At(side, edge.vertex).kind != kind) continue;
          found.push_back(edge.vertex);
          slots[&At(side, edge.vertex)] = edge.slot;
        }
        return found;
      });
      if (ends[0].size() != ends[1].size())
        PairUnique(ends, [](const Vertex& v) { return v.name; });
      PairUnique(ends, [&](const Vertex& v) { return slots.at(&v); });
    }
  }

  // Those that hang on the pair in the same way.
  void PairNeighbours(std::array<int, 2> pair, Edges edges, Trait trait) {
    absl::flat_hash_map<const Vertex*, std::pair<int, int>> ways;
    const Lists lists = Both([&](int side) {
      std::vector<int> found;
      for (const auto& [vertex, output, slot, quantization] : At(side, pair[side]).*edges) {
        if (!IsFree(side, vertex) || At(side, vertex).kind != Vertex::kNode) continue;
        found.push_back(vertex);
        ways.try_emplace(&At(side, vertex), output, slot);
      }
      return found;
    });
    for (const Trait by : {kWhole, kAbove, trait})
      PairUnique(lists, [&](const Vertex& v) { return std::pair(v.*by, ways.at(&v)); });
  }

  std::vector<int> FreeAround(int side, int start, Edges edges) const {
    std::vector<int> found = {start};
    for (size_t i = 0; i < found.size(); ++i) {
      for (const Outline::Edge& edge :
           At(side, found[i]).*edges | std::views::take(kMaxEdgesSearched)) {
        const bool is_free = IsFree(side, edge.vertex) && At(side, edge.vertex).node;
        if (is_free && found.size() <= kReach && std::ranges::count(found, edge.vertex) == 0)
          found.push_back(edge.vertex);
      }
    }
    found.erase(found.begin());
    return found;
  }

  // One pair at a time, since the stronger passes may settle the rest from there.
  void PairNearest(std::array<int, 2> pair, Edges edges, Trait trait) {
    const Lists near = Both([&](int side) { return FreeAround(side, pair[side], edges); });
    for (size_t sum = 0; sum + 1 < near[0].size() + near[1].size(); ++sum) {
      for (size_t i = 0; i <= sum && i < near[0].size(); ++i) {
        if (sum - i >= near[1].size()) continue;
        const int a = near[0][i];
        const int b = near[1][sum - i];
        if (!IsFree(0, a) || !IsFree(1, b) || At(0, a).*trait != At(1, b).*trait) continue;
        Pair(a, b);
        Spread(1);
      }
    }
  }

  std::array<Side, 2> sides_;
  std::vector<int> paired_;  // Of the first side, in the order found.
  std::array<size_t, kPasses> cursors_ = {};
};

}  // namespace

Pairing::Pairing(const Outline& before, const Outline& after) {
  const Pairer pairer(before, after, *this);
}

}  // namespace graft
