// Functions of one element: mathematics, activations and tests.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/ops/bounds.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"

namespace graft::ops {
namespace {

// The parameters of an activation, read once for all elements.
struct Settings {
  double a = 0;
  double b = 0;
};

// How the range of a function's results follows from that of its operand.
enum class Trend {
  kNone,         // It does not.
  kSelecting,    // Monotonic, and computed without error.
  kRounded,      // Monotonic on each side of `turn`, and correctly rounded.
  kApproximate,  // Likewise, but runtimes approximate it.
};

struct Unary {
  const char* name;
  double (*real)(double x, Settings k);
  Trend trend = Trend::kNone;
  Range codomain;
  double turn = 0;
  const char* a = nullptr;  // The names of its settings.
  const char* b = nullptr;
  Whole (*whole)(Whole) = nullptr;
};

double Softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double Unit(double x) { return std::clamp(x, 0.0, 1.0); }

double Gelu(double x, Settings settings) {
  if (settings.a == 0) return x / 2 * std::erfc(-x / std::numbers::sqrt2);
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

double Shrink(double x, Settings k) { return x < -k.b ? x + k.a : x > k.b ? x - k.a : 0; }

constexpr Range kAny;
constexpr Range kSigned = {-1, 1};
constexpr Range kUnit = {0, 1};
constexpr Trend kApproximate = Trend::kApproximate;

constexpr Unary kUnary[] = {
    {.name = "Abs",
     .real = [](double x, Settings) { return std::abs(x); },
     .trend = Trend::kRounded,
     .whole = [](Whole x) { return x < 0 ? -x : x; }},
    {.name = "Neg",
     .real = [](double x, Settings) { return -x; },
     .trend = Trend::kRounded,
     .whole = [](Whole x) { return -x; }},
    {.name = "Relu",
     .real = [](double x, Settings) { return std::max(x, 0.0); },
     .trend = Trend::kSelecting,
     .whole = [](Whole x) { return x < 0 ? 0 : x; }},
    {.name = "Sign",
     .real = [](double x, Settings) -> double { return (x > 0) - (x < 0); },
     .codomain = kSigned,
     .whole = [](Whole x) -> Whole { return (x > 0) - (x < 0); }},
    {.name = "Not", .whole = [](Whole x) { return 1 - x; }},
    {"Ceil", [](double x, Settings) { return std::ceil(x); }, Trend::kSelecting},
    {"Floor", [](double x, Settings) { return std::floor(x); }, Trend::kSelecting},
    {"Round", [](double x, Settings) { return std::nearbyint(x); }, Trend::kSelecting},
    {"Reciprocal", [](double x, Settings) { return 1 / x; }},
    {"Sqrt", [](double x, Settings) { return std::sqrt(x); }, kApproximate, kNonNegative},
    {"Exp", [](double x, Settings) { return std::exp(x); }, kApproximate, kNonNegative},
    {"Log", [](double x, Settings) { return std::log(x); }, kApproximate},
    {"Erf", [](double x, Settings) { return std::erf(x); }, kApproximate, kSigned},
    {"Sin", [](double x, Settings) { return std::sin(x); }, Trend::kNone, kSigned},
    {"Cos", [](double x, Settings) { return std::cos(x); }, Trend::kNone, kSigned},
    {"Tan", [](double x, Settings) { return std::tan(x); }},
    {"Asin", [](double x, Settings) { return std::asin(x); }, kApproximate, {-1.6, 1.6}},
    {"Acos", [](double x, Settings) { return std::acos(x); }, kApproximate, {0, 3.2}},
    {"Atan", [](double x, Settings) { return std::atan(x); }, kApproximate, {-1.6, 1.6}},
    {"Sinh", [](double x, Settings) { return std::sinh(x); }, kApproximate},
    {"Cosh", [](double x, Settings) { return std::cosh(x); }, kApproximate, kNonNegative},
    {"Tanh", [](double x, Settings) { return std::tanh(x); }, kApproximate, kSigned},
    {"Asinh", [](double x, Settings) { return std::asinh(x); }, kApproximate},
    {"Acosh", [](double x, Settings) { return std::acosh(x); }, kApproximate, kNonNegative},
    {"Atanh", [](double x, Settings) { return std::atanh(x); }, kApproximate},
    {"Sigmoid", [](double x, Settings) { return Sigmoid(x); }, kApproximate, kUnit},
    {"Softplus", [](double x, Settings) { return Softplus(x); }, kApproximate, kNonNegative},
    {"Softsign", [](double x, Settings) { return x / (1 + std::abs(x)); }, kApproximate, kSigned},
    {"Mish",
     [](double x, Settings) { return x * std::tanh(Softplus(x)); },
     kApproximate,
     {-0.32, kInfinity},
     -1.1924},
    {"HardSwish",
     [](double x, Settings) { return x * Unit(x / 6 + 0.5); },
     kApproximate,
     {-0.38, kInfinity},
     -1.5},
    {"Gelu", Gelu, kApproximate, {-0.18, kInfinity}, -0.752, "approximate"},
    {"HardSigmoid", [](double x, Settings k) { return Unit(k.a * x + k.b); }, kApproximate, kUnit,
     0, "alpha", "beta"},
    {"LeakyRelu", [](double x, Settings k) { return x < 0 ? k.a * x : x; }, Trend::kRounded, kAny,
     0, "alpha"},
    {"Elu", [](double x, Settings k) { return x < 0 ? k.a * std::expm1(x) : x; }, kApproximate,
     kAny, 0, "alpha"},
    {"Celu", [](double x, Settings k) { return x < 0 ? k.a * std::expm1(x / k.a) : x; },
     kApproximate, kAny, 0, "alpha"},
    {"Selu", [](double x, Settings k) { return k.b * (x < 0 ? k.a * std::expm1(x) : x); },
     kApproximate, kAny, 0, "alpha", "gamma"},
    {"Swish", [](double x, Settings k) { return x * Sigmoid(k.a * x); }, Trend::kNone, kAny, 0,
     "alpha"},
    {"ThresholdedRelu", [](double x, Settings k) { return x > k.a ? x : 0; }, Trend::kNone, kAny, 0,
     "alpha"},
    {"Shrink", Shrink, Trend::kNone, kAny, 0, "bias", "lambd"},
    {"IsNaN", [](double x, Settings) -> double { return std::isnan(x); }},
    {"IsInf", [](double x, Settings k) { return !std::isinf(x) ? 0
                                                : x < 0        ? k.a
                                                               : k.b; },
     Trend::kNone, kAny, 0, "detect_negative", "detect_positive"},
};

Settings SettingsOf(const Unary& unary, const OpView& op) {
  const auto read = [&op](const char* name) {
    return name == nullptr ? 0 : TextArg(op, name) == "tanh" ? 1 : FloatArg(op, name);
  };
  return {read(unary.a), read(unary.b)};
}

absl::StatusOr<Tensor> ComputeWholes(const Unary& unary, const Tensor& x) {
  Tensor out = Tensor::Zeros(x.dtype(), x.shape());
  for (int64_t i = 0; i < x.size(); ++i) {
    if (!SetWhole(out, i, unary.whole(GetWhole(x, i)))) return UndefinedResult(x.dtype());
  }
  return out;
}

absl::StatusOr<Tensor> Compute(const Unary& unary, const OpView& op, const Result& result) {
  const Tensor& x = In(op, 0);
  GRAFT_TRY(CheckNumeric(x));
  if (!IsFloat(x.dtype()) && unary.whole != nullptr) return ComputeWholes(unary, x);
  if (!IsFloat(x.dtype()) || unary.real == nullptr) return UndefinedResult(x.dtype());
  // ONNX Runtime takes Erf of NaN to be 1.
  if (unary.name == std::string_view("Erf")) GRAFT_TRY(CheckNoNan(x));
  const Settings settings = SettingsOf(unary, op);
  Tensor out = result.Zeros();
  for (int64_t i = 0; i < x.size(); ++i) {
    const double before = x.GetDouble(i);
    const double after = unary.real(before, settings);
    if (result.dtype == DType::kBool) {
      out.SetInt(i, after != 0);
      continue;
    }
    // Whether NaN is lost, or an infinity becomes one, depends on how the formula is written.
    if (std::isnan(before) ? !std::isnan(after) : std::isinf(before) && std::isnan(after)) {
      return Disputed("this function of an infinity or NaN");
    }
    out.SetDouble(i, after);
  }
  return out;
}

// Leaves room for the error of a runtime's approximation, which is partly absolute.
Range Loosened(Range range, double scale, DType dtype) {
  const double error = std::max(1e-4, 4 * Epsilon(dtype));
  return Spanning({range.min - error * (std::abs(range.min) + scale),
                   range.max + error * (std::abs(range.max) + scale)});
}

Range Bounds(const Unary& unary, const OpView& op) {
  const DType dtype = op.type(0).dtype;
  if (unary.trend == Trend::kNone) return unary.codomain;
  const Range x = op.range(0);
  const Settings settings = SettingsOf(unary, op);
  const auto f = [&](double at) { return unary.real(at, settings); };
  // Some formulas give NaN at an infinity, although they have a limit there.
  const auto end = [&](double at) {
    constexpr double kLargest = std::numeric_limits<double>::max();
    return std::isnan(f(at)) ? f(std::clamp(at, -kLargest, kLargest)) : f(at);
  };
  Range y = Spanning({end(x.min), end(x.max), end(std::max(x.min, std::min(unary.turn, x.max)))});
  if (unary.trend == Trend::kSelecting) return y;
  if (unary.trend == Trend::kRounded) return Stored(y, dtype);
  if (!IsFloat(dtype)) return {};
  const bool keeps_sign = x.min >= 0 && y.min >= 0 && f(0) == 0;
  y = Stored(Loosened(y, 1 + std::abs(settings.a) * (1 + std::abs(settings.b)), dtype), dtype);
  return Within(keeps_sign ? Within(y, kNonNegative) : y, unary.codomain);
}

// Gives elements as `origin` minus the operand's.
Infer InferMirrored(int64_t origin) {
  return [origin](const OpView& op, Type& out) {
    out.shape = op.type(0).shape;
    CombineElements(op, out, [origin](const Dims& x) { return origin - x[0]; });
    return absl::OkStatus();
  };
}

absl::Status InferGelu(const OpView& op, Type& out) {
  GRAFT_TRY(CheckChoice(op, "approximate", {"none", "tanh"}));
  return InferSameShape(op, out);
}

Infer InferFor(std::string_view name) {
  if (name == "Neg" || name == "Not") return InferMirrored(name == "Not");
  return name == "Gelu" ? InferGelu : InferSameShape;
}

Bound BoundFor(const Unary& unary) {
  if (unary.name == std::string_view("Reciprocal")) {
    return [](const OpView& op) { return Stored(Quotient({1, 1}, op.range(0)), op.type(0).dtype); };
  }
  return [&unary](const OpView& op) { return Bounds(unary, op); };
}

absl::StatusOr<Tensor> BitwiseNot(const OpView& op, const Result& result) {
  Tensor out = result.Zeros();
  for (int64_t i = 0; i < out.size(); ++i) out.SetInt(i, ~In(op, 0).GetInt(i));
  return out;
}

}  // namespace

void DefineUnary(Registry& registry) {
  for (const Unary& unary : kUnary) {
    const auto kernel = [&unary](const OpView& op, const Result& result) {
      return Compute(unary, op, result);
    };
    Define(registry, unary.name, InferFor(unary.name), kernel, BoundFor(unary));
  }
  Define(registry, "BitwiseNot", InferSameShape, BitwiseNot);
}

}  // namespace graft::ops
