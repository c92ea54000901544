// The language's built-in functions on a sketch. One that is not followed gives an opaque datum.
#include "engine/eval/interpreter.h"
#include "engine/program/registry.h"
#include "runtime/builtins/elementwise.h"
#include "tools/prove/sizes/evaluation.h"
#include "tools/prove/sizes/formulas.h"
#include "tools/prove/symbolic/operators.h"

namespace graft::prove::sizes {
namespace {

using Kind = Datum::Kind;

void AppendFlat(const Datum& datum, Datum::List& out) {
  if (!datum.Is(Kind::kList)) return out.push_back(datum);
  for (const Datum& item : datum.list()) AppendFlat(item, out);
}

Datum Nest(std::span<const int64_t> shape, std::span<const Datum> items) {
  if (shape.empty()) return items[0];
  Datum::List rows;
  const size_t length = shape[0] == 0 ? 0 : items.size() / shape[0];
  for (int64_t i = 0; i < shape[0]; ++i)
    rows.push_back(Nest(shape.subspan(1), items.subspan(i * length, length)));
  return Datum::Of(std::move(rows));
}

// A product of sizes is zero where one of them is, and one where all are. Returns what is left of a
// comparison with a number that this settles.
std::optional<Term> CompareCount(Sketch& sketch, std::string_view name, const Sizes& factors,
                                 Term number) {
  Terms& terms = sketch.terms;
  const std::optional<Number> value = terms.ValueOf(number);
  if (value != 0 && value != 1) return std::nullopt;
  Sizes is_filled;
  for (const Term size : factors) is_filled.push_back(terms.Not(terms.Equal(size, sketch.Of(0))));
  const auto with = [&](Number count) {
    return Comparison(name, {&terms, sketch.Of(count)}, {&terms, number}).value;
  };
  const Term is_one = sketch.Equal(factors, Sizes(factors.size(), sketch.Of(1)));
  if (with(0) == with(2)) return terms.Choice(is_one, with(1), with(0));
  return terms.Choice(terms.And(is_filled), terms.Choice(is_one, with(1), with(2)), with(0));
}

}  // namespace

Datum Evaluation::ByEngine(const HookExpr& call, std::span<const Datum> args) {
  const std::optional<Expr> plain = CallOnSlots(call, args.size());
  if (!plain) return sketch_.Opaque();
  Frame frame(args.begin(), args.end());
  return Interpreter(sketch_.facts, frame, version_, nullptr).Evaluate(*plain);
}

std::optional<Datum> Evaluation::Concrete(const Datum& datum) {
  if (datum.Is(Kind::kList)) {
    Datum::List items;
    for (const Datum& item : datum.list()) {
      std::optional<Datum> plain = Concrete(item);
      if (!plain) return std::nullopt;
      items.push_back(*std::move(plain));
    }
    return Datum::Of(std::move(items));
  }
  if (datum.Is(Kind::kValue) || datum.Is(Kind::kNode)) return std::nullopt;
  const Symbol* symbol = sketch_.SymbolIn(datum);
  if (symbol == nullptr) return datum;
  if (symbol->is_opaque || !sketch_.IntegerIn(symbol->value)) return std::nullopt;
  Rely(symbol->is_plain);
  return sketch_.Plain(sketch_.Simplified(symbol->value));
}

Datum Evaluation::Nested(ValueId value) {
  Block& block = sketch_[value];
  if (!block.is_listed) return sketch_.Opaque();
  Rely(block.is_constant);
  sketch_.Spell(block);
  Shape shape;
  for (const Term size : block.shape) shape.push_back(*sketch_.IntegerIn(size));
  Datum::List items;
  for (const Term element : sketch_.Listed(block)) items.push_back(sketch_.Plain(element));
  return Nest(shape, items);
}

Datum Evaluation::Call(const HookExpr& call, Datum::List args) {
  const std::string& name = call.name;
  if (call.function->is_extern || name == "wrap") return sketch_.Opaque();
  if (name == "provably") return Provably(args[0]);
  if (args.empty()) return ByEngine(call, args);
  if (std::ranges::any_of(args, &Datum::is_unknown)) return NotKnown();
  if (std::ranges::any_of(args, [this](const Datum& arg) { return sketch_.IsOpaque(arg); }))
    return sketch_.Opaque();
  if (name == "is_const") return IsConstant(args[0]);
  if (name == "operands" && args[0].Is(Kind::kNode)) {
    Datum::List operands = sketch_[args[0].node()].operands;
    while (!operands.empty() && operands.back().is_none()) operands.pop_back();
    return Datum::Of(std::move(operands));
  }
  if (IsAmong(name, {"len", "[]", "[:]", "++", "permute", "flatten"}))
    return OnList(call, std::move(args));
  if (const ValueId value = sketch_.ValueIn(args[0])) {
    if (name == "broadcast_to") return BroadcastTo(value, args[1]);
    if (args.size() == 1 && !call.function->elementwise) return AboutValue(name, value);
  }
  Datum::List parts;
  for (const Datum& arg : args) AppendFlat(arg, parts);
  const bool takes_symbols = (call.function->elementwise && name != "sqrt") ||
                             IsAmong(name, {"all", "any", "sum", "product", "in"});
  if (!takes_symbols || std::ranges::count(parts, Kind::kOpaque, &Datum::kind) == 0) {
    const std::optional<Datum> plain = Concrete(Datum::Of(args));
    return plain ? ByEngine(call, plain->list()) : sketch_.Opaque();
  }
  const auto is_beyond = [this](const Datum& part) {
    return sketch_.IsOpaque(part) || part.Is(Kind::kTensor) || sketch_.ValueIn(part);
  };
  if (std::ranges::any_of(parts, is_beyond)) return sketch_.Opaque();
  if (name == "all" || name == "any") return Quantify(name == "any", parts);
  if (args.size() == 1 && IsAmong(name, {"sum", "product", "min", "max"}))
    return Reduce(name, Datum::Of(std::move(parts)));
  if (name != "in") return Elementwise(name, args[0], args.back());
  if (DepthOf(args[1]) == 0 || args[0].is_none() || parts.size() != 1 + args[1].list().size() ||
      DepthOf(args[0]) + DepthOf(args[1]) != 1)
    return sketch_.Opaque();
  return Quantify(true, Elementwise("==", args[0], args[1]).list());
}

Datum Evaluation::AboutValue(std::string_view name, ValueId value) {
  const Block& block = sketch_[value];
  const auto size_of = [&](int axis) {
    if (block.is_listed) return sketch_.Plain(block.shape[axis]);
    return sketch_.Shared({"shape", value.index, axis}, [&] {
      return Symbol{.value = block.shape[axis],
                    .is_plain = terms_.Or(block.is_constant, sketch_.Fresh(DType::kBool)),
                    .is_size = true};
    });
  };
  if (name == "rank") return Datum::Int(block.rank());
  if (name == "is_quantized") return Datum::Bool(false);
  if (name == "dtype" && block.dtype != DType::kUnknown) return Datum::Of(block.dtype);
  if (name == "producer" && block.is_constant == Terms::kFalse)
    return block.producer ? Datum::Of(block.producer) : Datum();
  if (name == "size") {
    return sketch_.Shared({"size", value.index, 0}, [&] {
      return Symbol{sketch_.Count(block.shape),
                    terms_.Or(block.is_constant, sketch_.Fresh(DType::kBool)), false, block.shape};
    });
  }
  Datum::List items;
  if (name == "shape") {
    for (int i = 0; i < block.rank(); ++i) items.push_back(size_of(i));
  } else if (name == "elements" && block.is_listed) {
    // Inference may know the elements of what is no constant as symbols.
    AppendFlat(Nested(value), items);
    for (size_t i = 0; block.is_constant != Terms::kTrue && i < items.size(); ++i) {
      items[i] = sketch_.Shared({"elements", value.index, i}, [&] {
        return Symbol{sketch_.Scalar(items[i])->value,
                      terms_.Or(block.is_constant, sketch_.Fresh(DType::kBool))};
      });
    }
  } else {
    return sketch_.Opaque();
  }
  return Datum::Of(std::move(items));
}

// The engine's own functions move the items about, whatever those are.
Datum Evaluation::OnList(const HookExpr& call, Datum::List args) {
  const std::string& name = call.name;
  const bool is_tensor = sketch_.ValueIn(args[0]) && !(name == "[]" && args[0].Is(Kind::kNode));
  if (is_tensor && (name == "[:]" || (name == "[]" && sketch_[args[0].value()].rank() > 1)))
    return sketch_.Opaque();
  for (size_t i = 0; i < args.size(); ++i) {
    if (i == 0 && !is_tensor && args[0].Is(Kind::kNode)) args[0] = Items(args[0]);
    if (const ValueId value = sketch_.ValueIn(args[i])) args[i] = Nested(value);
    if (i > 0 && name != "++") args[i] = Concrete(args[i]).value_or(args[i]);
    const bool is_moved = (i == 0 || name == "++") && args[i].Is(Kind::kList);
    if (!is_moved && !Concrete(args[i])) return sketch_.Opaque();
  }
  const auto is_opaque = [this](const Datum& item) { return sketch_.IsOpaque(item); };
  if (name == "flatten" && args[0].Is(Kind::kList) &&
      std::ranges::any_of(args[0].list(), is_opaque))
    return sketch_.Opaque();
  return ByEngine(call, args);
}

Datum Evaluation::IsConstant(const Datum& datum) {
  if (datum.is_none() || datum.is_unknown()) return NotKnown();
  if (sketch_.IsOpaque(datum)) return sketch_.Opaque();
  if (datum.Is(Kind::kList)) {
    Datum::List answers;
    for (const Datum& item : datum.list()) {
      // The engine takes a node in a list for no constant, even if it has been folded.
      answers.push_back(item.Is(Kind::kNode) ? Datum::Bool(false) : IsConstant(item));
      if (answers.back().is_unknown()) Rely(Terms::kFalse);
    }
    return Quantify(false, answers);
  }
  if (sight_ == kExact) return Datum::Bool(true);
  if (const ValueId value = sketch_.ValueIn(datum))
    return sketch_.Plain(sketch_[value].is_constant);
  const Symbol* symbol = sketch_.SymbolIn(datum);
  if (symbol == nullptr) return Datum::Bool(true);
  return symbol->is_size ? sketch_.Plain(symbol->is_plain)
                         : sketch_.Add({symbol->is_plain, symbol->is_plain});
}

Datum Evaluation::Provably(const Datum& datum) {
  const std::optional<Symbol> truth = Truth(datum);
  if (!truth || truth->value == Terms::kFalse) return Datum::Bool(false);
  if (sight_ == kExact) return sketch_.Plain(truth->value);
  const Term gets_there =
      relied_ == Terms::kTrue ? relied_ : terms_.Or(relied_, sketch_.Fresh(DType::kBool));
  return sketch_.Plain(terms_.And({{truth->value, truth->is_plain, gets_there}}));
}

// As in NumPy, the innermost lists pair up, and a list of one is repeated.
Datum Evaluation::Elementwise(std::string_view name, const Datum& a, const Datum& b) {
  const bool is_equality = name == "==" || name == "!=";
  if (a.is_unknown() || b.is_unknown()) return NotKnown();
  if (is_equality && (a.is_none() || b.is_none()))
    return a.unresolved() || b.unresolved() ? sketch_.Opaque()
                                            : Datum::Bool((a == b) == (name == "=="));
  const int depth = std::max(DepthOf(a), DepthOf(b));
  if (depth == 0) return OnScalars(name, a, b);
  const bool as_wholes = is_equality && a.Is(Kind::kList) && b.Is(Kind::kList);
  const auto items = [&](const Datum& d) {
    return as_wholes || DepthOf(d) == depth ? std::span(d.list()) : std::span(&d, 1);
  };
  const std::span<const Datum> left = items(a);
  const std::span<const Datum> right = items(b);
  if (as_wholes && left.size() != right.size()) return Datum::Bool(name == "!=");
  if (left.size() != right.size() && left.size() != 1 && right.size() != 1) return NotKnown();
  Datum::List results;
  for (size_t i = 0; i < (left.size() == 1 ? right.size() : left.size()); ++i) {
    results.push_back(Elementwise(name, left[i % left.size()], right[i % right.size()]));
    if (as_wholes && results.back().Is(Kind::kList)) return sketch_.Opaque();
  }
  return as_wholes ? Quantify(name == "!=", results) : Datum::Of(std::move(results));
}

Datum Evaluation::OnScalars(std::string_view name, const Datum& a, const Datum& b) {
  const std::optional<Symbol> x = sketch_.Scalar(a);
  const std::optional<Symbol> y = sketch_.Scalar(b);
  const bool is_equality = name == "==" || name == "!=";
  if (!is_equality && (a.is_none() || b.is_none())) return NotKnown();
  if (is_equality && !x && !y && a.kind() == b.kind() && !a.is_number() && !a.Is(Kind::kOpaque))
    return Datum::Bool((a == b) == (name == "=="));
  const bool divides = name == "/" || name == "%";
  if (!x || !y) return sketch_.Opaque();
  const Element left = AsNumber({&terms_, x->value});
  const Element right = AsNumber({&terms_, divides ? sketch_.Simplified(y->value) : y->value});
  if (divides && right.constant().value_or(0) == 0) return sketch_.Opaque();
  if (!a.Is(Kind::kOpaque) && !b.Is(Kind::kOpaque)) {
    const Term result = (IsComparison(name) ? Comparison : Arithmetic)(name, left, right).value;
    if (terms_[result].is_truth || sketch_.IntegerIn(result)) return sketch_.Plain(result);
  }
  return sketch_.Shared({name, a.Hash(), b.Hash()}, [&] {
    // Arithmetic on plain numbers can overflow, and on symbols it can give a number.
    if (!IsComparison(name))
      return Symbol{Arithmetic(name, left, right).value, sketch_.Fresh(DType::kBool)};
    const std::optional<Term> of_count =
        x->factors ? CompareCount(sketch_, name, *x->factors, right.value) : std::nullopt;
    const Term both = terms_.And(x->is_plain, y->is_plain);
    return Symbol{of_count ? *of_count : Comparison(name, left, right).value,
                  both == Terms::kTrue ? both : terms_.Or(both, sketch_.Fresh(DType::kBool))};
  });
}

// One `decisive` item settles the result, even beside unknown ones.
Datum Evaluation::Quantify(bool decisive, std::span<const Datum> truths) {
  Sizes undecided;
  Term is_plain = Terms::kTrue;
  bool has_unknown = false;
  for (const Datum& item : truths) {
    const std::optional<Symbol> one = sketch_.IsOpaque(item) ? Truth(item) : sketch_.Scalar(item);
    if (!one && !item.is_unknown() && !item.is_none()) return sketch_.Opaque();
    has_unknown |= !one;
    if (!one) continue;
    const Term truth = AsTruth({&terms_, one->value}).value;
    undecided.push_back(decisive ? terms_.Not(truth) : truth);
    is_plain = terms_.And(is_plain, one->is_plain);
  }
  const Term settled = terms_.Not(terms_.And(undecided));
  if (has_unknown && !sketch_.Decide(settled)) return NotKnown();
  const Term result = has_unknown ? Terms::Truth(decisive)
                      : decisive  ? settled
                                  : terms_.Not(settled);
  if (is_plain == Terms::kTrue) return sketch_.Plain(result);
  return sketch_.Add({result, terms_.Or(is_plain, sketch_.Fresh(DType::kBool))});
}

Datum Evaluation::Reduce(std::string_view name, const Datum& datum) {
  const std::span<const Datum> items = datum.list();
  Datum total = name == "sum" ? Datum::Int(0) : name == "product" ? Datum::Int(1) : items[0];
  for (const Datum& item : items) {
    // Truths that are counted get a case for each way, which keeps the count a number.
    const Symbol* symbol = sketch_.SymbolIn(item);
    const bool is_truth = symbol != nullptr && terms_[symbol->value].is_truth;
    if (is_truth) Rely(symbol->is_plain);
    total = Elementwise(name, total, is_truth ? Datum::Bool(sketch_.Decide(symbol->value)) : item);
  }
  return total;
}

// The engine computes this itself, so it gives nothing where the shapes do not fit.
Datum Evaluation::BroadcastTo(ValueId value, const Datum& shape) {
  if (!shape.Is(Kind::kList)) return sketch_.Opaque();
  Block& block = sketch_[value];
  sketch_.Spell(block);
  Sizes sizes;
  Term fits = Terms::Truth(block.rank() <= shape.list().size());
  for (const Datum& item : shape.list()) {
    const std::optional<Symbol> size = sketch_.Scalar(item);
    if (!size || !terms_[size->value].is_whole) return sketch_.Opaque();
    sizes.push_back(size->value);
    fits = terms_.And(fits, terms_.Not(terms_.Less(size->value, sketch_.Of(0))));
  }
  for (int i = 1; fits != Terms::kFalse && i <= block.rank(); ++i) {
    const Term own = block.shape.end()[-i];
    fits = terms_.And(
        fits, terms_.Or(terms_.Equal(own, sizes.end()[-i]), terms_.Equal(own, sketch_.Of(1))));
  }
  if (!sketch_.Decide(fits)) return NotKnown();
  Rely(sketch_.Fresh(DType::kBool));
  Block result = Stretched(sketch_, block, sizes);
  result.is_defined = block.is_defined;
  result.is_constant = Terms::kTrue;
  return Datum::Of(sketch_.Add(std::move(result)));
}

}  // namespace graft::prove::sizes
