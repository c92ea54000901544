#include "tools/compare/input_sizes.h"

#include <set>

#include "engine/analysis/input_sizes.h"
#include "tools/compare/size_search.h"

namespace graft {
namespace {

using Move = SizeSearch::Move;

constexpr int kFirstTrialWithOnes = 2;
// Where the first dimension, often a batch, is 1, the others can afford to be larger.
constexpr int64_t kLeastLargerSize = 7;
// A network's strides leave one pixel of a smaller image, in which no mistake of layout shows.
constexpr int64_t kLeastImageSide = 40;
// With more dimensions than this some share a size, so that the tensors stay small.
constexpr size_t kMaxDistinctSizes = 12;
// A network may take only multiples of its strides.
constexpr int64_t kSteps[] = {1, 2, 3, 4, 8, 16, 32, 64, 96};
constexpr size_t kMaxSums = 30;

std::string SizeNameAt(const Graph& graph, ValueId input, int axis) {
  return SizeName((*graph.declared_type(input).shape)[axis], axis);
}

// Returns the symbols that are not fixed, in the order in which the inputs have them.
std::vector<std::string> FreeNames(const Graph& graph, RegionId entry, const Sizes& fixed) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  ForEachOpenAxis(graph, entry, [&](ValueId input, int axis) {
    const std::string name = SizeNameAt(graph, input, axis);
    if (!fixed.contains(name) && seen.insert(name).second) names.push_back(name);
  });
  return names;
}

// Chooses the sizes of one trial.
class SizeChooser {
 public:
  SizeChooser(Graph& graph, const SizeRequest& request, std::vector<std::string> names)
      : graph_(graph),
        request_(request),
        names_(std::move(names)),
        search_(graph, request.entry),
        wished_(Wished()) {}

  std::vector<Sizes> Choose() {
    std::optional<Sizes> fitting = search_.Repair(wished_, RepairMoves());
    for (const Sizes& known : request_.known) {
      if (const Sizes again = Adopted(known); !fitting && search_.Fits(again)) fitting = again;
    }
    search_.RenewBudget();
    const Sizes best = fitting ? Varied(*fitting) : wished_;
    std::vector<Sizes> all;
    const auto add = [&all](const Sizes& sizes) {
      if (std::ranges::count(all, sizes) == 0) all.push_back(sizes);
    };
    if (fitting && request_.trial < kFirstTrialWithOnes) add(WithAxesApart(best));
    add(best);
    for (const Sizes& guess : Guesses(best)) add(guess);
    for (const Sizes& known : request_.known) add(Adopted(known));
    return all;
  }

 private:
  bool IsKnown(const std::string& name, int64_t size) const {
    return std::ranges::any_of(request_.known, [&](const Sizes& known) {
      return known.contains(name) && known.at(name) == size;
    });
  }

  // Returns the sizes that this trial would have if the model ran with any.
  Sizes Wished() const {
    const int trial = request_.trial;
    Sizes sizes = request_.fixed;
    const Move sides = trial == 1 && search_.HasWindows() ? InnerNames() : Move();
    std::set<int64_t> taken;
    for (size_t i = 0; i < names_.size(); ++i) {
      // Of two dimensions, each is to be the larger once.
      const size_t place = trial == 1 ? names_.size() - 1 - i : i;
      int64_t& size = sizes[names_[place]] = 1;
      if (trial >= kFirstTrialWithOnes && place % 2 == trial % 2) continue;
      size = trial == kFirstTrialWithOnes ? kLeastLargerSize : 2;
      if (std::ranges::count(sides, names_[place]) > 0) size = kLeastImageSide;
      if (taken.size() == kMaxDistinctSizes) taken.clear();
      while (IsKnown(names_[place], size) || !taken.insert(size).second) ++size;
    }
    return sizes;
  }

  // Returns the wished sizes, with those of `other` where it has any that are not fixed.
  Sizes Adopted(const Sizes& other) const {
    Sizes sizes = wished_;
    for (const std::string& name : names_) {
      if (other.contains(name)) sizes[name] = other.at(name);
    }
    return sizes;
  }

