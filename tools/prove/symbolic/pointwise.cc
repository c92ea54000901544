// The operators whose every element follows from the operands' elements at the same place.
// A test holds each formula to the operator's kernel.
#include <cmath>
#include <numbers>

#include "runtime/ops/define.h"
#include "runtime/ops/shapes.h"
#include "tools/prove/symbolic/step.h"

namespace graft::prove {
namespace {

using Row = std::span<const Element>;
using OfRow = std::function<Element(Row, const Step&)>;

// An odd function that is otherwise unknown, except at constants.
Element Odd(std::string_view name, Number (*real)(Number), Element x) {
  if (const std::optional<Number> value = x.constant()) return x.Of(real(*value));
  const Terms::Sum& sum = (*x.terms)[x.value].sum;
  if (!sum.empty() && sum[0].factor < 0) return -Odd(name, real, -x);
  return Uninterpreted(*x.terms, name, {&x, 1}, DType::kF64, true);
}

Element Erf(Element x) {
  return Odd("erf", [](Number a) { return std::erf(a); }, x);
}
Element Sin(Element x) {
  return Odd("sin", [](Number a) { return std::sin(a); }, x);
}

Element Cos(Element x) {
  const std::optional<Number> value = x.constant();
  return value ? x.Of(std::cos(*value))
               : Uninterpreted(*x.terms, "cos", {&x, 1}, DType::kF64, true);
}

Element Relu(Element x) { return Max(x, x.Of(0)); }
Element Unit(Element x) { return Min(Relu(x), x.Of(1)); }
Element Sigmoid(Element x) { return x.Of(1) / (Exp(-x) + 1); }
Element Tanh(Element x) { return Sigmoid(x * 2) * 2 - 1; }
Element Softplus(Element x) { return Log(Exp(x) + 1); }
Element Never(Element x) { return x.With(Terms::kFalse); }

Element Gelu(Element x, const Step& step) {
  if (ops::TextArg(step.op, "approximate") != "tanh")
    return x * (Erf(x / std::numbers::sqrt2_v<Number>) + 1) / 2;
  const Number steepness = std::sqrt(2 / std::numbers::pi_v<Number>);
  return x * (Tanh((x + x * x * x * 0.044715L) * steepness) + 1) / 2;
}

Element IsInf(Element x, const Step& step) {
  const auto is = [&](const char* flag, Number infinity) {
    return ops::IntArg(step.op, flag) != 0 ? Equal(x, x.Of(infinity)) : Never(x);
  };
  return is("detect_negative", -HUGE_VALL) | is("detect_positive", HUGE_VALL);
}

Element Quotient(Element a, Element b, const Step& step) {
  return IsFloat(step.results[0].dtype) ? a / b : Truncated(a / b);
}

Element Mod(Row x, const Step& step) {
  const Element quotient = x[0] / x[1];
  return x[0] - x[1] * (ops::IntArg(step.op, "fmod") != 0 ? Truncated(quotient) : Floor(quotient));
}

absl::Status Cast(Step& step) {
  const Array& x = step.in(0);
  Array& y = step.results[0];
  const DType from = x.widened_from != DType::kUnknown ? x.widened_from : x.dtype;
  const bool only_rounds = IsFloat(from) && y.dtype == step.context.working_type;
  for (const Element& element : x.elements)
    y.elements.push_back(only_rounds ? element : Converted(element, from, y.dtype));
  if (IsFloat(from) && IsFloat(y.dtype) && BitWidth(from) < BitWidth(y.dtype))
    y.widened_from = from;
  return absl::OkStatus();
}

// An absent bound is the largest finite number, and where the bounds cross the upper one wins.
absl::Status Clip(Step& step) {
  const DType dtype = step.in(0).dtype;
  const Number largest = IsFloat(dtype) ? LargestFinite(dtype) : HUGE_VALL;
  const Element low = step.node.has(1) ? step.in(1).elements[0] : step.Of(-largest);
  const Element high = step.node.has(2) ? step.in(2).elements[0] : step.Of(largest);
  for (const Element& x : step.in(0).elements) step.out().push_back(Min(Max(x, low), high));
  return absl::OkStatus();
}

absl::Status Dropout(Step& step) {
  if (step.node.has(2) && step.in(2).elements[0].value != Terms::kFalse &&
      step.Param("ratio").constant() != 0)
    return Unsupported("Dropout is random in training");
  step.out() = step.in(0).elements;
  for (size_t i = 1; i < step.results.size(); ++i)
    step.results[i].elements.assign(step.in(0).size(), StoredAs(step.Of(1), step.results[i].dtype));
  return absl::OkStatus();
}

// Gives `convert` each element with its scale and its zero point.
Formula Quantization(Element (*convert)(Element, Element, Element, DType)) {
  return [convert](Step& step) {
    const Array& x = step.in(0);
    if (BitWidth(ops::DTypeArg(step.op, "precision", DType::kF32)) < 32)
      return absl::CancelledError();
    const bool is_single = step.in(1).size() == 1;
    const Lanes lanes = is_single ? Lanes({1}, 0) : Lanes(x.shape, ops::CheckedAxis(step.op));
    const int64_t block = is_single ? 0 : std::min(ops::IntArg(step.op, "block_size"), lanes.size);
    for (int64_t i = 0; i < x.size(); ++i) {
      const int64_t slice = i / lanes.inner;
      int64_t k = slice % lanes.size;
      if (block != 0)
        k = (slice / lanes.size * ((lanes.size - 1) / block + 1) + k / block) * lanes.inner +
            i % lanes.inner;
      step.out().push_back(convert(x.elements[i], step.in(1).elements[k],
                                   step.node.has(2) ? step.in(2).elements[k] : step.Of(0),
                                   step.results[0].dtype));
    }
    return absl::OkStatus();
  };
}

class Definer {
 public:
  explicit Definer(SemanticsTable& table) : table_(table) {}

