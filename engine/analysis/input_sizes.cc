#include "engine/analysis/input_sizes.h"

#include <algorithm>

#include "engine/ir/regions.h"

namespace graft {
namespace {

// Each solution is put into all the open sizes, so with very many of them nothing is learned.
constexpr size_t kMaxOpenForLearning = 2048;

absl::Status Contradiction() { return Invalid("no size meets it, with the facts before it"); }

// The number c, if `gap` is c * symbol plus terms without that symbol.
std::optional<int64_t> Coefficient(const Dim& gap, const Dim& symbol, Dim& rest) {
  rest = gap.Substituted([&](const Dim& other) { return other == symbol ? Dim(0) : other; });
  const Dim factor = ExactDiv(gap - rest, symbol);
  return factor.is_number() && !factor.Is(0) ? std::optional(factor.number()) : std::nullopt;
}

// The size among `open` that has the name of `dim`. It is unknown unless there is exactly one.
Dim OnlySizeNamedLike(const Dim& dim, std::span<const InputSizes::Open> open) {
  Dim found;
  for (const InputSizes::Open& each : open) {
    const std::string* name = each.size.symbol();
    if (name == nullptr || dim != Dim::Symbol(*name)) continue;
    if (!found.is_unknown() && found != each.size) return {};
    found = each.size;
  }
  return found;
}

}  // namespace

InputSizes::InputSizes(const Graph& graph, bool names_hold)
    : graph_(graph), names_hold_(names_hold) {
  absl::flat_hash_map<std::string, uint32_t> counts;
  for (const ValueId input : graph.region(Graph::kMain).inputs) {
    inputs_[input] = {graph.value(input).declared_type, open_.size()};
    const Type& type = graph.declared_type(input);
    for (int axis = 0; type.has_rank() && axis < type.rank(); ++axis) {
      const Dim& dim = (*type.shape)[axis];
      if (dim.is_number()) continue;
      Dim symbol = Dim::Unnamed(Cat(graph.name(input), '[', axis, ']'), input.index);
      size_t same = open_.size();
      if (const std::string* name = dim.symbol()) {
        symbol = Dim::Namesake(*name, ++counts[*name]);
        const size_t first = first_named_.try_emplace(*name, open_.size()).first->second;
        if (names_hold) same = first;
      }
      open_.push_back({input, axis, symbol, symbol});
      open_.back().size = open_[same].size;
    }
  }
}

Dims InputSizes::ShapeOf(ValueId value) const {
  Dims shape = *graph_.declared_type(value).shape;
  const auto input = inputs_.find(value);
  if (input != inputs_.end()) {
    std::span<const Open> own = std::span(open_).subspan(input->second.second);
    own = {own.begin(), std::ranges::find_if(own, [&](const Open& o) { return o.input != value; })};
    if (input->second.first == graph_.value(value).declared_type) {
      for (const Open& open : own) shape[open.axis] = open.size;
    } else {  // A pass has given the input another layout.
      for (Dim& dim : shape) dim = dim.is_number() ? dim : OnlySizeNamedLike(dim, own);
    }
    return shape;
  }
  // The names in a function have nothing to do with those of the model's inputs.
  const RegionId top = TopOf(graph_, graph_.value(value).region);
  for (Dim& dim : shape) {
    if (dim.is_number()) continue;
    const std::string* name = names_hold_ ? dim.symbol() : nullptr;
    if (name == nullptr) {
      dim = Dim();
    } else if (const auto first = first_named_.find(*name);
               top == Graph::kMain && first != first_named_.end()) {
      dim = open_[first->second].size;
    }
  }
  return shape;
}

Dim InputSizes::Current(const Dim& polynomial) const {
  return polynomial.Substituted([this](const Dim& symbol) {
    const auto found = std::ranges::find(open_, symbol, &Open::symbol);
    return found != open_.end() ? found->size : Dim();
  });
}

Dim InputSizes::NewSlack(std::string_view text) {
  return Dim::Unnamed(Cat('(', text, ')'), slack_count_++);
}

absl::Status InputSizes::Assume(const SizeFact& fact) {
  const Dim left = Current(fact.left);
  const Dim right = Current(fact.right);
  if ((left - right).is_unknown()) return Unsupported("its polynomials are too long");
  switch (fact.relation) {
    case SizeFact::kEqual:
      return MakeZero(left - right);
    case SizeFact::kAtLeast:
      return MakeNonNegative(left - right);
    case SizeFact::kMultipleOf:
      break;
  }
  if (!ExactDiv(left, right).is_unknown()) return absl::OkStatus();
  if (left.is_number()) return Contradiction();
  const Dim quotient = NewSlack(Cat(left.ToString(), '/', right.ToString()));
  return MakeZero(left - right * quotient, quotient);
}

bool InputSizes::Learn(std::span<const std::pair<Dim, Dim>> pairs) {
  if (open_.size() > kMaxOpenForLearning) return false;
  const std::vector<Open> before = open_;
  const auto current = [&](const Dim& symbol) {
    const auto found = std::ranges::find(before, symbol, &Open::size);
    return found != before.end() ? open_[found - before.begin()].size : Dim();
  };
  bool learned = false;
  for (const auto& [a, b] : pairs) {
    const auto solution = Solve((a - b).Substituted(current), Solution::kNonNegative, Dim());
    if (!solution) continue;
    // A model that cannot run within the assumed bounds has no results to keep.
    Replace(solution->first, solution->second).IgnoreError();
    learned = true;
  }
  return learned;
}

absl::Status InputSizes::MakeNonNegative(const Dim& gap) {
  if (gap.bounds().least >= 0) return absl::OkStatus();
  if (gap.bounds().most < 0) return Contradiction();
  const Dims symbols = gap.Symbols();
  Dim rest;
  if (const auto times = symbols.size() == 1 ? Coefficient(gap, symbols[0], rest) : std::nullopt) {
    const Dim limit = FloorDiv(rest, Dim(*times) * (*times > 0 ? 1 : -1));
    if (!limit.is_number()) return Unsupported("its numbers are too large");
    const Dim bounded = symbols[0].Within(*times > 0 ? Dim::Bounds{.least = -limit.number()}
                                                     : Dim::Bounds{.most = limit.number()});
    return Replace(symbols[0], bounded);
  }
  const Dim slack = NewSlack(gap.ToString());
  return MakeZero(gap - slack, slack);
}

absl::Status InputSizes::MakeZero(const Dim& gap, const Dim& spared) {
  if (gap.Is(0)) return absl::OkStatus();
  if (ProvablyUnequal(gap, 0)) return Contradiction();
  for (const Solution wanted : {Solution::kNonNegative, Solution::kAny}) {
    if (const auto solution = Solve(gap, wanted, spared))
      return Replace(solution->first, solution->second);
  }
  return Unsupported("graft cannot solve it for any one size");
}

std::optional<std::pair<Dim, Dim>> InputSizes::Solve(const Dim& gap, Solution wanted,
                                                     const Dim& spared) const {
  // The size of the later input gives way, so that messages keep the first names.
  Dims symbols = gap.Symbols();
  std::ranges::stable_sort(symbols, std::greater(), [this](const Dim& symbol) {
    return std::ranges::find(open_, symbol, &Open::size) - open_.begin();
  });
  for (const Dim& symbol : symbols) {
    Dim rest;
    const std::optional<int64_t> times = Coefficient(gap, symbol, rest);
    if (!times || symbol == spared) continue;
    const Dim value = ExactDiv(rest * -1, *times);
    if (!value.is_unknown() && (wanted == Solution::kAny || value.bounds().least >= 0))
      return std::pair(symbol, value);
  }
  return std::nullopt;
}

absl::Status InputSizes::Replace(const Dim& symbol, const Dim& value) {
  const auto put_in = [&](const Dim& other) { return other == symbol ? value : other; };
  for (Open& open : open_) open.size = open.size.Substituted(put_in);
  // The value inherits the symbol's bounds. The first may replace symbols that the second has, so
  // the value is kept among the open sizes meanwhile.
  const Dim::Bounds bounds = symbol.bounds();
  open_.push_back({.size = value});
  absl::Status status = bounds.least > 0 ? MakeNonNegative(value - bounds.least) : absl::OkStatus();
  const Dim current = open_.back().size;
  open_.pop_back();
  if (bounds.most < INT64_MAX) status.Update(MakeNonNegative(Dim(bounds.most) - current));
  return status;
}

}  // namespace graft