  // Returns those that are no input's first dimension, such as an image's height and width.
  Move InnerNames() const {
    Move inner = names_;
    ForEachOpenAxis(graph_, request_.entry, [&](ValueId input, int axis) {
      if (axis == 0) std::erase(inner, SizeNameAt(graph_, input, axis));
    });
    return inner;
  }

  std::vector<Move> RepairMoves() const {
    std::vector<Move> moves;
    moves.reserve(names_.size() + 1);
    for (const std::string& name : names_) moves.push_back({name});
    if (Move inner = InnerNames(); inner.size() > 1) moves.push_back(std::move(inner));
    return moves;
  }

  // Measures how little the sizes add to the other trials. A size that has been tried counts most.
  int Dullness(const Sizes& sizes) const {
    int dullness = 0;
    std::set<int64_t> seen;
    for (const std::string& name : names_) {
      const int64_t size = sizes.at(name);
      if (IsKnown(name, size)) dullness += 2;
      if ((wished_.at(name) == 1) != (size == 1)) ++dullness;
      if (size > 1 && !seen.insert(size).second) ++dullness;
    }
    return dullness;
  }

  // A repair tends to end at the same sizes in each trial, and at one size for several dimensions.
  // This moves away from those, as far as the sizes go on fitting.
  Sizes Varied(Sizes sizes) {
    if (sizes == wished_) return sizes;
    std::map<int64_t, Move> alike;
    for (const std::string& name : names_) alike[sizes[name]].push_back(name);
    for (const auto& [size, names] : alike) {
      if (names.size() > 1) Vary(names, sizes);
    }
    for (const std::string& name : names_) Vary({name}, sizes);
    return sizes;
  }

  void Vary(const Move& move, Sizes& sizes) {
    const int64_t now = sizes[move[0]];
    if (now >= kMaxSummedSize) return;
    std::set<int64_t> candidates = {1, 2 * now};
    for (const int64_t step : kSteps) candidates.insert(now + step);
    for (const int64_t size : candidates) {
      Sizes moved = sizes;
      for (const std::string& name : move) moved[name] = size;
      if (search_.exhausted() || Dullness(moved) >= Dullness(sizes) || !search_.Fits(moved))
        continue;
      sizes = std::move(moved);
      return;
    }
  }

  // Dimensions without a name have so far had one size for each axis, which most models need. This
  // gives its own to each that can have one.
  Sizes WithAxesApart(Sizes sizes) {
    std::map<std::string, int64_t> counts;
    ForEachOpenAxis(graph_, request_.entry, [&](ValueId input, int axis) {
      const std::string shared = SizeNameAt(graph_, input, axis);
      const std::string own = AxisName(graph_, input, axis);
      if (own == shared || sizes.contains(own) || request_.fixed.contains(shared)) return;
      const int64_t place = counts[shared]++ % std::ssize(kSteps);
      if (place == 0 || search_.exhausted()) return;
      sizes[own] = sizes[shared] + place;
      if (!search_.Fits(sizes)) sizes.erase(own);
    });
    return sizes;
  }

  // Returns `sizes` with one as the sum of two others, with all alike, with one as 1, and with all
  // as 1.
  std::vector<Sizes> Guesses(const Sizes& sizes) const {
    std::vector<Sizes> guesses;
    const auto add = [&](const Move& move, int64_t size) {
      Sizes& guess = guesses.emplace_back(sizes);
      for (const std::string& name : move) guess[name] = size;
    };
    for (const std::string& name : names_) {
      for (auto a = sizes.begin(); a != sizes.end(); ++a) {
        for (auto b = std::next(a); b != sizes.end() && guesses.size() < kMaxSums; ++b) {
          if (a->first != name && b->first != name &&
              std::max(a->second, b->second) < kMaxSummedSize)
            add({name}, a->second + b->second);
        }
      }
    }
    add(names_, 2 + request_.trial);
    for (size_t i = 0; i < std::min(names_.size(), kMaxDistinctSizes); ++i) add({names_[i]}, 1);
    add(names_, 1);
    return guesses;
  }