  void Whole(std::string_view name, Formula formula, bool is_pointwise = true) {
    table_[Cat(name.find('.') == name.npos ? "onnx." : "", name)] = {std::move(formula),
                                                                     is_pointwise};
  }
  // The result is one of the operands' elements, or a truth, so it needs no wrapping.
  void Exact(std::string_view name, const OfRow& formula, size_t operands = SIZE_MAX) {
    Whole(name, [=](Step& step) -> absl::Status {
      const auto used =
          std::span(step.node.operands).first(std::min(operands, step.node.operands.size()));
      GRAFT_ASSIGN(step.results[0], Broadcast(used, step.results[0].dtype,
                                              [&](Row row) { return formula(row, step); }));
      return absl::OkStatus();
    });
  }
  void Wrapping(std::string_view name, const OfRow& formula) {
    Exact(name, [=](Row x, const Step& step) {
      return StoredAs(formula(x, step), step.results[0].dtype);
    });
  }
  // Sums and products of integers may wrap round once, at the end.
  void Ring(std::string_view name, Element (*formula)(Element, Element)) {
    Wrapping(name, [=](Row x, const Step& step) {
      const DType dtype = step.results[0].dtype;
      return formula(Unwrapped(x[0], dtype), Unwrapped(x.back(), dtype));
    });
  }
  void Unary(std::string_view name, Element (*formula)(Element)) {
    Exact(name, [=](Row x, const Step&) { return formula(x[0]); });
  }
  void Unary(std::string_view name, Element (*formula)(Element, const Step&)) {
    Exact(name, [=](Row x, const Step& step) { return formula(x[0], step); }, 1);
  }
  void Binary(std::string_view name, Element (*formula)(Element, Element)) {
    Exact(name, [=](Row x, const Step&) {
      Element total = x[0];
      for (const Element& next : x.subspan(1)) total = formula(total, next);
      return total;
    });
  }
  void Unknown(std::string_view name) {
    Exact(name, [](Row x, const Step& step) {
      std::string function = Cat(step.node.op->id, DTypeName(step.results[0].dtype));
      for (const Datum& param : step.node.params) Append(function, ',', param.Hash());
      std::vector<Element> arguments(x.begin(), x.end());
      if (step.node.op->commutative) std::ranges::sort(arguments, {}, &Element::value);
      return Uninterpreted(step.context.terms, function, arguments, step.results[0].dtype, false);
    });
  }

