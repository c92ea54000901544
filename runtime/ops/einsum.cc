// Einsum.
#include <algorithm>
#include <map>
#include <utility>

#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

// A letter, or a negative number for an axis under the ellipsis, counted from its end.
using Labels = std::vector<int>;

struct Equation {
  std::vector<Labels> inputs;
  Labels output;
  std::map<int, Dim> sizes;
};

constexpr std::string_view kEllipsis = "...";

// The labels of a term, in which an ellipsis stands for `hidden` axes.
absl::StatusOr<Labels> ParseTerm(std::string_view term, int hidden) {
  Labels labels;
  const size_t dots = term.find(kEllipsis);
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == dots) {
      for (int axis = -hidden; axis < 0; ++axis) labels.push_back(axis);
      i += kEllipsis.size() - 1;
    } else if ((term[i] | ' ') >= 'a' && (term[i] | ' ') <= 'z') {
      labels.push_back(term[i]);
    } else {
      return Invalid('"', term, "\" is not a term of an equation");
    }
  }
  return labels;
}

absl::Status AddInput(std::string_view term, const Dims& dims, Equation& equation) {
  const int hidden = static_cast<int>(dims.size() + kEllipsis.size() - term.size());
  GRAFT_ASSIGN(const Labels labels, ParseTerm(term, hidden));
  if (labels.size() != dims.size()) return Invalid('"', term, "\" does not fit rank ", dims.size());
  for (size_t i = 0; i < dims.size(); ++i) {
    const size_t first = std::ranges::find(labels, labels[i]) - labels.begin();
    GRAFT_TRY(Merge(dims[first], dims[i]).status());
    Dim& size = equation.sizes.try_emplace(labels[i], 1).first->second;
    GRAFT_ASSIGN(const Dims both, Broadcast({size}, {dims[i]}));
    size = both[0];
  }
  equation.inputs.push_back(labels);
  return absl::OkStatus();
}

// Without an arrow, the output has the ellipsis and then the letters that occur once, in order.
Labels ImplicitOutput(const Equation& equation, std::string_view text) {
  Labels output;
  for (const auto& [label, size] : equation.sizes) {
    if (label < 0 || std::ranges::count(text, label) == 1) output.push_back(label);
  }
  return output;
}

absl::StatusOr<Labels> ExplicitOutput(const Equation& equation, std::string_view term) {
  const int hidden = equation.sizes.empty() ? 0 : std::max(0, -equation.sizes.begin()->first);
  GRAFT_ASSIGN(Labels output, ParseTerm(term, hidden));
  for (const int label : output) {
    if (!equation.sizes.contains(label) || std::ranges::count(output, label) > 1) {
      return Invalid("the output \"", term, "\" has a letter twice, or one that no input has");
    }
  }
  return output;
}

// Requires the ranks of all operands.
absl::StatusOr<Equation> Parse(const OpView& op) {
  std::string text = TextArg(op, "equation");
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  std::string_view rest = std::string_view(text).substr(0, arrow);
  if (std::ranges::count(rest, ',') + 1 != op.num_operands()) {
    return Invalid('"', text, "\" does not have ", Plural(op.num_operands(), "input"));
  }
  Equation equation;
  for (int i = 0; i < op.num_operands(); ++i) {
    const std::string_view term = rest.substr(0, rest.find(','));
    GRAFT_TRY(AddInput(term, *DimsOf(op, i), equation));
    rest.remove_prefix(std::min(rest.size(), term.size() + 1));
  }
  GRAFT_ASSIGN(equation.output,
               arrow == std::string::npos
                   ? ImplicitOutput(equation, text)
                   : ExplicitOutput(equation, std::string_view(text).substr(arrow + 2)));
  return equation;
}

absl::Status InferEinsum(const OpView& op, Type& out) {
  for (int i = 0; i < op.num_operands(); ++i) {
    if (DimsOf(op, i) == nullptr) return absl::OkStatus();
  }
  GRAFT_ASSIGN(const Equation equation, Parse(op));
  out.shape.emplace();
  for (const int label : equation.output) out.shape->push_back(equation.sizes.at(label));
  return absl::OkStatus();
}

struct Factor {
  Labels labels;
  Shape shape;
  Reals values;

  // A label that occurs twice walks the diagonal.
  Shape StridesAlong(const Labels& all) const {
    const Shape own = BroadcastStrides(shape, shape);
    Shape strides(all.size());
    for (size_t i = 0; i < labels.size(); ++i) {
      strides[std::ranges::find(all, labels[i]) - all.begin()] += own[i];
    }
    return strides;
  }
};

Shape SizesOf(const Equation& equation, const Labels& labels) {
  Shape shape;
  for (const int label : labels) shape.push_back(equation.sizes.at(label).number());
  return shape;
}

// The product of two factors, summed over the labels that are not `kept`.
absl::StatusOr<Factor> Contract(const OpView& op, const Equation& equation, const Factor& a,
                                const Factor& b, const Labels& kept) {
  Labels all = kept;
  for (const Labels* labels : {&a.labels, &b.labels}) {
    for (const int label : *labels) {
      if (std::ranges::count(all, label) == 0) all.push_back(label);
    }
  }
  const Shape space = SizesOf(equation, all);
  GRAFT_TRY(SpendSteps(op, space));
  const int64_t terms = Volume(std::span(space).subspan(kept.size()));
  GRAFT_TRY(CheckExactProducts(op.type(0).dtype, a.values, b.values, terms));
  Factor product = {kept, SizesOf(equation, kept)};
  GRAFT_ASSIGN(product.values, Scratch(op, product.shape));
  ForEachStrided(space, a.StridesAlong(all), b.StridesAlong(all),
                 [&](int64_t k, int64_t i, int64_t j) {
                   product.values[k / terms] += a.values[i] * b.values[j];
                 });
  return product;
}

// The labels of the inputs up to `last` that the output or a later input has.
Labels StillNeeded(const Equation& equation, size_t last) {
  if (last + 1 == equation.inputs.size()) return equation.output;
  Labels needed;
  for (const auto& entry : equation.sizes) {
    const auto has = [&](const Labels& labels) {
      return std::ranges::count(labels, entry.first) > 0;
    };
    const auto later = equation.inputs.begin() + last + 1;
    if (std::any_of(equation.inputs.begin(), later, has) &&
        (has(equation.output) || std::any_of(later, equation.inputs.end(), has))) {
      needed.push_back(entry.first);
    }
  }
  return needed;
}

absl::StatusOr<Tensor> Einsum(const OpView& op, const Result& result) {
  GRAFT_ASSIGN(const Equation equation, Parse(op));
  Factor total = {.values = {1}};
  for (int i = 0; i < op.num_operands(); ++i) {
    GRAFT_TRY(CheckFinite(In(op, i)));
    Factor next = {equation.inputs[i], In(op, i).shape()};
    GRAFT_ASSIGN(next.values, Widen(op, In(op, i)));
    GRAFT_ASSIGN(total, Contract(op, equation, total, next, StillNeeded(equation, i)));
  }
  return Narrow(total.values, result);
}

}  // namespace

void DefineEinsum(Registry& registry) { Define(registry, "Einsum", InferEinsum, Einsum); }

}  // namespace graft::ops