  Graph& graph_;
  const SizeRequest& request_;
  std::vector<std::string> names_;
  SizeSearch search_;
  Sizes wished_;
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

std::string AxisName(const Graph& graph, ValueId input, int axis) {
  const std::string name = SizeNameAt(graph, input, axis);
  return name == Cat('?', axis) ? Cat(graph.name(input), '[', axis, ']') : name;
}

void ForEachOpenAxis(const Graph& graph, RegionId entry,
                     absl::FunctionRef<void(ValueId input, int axis)> visit) {
  for (const ValueId input : graph.region(entry).inputs) {
    const Type& type = graph.declared_type(input);
    for (int axis = 0; type.has_rank() && axis < type.rank(); ++axis) {
      if (!(*type.shape)[axis].is_number()) visit(input, axis);
    }
  }
}

void WithSizes(Graph& graph, RegionId entry, const Sizes& sizes,
               absl::FunctionRef<void(Facts&)> look) {
  std::map<ValueId, Type> types;
  ForEachOpenAxis(graph, entry, [&](ValueId input, int axis) {
    auto size = sizes.find(AxisName(graph, input, axis));
    if (size == sizes.end()) size = sizes.find(SizeNameAt(graph, input, axis));
    Type& type = types.try_emplace(input, graph.declared_type(input)).first->second;
    if (size != sizes.end()) (*type.shape)[axis] = Dim(size->second);
  });
  const Transaction for_a_moment(graph);
  for (const auto& [input, type] : types) graph.SetDeclaredType(input, graph.Intern(type));
  Facts facts(graph);
  look(facts);
}

int TrialsNeeded(const Graph& graph, RegionId entry, const Sizes& fixed) {
  return kFirstTrialWithOnes + (FreeNames(graph, entry, fixed).size() > 1 ? 2 : 1);
}

std::vector<Sizes> TrialSizes(Graph& graph, const SizeRequest& request) {
  std::vector<std::string> names = FreeNames(graph, request.entry, request.fixed);
  if (names.empty()) return {request.fixed};
  return SizeChooser(graph, request, std::move(names)).Choose();
}

Sizes KeptToFacts(const Graph& graph, Sizes sizes, const Sizes& fixed,
                  std::span<const SizeFact> facts) {
  const auto size_in = [&graph](const Sizes& all, const InputSizes::Open& open) -> Dim {
    auto found = all.find(AxisName(graph, open.input, open.axis));
    if (found == all.end()) found = all.find(SizeNameAt(graph, open.input, open.axis));
    return found != all.end() ? Dim(found->second) : Dim();
  };
  InputSizes solved(graph, /*names_hold=*/true);
  std::vector<SizeFact> all(facts.begin(), facts.end());
  for (const InputSizes::Open& open : solved.open()) {
    if (const Dim size = size_in(fixed, open); size.is_number())
      all.push_back({open.symbol, SizeFact::kEqual, size});
  }
  if (!std::ranges::all_of(all, [&](const SizeFact& fact) { return solved.Assume(fact).ok(); }))
    return sizes;

  // Each symbol that is left takes the size of its own dimension, or else of the first that has it,
  // moved into its bounds.
  const auto value_of = [&](const Dim& symbol) -> Dim {
    auto open = std::ranges::find(solved.open(), symbol, &InputSizes::Open::size);
    if (open == solved.open().end()) {
      open = std::ranges::find_if(solved.open(), [&](const InputSizes::Open& each) {
        return std::ranges::count(each.size.Symbols(), symbol) > 0;
      });
    }
    const auto [least, most] = symbol.bounds();
    const Dim wished = size_in(sizes, *open);
    return Min(Less(wished, least).value_or(false) ? wished - 1 + least : wished, most);
  };
  Sizes kept = sizes;
  for (const InputSizes::Open& open : solved.open()) {
    const Dim size = open.size.Substituted(value_of);
    if (!size.is_number() || size.number() < 0) return sizes;
    kept[AxisName(graph, open.input, open.axis)] = size.number();
  }
  return kept;
}

}  // namespace graft