 private:
  SemanticsTable& table_;
};

void AddActivations(Definer& add) {
  add.Unary("Relu", Relu);
  add.Unary("Sigmoid", Sigmoid);
  add.Unary("Tanh", Tanh);
  add.Unary("Softplus", Softplus);
  add.Unary("Gelu", Gelu);
  add.Unary("Softsign", [](Element x) { return x / (Abs(x) + 1); });
  add.Unary("Mish", [](Element x) { return x * Tanh(Softplus(x)); });
  add.Unary("HardSwish", [](Element x) { return x * Unit(x / 6 + 0.5L); });
  add.Unary("HardSigmoid",
            [](Element x, const Step& s) { return Unit(x * s.Param("alpha") + s.Param("beta")); });
  add.Unary("LeakyRelu",
            [](Element x, const Step& s) { return Where(x < 0, x * s.Param("alpha"), x); });
  add.Unary("Elu", [](Element x, const Step& s) {
    return Where(x < 0, (Exp(x) - 1) * s.Param("alpha"), x);
  });
  add.Unary("Celu", [](Element x, const Step& s) {
    return Where(x < 0, (Exp(x / s.Param("alpha")) - 1) * s.Param("alpha"), x);
  });
  add.Unary("Selu", [](Element x, const Step& s) {
    return Where(x < 0, (Exp(x) - 1) * s.Param("alpha"), x) * s.Param("gamma");
  });
  add.Unary("Swish", [](Element x, const Step& s) { return x * Sigmoid(x * s.Param("alpha")); });
  add.Unary("ThresholdedRelu",
            [](Element x, const Step& s) { return Where(s.Param("alpha") < x, x, x.Of(0)); });
  add.Unary("Shrink", [](Element x, const Step& s) {
    const Element limit = s.Param("lambd");
    return Where(x < -limit, x + s.Param("bias"), Where(limit < x, x - s.Param("bias"), x.Of(0)));
  });
  add.Exact("PRelu", [](Row x, const Step& step) {
    const DType dtype = step.results[0].dtype;
    return Where(x[0] < 0, StoredAs(Unwrapped(x[0], dtype) * Unwrapped(x[1], dtype), dtype), x[0]);
  });
}

void AddArithmetic(Definer& add) {
  add.Ring("Add", [](Element a, Element b) { return a + b; });
  add.Ring("Sub", [](Element a, Element b) { return a - b; });
  add.Ring("Mul", [](Element a, Element b) { return a * b; });
  add.Ring("Neg", [](Element a, Element) { return -a; });
  add.Wrapping("Abs", [](Row x, const Step&) { return Abs(x[0]); });
  add.Wrapping("Div", [](Row x, const Step& step) { return Quotient(x[0], x[1], step); });
  add.Exact("Mod", Mod);
  add.Exact("Pow", [](Row x, const Step& step) {
    const DType dtype = step.results[0].dtype;
    const Element power = Pow(x[0], x[1]);
    return IsFloat(dtype) ? power : StoredAs(Truncated(power), dtype);
  });
  add.Exact("Sum", [](Row x, const Step& step) { return SumOf(step.context.terms, x); });
  add.Exact("Mean",
            [](Row x, const Step& step) { return SumOf(step.context.terms, x) / x.size(); });
  add.Unary("Sign", [](Element x) { return Where(x < 0, x.Of(-1), AsNumber(-x < 0)); });
  add.Unary("Floor", Floor);
  add.Unary("Ceil", [](Element x) { return -Floor(-x); });
  add.Unary("Round", RoundedToEven);
  add.Unary("Reciprocal", [](Element x) { return x.Of(1) / x; });
  add.Unary("Sqrt", Sqrt);
  add.Unary("Exp", Exp);
  add.Unary("Log", Log);
  add.Unary("Erf", Erf);
  add.Unary("Sin", Sin);
  add.Unary("Cos", Cos);
  add.Unary("Tan", [](Element x) { return Sin(x) / Cos(x); });
  for (const char* name : {"Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh",
                           "BitwiseNot", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitShift",
                           "tfl.Atan2", "tfl.FakeQuant", "tf.FakeQuantWithMinMaxArgs"})
    add.Unknown(name);
}

void AddLogic(Definer& add) {
  add.Binary("Max", Max);
  add.Binary("Min", Min);
  add.Binary("Equal", Equal);
  add.Binary("Less", [](Element a, Element b) { return a < b; });
  add.Binary("Greater", [](Element a, Element b) { return b < a; });
  add.Binary("LessOrEqual", [](Element a, Element b) { return !(b < a); });
  add.Binary("GreaterOrEqual", [](Element a, Element b) { return !(a < b); });
  add.Binary("And", [](Element a, Element b) { return a & b; });
  add.Binary("Or", [](Element a, Element b) { return a | b; });
  add.Binary("Xor", [](Element a, Element b) { return !Equal(a, b); });
  add.Unary("Not", [](Element x) { return !x; });
  add.Unary("IsNaN", Never);
  add.Unary("IsInf", IsInf);
  add.Exact("Where", [](Row x, const Step&) { return Where(x[0], x[1], x[2]); });
  add.Whole("Clip", Clip);
}

}  // namespace

void AddPointwise(SemanticsTable& table) {
  Definer add(table);
  AddActivations(add);
  AddArithmetic(add);
  AddLogic(add);
  add.Unary("Identity", [](Element x) { return x; });
  add.Whole("Cast", Cast);
  add.Whole("CastLike", Cast);
  add.Whole("Dropout", Dropout);
  add.Whole("QuantizeLinear", Quantization([](Element x, Element scale, Element zero, DType dtype) {
              const auto [low, high] = LimitsOf(dtype);
              return Min(Max(RoundedToEven(x / scale) + zero, x.Of(low)), x.Of(high));
            }),
            false);
  add.Whole("DequantizeLinear", Quantization([](Element x, Element scale, Element zero, DType) {
              return (x - zero) * scale;
            }),
            false);
}

}  // namespace graft::prove
