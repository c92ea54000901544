// The language's built-in functions on unknowns. Each is first called on witnesses, which tells the
// kind, type and shape of its result, or that there is none.
#include <cmath>

#include "engine/ir/equality.h"
#include "engine/program/registry.h"
#include "runtime/builtins/elementwise.h"
#include "tools/prove/symbolic/expressions.h"
#include "tools/prove/symbolic/operators.h"

namespace graft::prove {
namespace {

using Kind = Datum::Kind;
using Row = std::span<const Element>;

// An unknown stands for an infinity where it lies beyond its type's largest number. Returns whether
// none of those does whose magnitude, or largest magnitude, is `term`.
Term AreFinite(Terms& terms, Term term) {
  if (terms[term].may_be_infinite) return terms.Less(term, terms.Constant(HUGE_VALL));
  Terms::Arguments each;
  for (const Term part : terms[term].arguments) {
    if (terms[term].kind == Terms::Kind::kMax && terms[part].kind == Terms::Kind::kUnknown &&
        IsFloat(terms[part].dtype))
      each.push_back(
          terms.Not(terms.Less(terms.Constant(LargestFinite(terms[part].dtype)), terms.Abs(part))));
  }
  return terms.And(each);
}

// Returns the element type of a result that is like `witness`.
DType TypeOf(const Datum& witness) {
  if (witness.Is(Kind::kTensor)) return witness.natural_dtype();
  return witness.Is(Kind::kBool)  ? DType::kBool
         : witness.Is(Kind::kInt) ? DType::kI64
                                  : DType::kF64;
}

}  // namespace

Datum Expressions::Call(const HookExpr& call, std::vector<Datum> args) {
  const std::string& name = call.name;
  // What surrounds a match is not part of a case.
  if (call.function->is_extern ||
      IsAmong(name, {"users", "name", "is_named", "owned_bytes", "range", "wrap"}))
    return CannotForesee(Cat("its replacement depends on `", name, '`'));
  if (name == "provably") {
    if (Find(args[0]) == nullptr) return Datum::Bool(args[0].is_true());
    const ArrayRef array = Find(args[0])->array;
    const Term holds = array && array->is_number ? AsTruth(array->elements[0]).value : Terms::kTrue;
    return OfTruth(terms_.And(holds, path_.Fresh(DType::kBool)));
  }
  // A limit on the size only decides whether there is a result.
  if (name == "fold") args.resize(1);
  const bool keeps_items = (IsAmong(name, {"++", "flatten", "len", "permute", "[]", "[:]"}) &&
                            args[0].Is(Kind::kList)) ||
                           (name == "[]" && args[0].Is(Kind::kNode));
  for (size_t i = keeps_items ? 1 : 0; i < args.size(); ++i) {
    if (const std::string* reason = Unforeseeable(args[i])) return CannotForesee(*reason);
  }
  if (std::optional<Datum> answer = CallAtAnySize(call, args)) return *std::move(answer);
  curiosity_.about_sizes |= IsAmong(name, {"shape", "size", "rank", "elements"});
  if (IsAmong(name, {"shape", "rank", "size", "dtype", "is_quantized", "scale", "zero_point",
                     "quantized_axis", "operands", "producer", "stays_unfolded"})) {
    args[0] = Witness(args[0]);
    return ByEngine(call, args);
  }
  if (!keeps_items) std::ranges::for_each(args, [this](const Datum& arg) { NoteIfInput(arg); });
  if (name == "fold" && args[0].Is(Kind::kNode)) {
    const std::vector<ValueId> operands = scene_.graph().Operands(args[0].node());
    for (const ValueId operand : operands) NoteIfInput(Datum::Of(operand));
    const auto is_constant = [this](ValueId v) { return !v || scene_.graph().constant(v); };
    return std::ranges::all_of(operands, is_constant) ? Fold(args[0].node()) : ByEngine(call, args);
  }
  // Inference follows the elements of small integer tensors, and so perhaps those of a witness.
  if (name == "elements" && !HasUnknowns(args[0]) && ValueIn(scene_.graph(), args[0])) {
    Datum inferred = ByEngine(call, args);
    if (inferred.is_unknown()) return inferred;
    const absl::StatusOr<ArrayRef> array = ArrayIn(args[0]);
    if (!array.ok()) return CannotForesee(std::string(array.status().message()));
    return (*array)->IsConstant() ? inferred
                                  : Rows({(*array)->dtype, {(*array)->size()}, (*array)->elements});
  }
  if (name == "++" || name == "permute") {
    args[0] = Items(args[0]);
    if (name == "++") args[1] = Items(args[1]);
    if (name == "++" || !HasUnknowns(args[1])) return ByEngine(call, args);
  }
  const auto has_unknowns = [this](const Datum& arg) { return HasUnknowns(arg); };
  if (std::any_of(args.begin() + (keeps_items ? 1 : 0), args.end(), has_unknowns))
    return CallOnUnknowns(call, args);
  if (MeetsBlurredLiteral(call, args)) return CannotForesee("it computes with a size out of reach");
  return ByEngine(call, args);
}

bool Expressions::MeetsBlurredLiteral(const HookExpr& call, std::span<const Datum> args) {
  if ((!call.function->elementwise && call.name != "in") || args.size() != 2) return false;
  bool is_blurred = false;
  for (const int side : {0, 1}) {
    const auto* query = call.args[side]->As<CallExpr>();
    const bool is_about_graph =
        args[side].Is(Kind::kInt) || args[side].Is(Kind::kDim) || args[side].ToInts();
    if (!is_about_graph || call.args[side]->literal() || (query && query->name == "opset"))
      continue;
    const Datum& other = args[1 - side];
    for (const Datum& item :
         other.Is(Kind::kList) ? std::span(other.list()) : std::span(&other, 1)) {
      if (!item.is_number() || !(std::abs(item.as_double()) < INT32_MAX)) continue;
      const auto size = static_cast<int64_t>(std::abs(item.as_double()));
      curiosity_.compared.insert(size);
      is_blurred |= stance_.blurred.contains(size);
    }
  }
  return is_blurred;
}

Datum Expressions::CallOnUnknowns(const HookExpr& call, std::span<const Datum> args) {
  const std::string& name = call.name;
  if (name == "all" || name == "any") return Quantify(name == "any", args[0]);
  if (name == "in" && ValueIn(scene_.graph(), args[0]) && args[1].Is(Kind::kList)) {
    Datum::List answers;
    for (const Datum& item : args[1].list()) {
      answers.push_back(ValueIn(scene_.graph(), item) ? Same(args[0], item)
                                                      : CannotForesee("it looks for a value"));
    }
    return Quantify(true, Datum::Of(std::move(answers)));
  }
  const bool is_elementwise =
      IsComparison(name) ||
      IsAmong(name, {"+", "-", "*", "/", "%", "unary -", "abs", "floor", "ceil", "sqrt"}) ||
      (args.size() == 2 && IsAmong(name, {"min", "max"}));
  const bool moves =
      IsAmong(name, {"reshape", "transpose", "broadcast_to", "concat", "per_channel", "[]", "[:]"});
  const auto has_unknowns = [this](const Datum& arg) { return HasUnknowns(arg); };
  const bool is_known = is_elementwise || name == "in" ||
                        ((moves || IsAmong(name, {"is_const", "len", "sum", "product", "min", "max",
                                                  "magnitude", "cast", "elements", "decoded"})) &&
                         std::none_of(args.begin() + 1, args.end(), has_unknowns));
  if (!is_known) return CannotForesee(Cat("it calls `", name, "` on a constant"));

  Datum::List witnesses;
  for (const Datum& arg : args) witnesses.push_back(Witness(arg));
  Datum witness = ByEngine(call, witnesses);
  if (witness.is_unknown() || witness.is_none() || name == "is_const" || name == "len")
    return witness;
  if (is_elementwise) return Elementwise(call, args);
  if (moves) return Rearrange(call, args, witness);
  if (name == "decoded") return args[0];
  if (name == "in") {
    const Datum items = Items(args[1]);
    if (!items.Is(Kind::kList)) return CannotForesee("it looks into a constant");
    Datum::List answers;
    for (const Datum& item : items.list())
      answers.push_back(Compare("==", {{args[0], item}}, witness));
    return Quantify(true, Datum::Of(std::move(answers)));
  }
  if (name != "cast" && name != "elements") return Reduce(name, args[0], witness);
  const absl::StatusOr<ArrayRef> given = ArrayIn(args[0]);
  if (!given.ok()) return CannotForesee(std::string(given.status().message()));
  Array array = {(*given)->dtype, {(*given)->size()}, (*given)->elements};
  if (name == "elements") return Rows(array);
  // What a rule computes is held in 64 bits, whatever its type is to be.
  const bool is_computed = Find(args[0]) != nullptr && array.dtype != DType::kBool;
  const DType from = !is_computed ? array.dtype : IsFloat(array.dtype) ? array.dtype : DType::kI64;
  array.dtype = TypeOf(witness);
  array.shape = (*given)->shape;
  for (Element& element : array.elements) element = Converted(element, from, array.dtype);
  return Of(Share(std::move(array)));
}

Datum Expressions::Elementwise(const HookExpr& call, std::span<const Datum> args) {
  const std::string& name = call.name;
  const auto is_tensor = [this](const Datum& d) { return IsTensor(d); };
  const int depth = std::max(DepthOf(args[0]), DepthOf(args.back()));
  const bool is_equality = name == "==" || name == "!=";
  if (is_equality && (args[0].is_none() || args[1].is_none())) return Datum::Bool(name == "!=");
  if (depth > 0 && std::ranges::none_of(args, is_tensor)) {
    const bool as_wholes = is_equality && args[0].Is(Kind::kList) && args[1].Is(Kind::kList);
    const auto items = [&](const Datum& d) {
      return as_wholes || DepthOf(d) == depth ? std::span(d.list()) : std::span(&d, 1);
    };
    const auto left = items(args[0]);
    const auto right = items(args.back());
    if (as_wholes && left.size() != right.size()) return Datum::Bool(name == "!=");
    Datum::List results;
    for (size_t i = 0; i < (left.size() == 1 ? right.size() : left.size()); ++i) {
      Datum::List pair = {left[i % left.size()], right[i % right.size()]};
      pair.resize(args.size());
      results.push_back(Call(call, std::move(pair)));
    }
    Datum list = Datum::Of(std::move(results));
    return as_wholes ? Quantify(name == "!=", list) : list;
  }

  Datum::List witnesses;
  for (const Datum& arg : args) witnesses.push_back(Witness(arg));
  const Datum witness = ByEngine(call, witnesses);
  if (IsComparison(name)) return Compare(name, args, witness);
  std::vector<ArrayRef> operands;
  for (const Datum& arg : args) {
    const absl::StatusOr<ArrayRef> array = ArrayIn(arg);
    if (!array.ok()) return CannotForesee(std::string(array.status().message()));
    operands.push_back(*array);
  }
  absl::StatusOr<Array> result = Broadcast(operands, TypeOf(witness), [&](Row x) {
    return Arithmetic(name, AsNumber(x[0]), AsNumber(x.back()));
  });
  if (!result.ok()) return CannotForesee(std::string(result.status().message()));
  result->is_number = !witness.Is(Kind::kTensor);
  result->is_magnitude =
      name == "abs" || (name == "*" && operands[0]->is_magnitude && operands[1]->is_magnitude);
  return Of(Share(*std::move(result)));
}

// What is not defined may be an infinity of either sign, or NaN.
Datum Expressions::Compare(std::string_view name, std::span<const Datum> args,
                           const Datum& witness) {
  std::vector<ArrayRef> sides;
  for (const Datum& arg : args) {
    const absl::StatusOr<ArrayRef> array = ArrayIn(arg);
    if (!array.ok()) return CannotForesee(std::string(array.status().message()));
    sides.push_back(*array);
  }
  if (name.starts_with('>')) {
    std::swap(sides[0], sides[1]);
    name = name == ">" ? "<" : "<=";
  }
  const bool is_order = name != "==" && name != "!=";
  const bool is_strict = name.size() == 1;
  absl::StatusOr<Array> result = Broadcast(sides, DType::kBool, [&](Row x) {
    Element answer = Comparison(name, x[0], x[1]);
    if (is_order && is_strict && sides[0]->is_magnitude && x[1].constant() == HUGE_VALL)
      answer = answer.With(AreFinite(terms_, x[0].value));
    if (answer.defined == Terms::kTrue) return answer;
    const bool is_too_large = is_order && sides[0]->is_magnitude && x[1].defined == Terms::kTrue &&
                              (is_strict || !terms_[x[1].value].may_be_infinite);
    const Term otherwise = is_too_large ? Terms::kFalse : path_.Fresh(DType::kBool);
    return Element{&terms_, terms_.Choice(answer.defined, answer.value, otherwise)};
  });
  if (!result.ok()) return CannotForesee(std::string(result.status().message()));
  if (witness.Is(Kind::kTensor)) return Of(Share(*std::move(result)));
  return result->size() == 1 ? OfTruth(result->elements[0].value)
                             : CannotForesee("it compares a constant with a list");
}

// One `decisive` element settles the result, even beside unknown ones.
Datum Expressions::Quantify(bool decisive, const Datum& datum) {
  std::vector<Term> undecided;
  bool has_unknown = false;
  const std::function<void(const Datum&)> visit = [&](const Datum& item) {
    if (item.Is(Kind::kList)) return void(std::ranges::for_each(item.list(), visit));
    if (item.is_unknown() || item.is_none()) return void(has_unknown = true);
    const absl::StatusOr<ArrayRef> array = ArrayIn(item);
    if (!array.ok()) return undecided.push_back(path_.Fresh(DType::kBool));
    for (const Element& element : (*array)->elements) {
      Term truth = AsTruth(element).value;
      if (element.defined != Terms::kTrue)
        truth = terms_.Choice(element.defined, truth, path_.Fresh(DType::kBool));
      undecided.push_back(decisive ? terms_.Not(truth) : truth);
    }
  };
  visit(datum);
  const Term settled = terms_.Not(terms_.And(undecided));
  if (!has_unknown) return OfTruth(decisive ? settled : terms_.Not(settled));
  return path_.Decide(settled) ? Datum::Bool(decisive) : Datum::Unknown("an item is not known");
}

Datum Expressions::Reduce(std::string_view name, const Datum& datum, const Datum& witness) {
  const absl::StatusOr<ArrayRef> array = ArrayIn(datum);
  if (!array.ok()) return CannotForesee(std::string(array.status().message()));
  std::vector<Element> elements;
  for (const Element& element : (*array)->elements) elements.push_back(AsNumber(element));
  if (name == "magnitude") {
    for (Element& element : elements) element = Abs(element);
    elements.push_back({&terms_, terms_.Constant(0)});
    return Of(MaxOf(terms_, elements), DType::kF64, true);
  }
  if (elements.empty()) return witness;
  Element total = elements[0];
  for (size_t i = 1; i < elements.size(); ++i) total = Arithmetic(name, total, elements[i]);
  return Of(total, TypeOf(witness));
}

// Calls the function on the numbers of the elements.
Datum Expressions::Rearrange(const HookExpr& call, std::span<const Datum> args,
                             const Datum& witness) {
  std::vector<Element> numbered;
  const bool joins = call.name == "concat";
  if (joins && !args[0].Is(Kind::kList)) return CannotForesee("it joins the rows of a constant");
  Datum::List parts;
  for (const Datum& part : joins ? std::span(args[0].list()) : args.first(1)) {
    const absl::StatusOr<ArrayRef> array = ArrayIn(part);
    if (!array.ok()) return CannotForesee(std::string(array.status().message()));
    Tensor numbers = Tensor::Zeros(DType::kI64, (*array)->shape);
    for (int64_t i = 0; i < numbers.size(); ++i) numbers.SetInt(i, std::ssize(numbered) + i);
    std::ranges::copy((*array)->elements, std::back_inserter(numbered));
    parts.push_back(Datum::Of(std::move(numbers)));
  }
  Datum::List plain(args.begin(), args.end());
  plain[0] = joins ? Datum::Of(parts) : parts[0];
  const Datum places = ByEngine(call, plain);
  if (places.Is(Kind::kInt)) return Of(numbered[places.as_int()], TypeOf(witness));
  if (!places.Is(Kind::kTensor))
    return CannotForesee(Cat("it calls `", call.name, "` on a constant"));
  Array result = {TypeOf(witness), places.tensor().shape()};
  for (int64_t i = 0; i < places.tensor().size(); ++i)
    result.elements.push_back(numbered[places.tensor().GetInt(i)]);
  return Of(Share(std::move(result)));
}

Datum Expressions::Fold(NodeId node) {
  Datum::List results;
  for (const ValueId output : scene_.graph().outputs(node)) {
    const absl::StatusOr<ArrayRef> array = scene_.ArrayOf(output);
    if (!array.ok()) return CannotForesee(std::string(array.status().message()));
    const bool is_exact = !IsFloat((*array)->dtype) && (*array)->IsConstant();
    results.push_back(is_exact ? Datum::Of((*array)->ToTensor()) : Of(*array));
  }
  return results.size() == 1 ? results[0] : Datum::Of(std::move(results));
}

// Whatever the analysis of ranges finds, it bounds every element.
Datum Expressions::RangeEnd(ValueId value, bool is_min) {
  if (const auto known = range_ends_.find({value, is_min}); known != range_ends_.end())
    return known->second;
  const absl::StatusOr<ArrayRef> array = scene_.ArrayOf(value);
  if (!array.ok()) return CannotForesee(std::string(array.status().message()));
  const Element finite = {&terms_, path_.Fresh(DType::kF64)};
  for (const Element& element : (*array)->elements) {
    const Element beyond = is_min ? element < finite : finite < element;
    // An infinite element leaves no finite bound, and so says nothing of this one.
    if (!terms_[element.value].may_be_infinite)
      path_.Assume(terms_.Not(terms_.And(beyond.value, beyond.defined)));
  }
  const bool is_unbounded = !path_.Decide(path_.Fresh(DType::kBool));
  return range_ends_[{value, is_min}] =
             is_unbounded ? Datum::Float(is_min ? -HUGE_VAL : HUGE_VAL) : Of(finite, DType::kF64);
}

}  // namespace graft::prove
