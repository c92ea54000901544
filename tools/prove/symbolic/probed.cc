// The operators whose kernels themselves tell what they do. One that moves elements is run on their
// numbers, and one that is linear in an operand on tensors that have a single one.
#include "runtime/ops/define.h"
#include "runtime/tensor/walk.h"
#include "tools/prove/symbolic/step.h"

namespace graft::prove {
namespace {

// The most that the number of runs times the size of their results may be.
constexpr int64_t kMaxProbeWork = 1 << 19;

// Returns the elements' numbers, from `first` on.
Tensor Numbered(DType dtype, const Shape& shape, int64_t first) {
  Tensor tensor = Tensor::Zeros(dtype, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetInt(i, first + i);
  return tensor;
}

Tensor OneHot(DType dtype, const Shape& shape, int64_t at) {
  Tensor tensor = Tensor::Zeros(dtype, shape);
  tensor.SetInt(at, 1);
  return tensor;
}

DType ProbeType(const Application& node) {
  const int var = node.op->args[0].type_var;
  const bool has_doubles =
      var < 0 || (node.op->type_vars[var].In(node.version) & DTypeBit(DType::kF64)) != 0;
  return has_doubles ? DType::kF64 : DType::kF32;
}

// Finds what each element of the first operand gives to each of the result.
absl::Status ProbeEach(const Application& node, Probed& probed) {
  const DType dtype = ProbeType(node);
  const Shape& shape = node.operands[0]->shape;
  Trial::Operands operands = StandIns(node);
  operands[0] = Tensor::Zeros(dtype, shape);
  Trial trial(node, operands);
  GRAFT_ASSIGN(const std::vector<Tensor> zeros, trial.Run());
  for (int64_t k = 0; k < zeros[0].size(); ++k) {
    if (zeros[0].GetDouble(k) != 0) return absl::CancelledError();
  }
  probed.sums.resize(zeros[0].size());
  for (int64_t i = 0; i < Volume(shape); ++i) {
    GRAFT_ASSIGN(const std::vector<Tensor> y, trial.RunWith(0, OneHot(dtype, shape, i)));
    for (int64_t k = 0; k < y[0].size(); ++k) {
      if (y[0].GetDouble(k) != 0) probed.sums[k].push_back({i, 0, y[0].GetDouble(k)});
    }
  }
  return absl::OkStatus();
}

// Finds the pairs of elements of two operands whose products each element of the result sums.
absl::Status ProbePairs(const Application& node, Probed& probed) {
  const DType dtype = ProbeType(node);
  const Shape& left = node.operands[0]->shape;
  const Shape& right = node.operands[1]->shape;
  Trial numbers(node, {Numbered(dtype, left, 1), Tensor::Zeros(dtype, right)});
  Trial counts(node, {Filled(dtype, left, 1), Tensor::Zeros(dtype, right)});
  GRAFT_ASSIGN(const std::vector<Tensor> zeros, numbers.Run());
  probed.sums.resize(zeros[0].size());
  for (int64_t j = 0; j < Volume(right); ++j) {
    GRAFT_ASSIGN(const std::vector<Tensor> y, numbers.RunWith(1, OneHot(dtype, right, j)));
    GRAFT_ASSIGN(const std::vector<Tensor> count, counts.RunWith(1, OneHot(dtype, right, j)));
    for (int64_t k = 0; k < y[0].size(); ++k) {
      if (count[0].GetDouble(k) == 0) continue;
      if (count[0].GetDouble(k) != 1) return absl::CancelledError();
      probed.sums[k].push_back({static_cast<int64_t>(y[0].GetDouble(k)) - 1, j, 1});
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<const Probed*> Probe(Context& context, const Application& node, bool is_product,
                                    int64_t result_size) {
  if (node.operands[is_product]->size() * result_size > kMaxProbeWork)
    return absl::ResourceExhaustedError("its tensors are too large");
  const auto [entry, is_new] = context.probed.try_emplace(Signature(node));
  if (!is_new) return &entry->second;
  context.effort += Volume(node.operands[is_product]->shape) * (2 + node.operands[0]->size() / 64);
  absl::Status status =
      is_product ? ProbePairs(node, entry->second) : ProbeEach(node, entry->second);
  if (status.ok()) return &entry->second;
  context.probed.erase(entry);
  return status;
}

absl::Status Sums(Step& step, const Application& node, bool is_product) {
  GRAFT_ASSIGN(const Probed* probed,
               Probe(step.context, node, is_product, Volume(step.results[0].shape)));
  const auto bare = [&](Element x) { return Unwrapped(x, step.results[0].dtype); };
  for (const auto& sum : probed->sums) {
    std::vector<Element> parts;
    for (const auto& [left, right, factor] : sum) {
      const Element x = bare(step.in(0).elements[left]);
      parts.push_back(is_product ? x * bare(step.in(1).elements[right]) : x * factor);
    }
    step.out().push_back(StoredAs(SumOf(step.context.terms, parts), step.results[0].dtype));
  }
  return absl::OkStatus();
}

absl::Status Linear(Step& step) { return Sums(step, step.node, false); }

// Sums the products of the first two operands, as if the node had no other and no `factors`.
absl::Status Products(Step& step, std::initializer_list<std::string_view> factors = {}) {
  Application plain = step.node;
  plain.operands.resize(2);
  for (const std::string_view name : factors)
    plain.params[plain.op->FindArg(name) - plain.op->num_operands] = {};
  return Sums(step, plain, true);
}

absl::Status Convolution(Step& step) {
  GRAFT_TRY(Products(step));
  const Lanes lanes(step.results[0].shape, 1);
  for (int64_t i = 0; step.node.has(2) && i < step.results[0].size(); ++i)
    step.out()[i] = step.out()[i] + step.in(2).elements[i / lanes.inner % lanes.size];
  return absl::OkStatus();
}

absl::Status Gemm(Step& step) {
  GRAFT_TRY(Products(step, {"alpha", "beta"}));
  const Shape& shape = step.results[0].shape;
  ForEachBroadcast(
      shape, step.node.has(2) ? step.in(2).shape : Shape(), {}, [&](int64_t i, int64_t k, int64_t) {
        Element y = Unwrapped(step.out()[i], step.results[0].dtype) * step.Param("alpha");
        if (step.node.has(2)) y = y + step.in(2).elements[k] * step.Param("beta");
        step.out()[i] = StoredAs(y, step.results[0].dtype);
      });
  return absl::OkStatus();
}

absl::Status Einsum(Step& step) {
  const size_t count = step.node.operands.size();
  return count == 1 ? Linear(step) : count == 2 ? Products(step) : absl::CancelledError();
}

// Where a product of quantized operands has them. Each scale lies just before its zero point.
struct QuantizedProduct {
  const char* plain;  // The operator that does the same to floats.
  int left_zero, right, right_zero;
  bool requantizes = false;  // Its result's scale and zero point follow, and then a bias.
};

absl::Status ProductOfSteps(Step& step, const QuantizedProduct& where) {
  const Application& node = step.node;
  const bool is_conv = std::string_view(where.plain) == "Conv";
  Application plain = {
      node.catalog, node.op->dialect->FindOp(where.plain), node.version, {}, {}, 1};
  for (int i = 0; i < plain.op->num_params(); ++i)
    plain.params.push_back(
        node.params[node.op->FindArg(plain.op->param(i).name) - node.op->num_operands]);
  // A vector runs along the filters of a convolution, or the columns of a matrix.
  const auto at = [&](int operand, const Shape& shape, int axis, int64_t i) {
    if (!node.has(operand)) return step.Of(0);
    const Array& vector = step.in(operand);
    if (vector.size() == 1) return vector.elements[0];
    const Lanes lanes(shape, is_conv ? axis : std::ssize(shape) - 1);
    return vector.elements[i / lanes.inner % lanes.size];
  };
  for (const auto& [operand, zero] :
       {std::pair(0, where.left_zero), std::pair(where.right, where.right_zero)}) {
    Array centred = step.in(operand);
    centred.dtype = DType::kF32;
    for (int64_t i = 0; i < centred.size(); ++i)
      centred.elements[i] = centred.elements[i] - at(zero, centred.shape, 0, i);
    plain.operands.push_back(Share(std::move(centred)));
  }
  Step sums = {step.context, plain, step.op, {{DType::kF32}}};
  GRAFT_TRY(Products(sums));
  const Array& result = step.results[0];
  const auto [low, high] = LimitsOf(result.dtype);
  for (int64_t i = 0; i < sums.results[0].size(); ++i) {
    const auto own = [&](int operand) { return at(operand, result.shape, 1, i); };
    Element y = sums.out()[i];
    if (where.requantizes) {
      y = RoundedToEven((y + own(8)) * own(1) * own(4) / own(6)) + own(7);
      y = Min(Max(y, y.Of(low)), y.Of(high));
    }
    step.out().push_back(where.requantizes ? y : StoredAs(y, result.dtype));
  }
  return absl::OkStatus();
}

// The first of equal elements wins, so the index is that of the first which equals the largest.
absl::Status MaxPool(Step& step) {
  Application values = step.node;
  values.num_outputs = 1;
  GRAFT_ASSIGN(const Probed* probed,
               Probe(step.context, values, false, Volume(step.results[0].shape)));
  const bool is_indexed = step.results.size() > 1 && ops::IntArg(step.op, "storage_order") == 0;
  for (const auto& members : probed->sums) {
    std::vector<Element> window;
    for (const Probed::Summand& member : members)
      window.push_back(step.in(0).elements[member.left]);
    const Element largest = step.out().emplace_back(MaxOf(step.context.terms, window));
    if (!is_indexed) continue;
    Element index = step.Of(members.back().left);
    for (size_t k = members.size() - 1; k-- > 0;)
      index = Where(window[k] < largest, index, step.Of(members[k].left));
    step.results[1].elements.push_back(index);
  }
  return absl::OkStatus();
}

absl::Status LpPool(Step& step) {
  const Element p = step.Of(ops::IntArg(step.op, "p"));
  GRAFT_ASSIGN(const Probed* probed,
               Probe(step.context, step.node, false, Volume(step.results[0].shape)));
  for (const auto& members : probed->sums) {
    std::vector<Element> powers;
    for (const Probed::Summand& member : members) {
      const Element& x = step.in(0).elements[member.left];
      powers.push_back(p.constant() == 2 ? x * x : Pow(Abs(x), p));
    }
    step.out().push_back(Pow(SumOf(step.context.terms, powers), step.Of(1) / p));
  }
  return absl::OkStatus();
}

// With a reduction, each element of the data meets those updates that land on it.
absl::Status Scatter(Step& step) {
  const std::string reduction = ops::TextArg(step.op, "reduction");
  const DType dtype = ProbeType(step.node);
  Application adding = step.node;
  adding.params[adding.op->FindArg("reduction") - adding.op->num_operands] = Datum::String("add");
  Trial::Operands operands = StandIns(adding);
  operands[0] = Tensor::Zeros(dtype, step.in(0).shape);
  Trial trial(adding, operands);
  step.out() = step.in(0).elements;
  for (int64_t j = 0; j < step.in(2).size(); ++j) {
    GRAFT_ASSIGN(const std::vector<Tensor> y, trial.RunWith(2, OneHot(dtype, step.in(2).shape, j)));
    for (int64_t k = 0; k < y[0].size(); ++k) {
      if (y[0].GetDouble(k) == 0) continue;
      const Element a = AsNumber(step.out()[k]);
      const Element b = AsNumber(step.in(2).elements[j]);
      step.out()[k] = StoredAs(reduction == "add"   ? a + b
                               : reduction == "mul" ? a * b
                               : reduction == "max" ? Max(a, b)
                                                    : Min(a, b),
                               step.results[0].dtype);
    }
  }
  return absl::OkStatus();
}

const Datum& ParamOf(const Application& node, std::string_view name) {
  return node.params[node.op->FindArg(name) - node.op->num_operands];
}

bool IsSpelled(const Application& node, std::string_view name, std::string_view text) {
  return !ParamOf(node, name).is_none() && ParamOf(node, name).text() == text;
}

bool HasText(const Application& node, std::string_view name, std::string_view usual) {
  return ParamOf(node, name).is_none() || IsSpelled(node, name, usual);
}

}  // namespace

std::vector<int> MovedOperands(const Application& node) {
  const OpDef& op = *node.op;
  const bool is_onnx = op.dialect->name == "onnx";
  if (op.name == "Identity") return {};
  if (op.moves_data || op.name == "ResizeNearestNeighbor" || op.name == "MirrorPad") return {0};
  std::vector<int> moved;
  for (int i = 0; i < std::ssize(node.operands); ++i) {
    if (node.has(i) && (op.OperandAt(i)->moved || (is_onnx && op.name == "Concat")))
      moved.push_back(i);
  }
  if (!is_onnx || !moved.empty()) return moved;
  if (op.name == "Pad") return node.has(2) ? std::vector{0, 2} : std::vector{0};
  if (op.name == "OneHot") return {2};
  if (op.name == "ScatterND" || op.name == "ScatterElements")
    return HasText(node, "reduction", "none") ? std::vector{0, 2} : moved;
  const bool only_picks = op.name == "Resize" && HasText(node, "mode", "nearest") &&
                          !IsSpelled(node, "coordinate_transformation_mode", "tf_crop_and_resize");
  return op.name == "Trilu" || only_picks ? std::vector{0} : moved;
}

absl::StatusOr<std::vector<Array>> Move(Context& context, const Application& node,
                                        std::span<const int> moved) {
  const DType dtype = node.operands[moved[0]]->dtype;
  std::vector<Element> numbered = {StoredAs({&context.terms, context.terms.Constant(0)}, dtype)};
  Application rest = node;
  for (const int operand : moved) rest.operands[operand] = nullptr;
  Trial::Operands operands = StandIns(rest);
  for (const int operand : moved) {
    const Array& array = *node.operands[operand];
    operands[operand] = Numbered(DType::kF32, array.shape, std::ssize(numbered));
    numbered.insert(numbered.end(), array.elements.begin(), array.elements.end());
  }
  GRAFT_ASSIGN(const std::vector<Tensor> places, Trial(node, operands).Run());
  std::vector<Array> results;
  for (const Tensor& tensor : places) {
    Array& result = results.emplace_back(dtype, tensor.shape());
    for (int64_t i = 0; i < tensor.size(); ++i) {
      const double place = tensor.GetDouble(i);
      if (!(place >= 0 && place < numbered.size()) || place != static_cast<int64_t>(place))
        return Unsupported(node.op->name, " does more than move elements");
      result.elements.push_back(numbered[static_cast<size_t>(place)]);
    }
  }
  return results;
}

void AddProbed(SemanticsTable& table) {
  const auto linear_in_floats = [](Step& step) {
    return IsFloat(step.in(0).dtype) ? Linear(step) : absl::CancelledError();
  };
  for (const char* name : {"onnx.AveragePool", "onnx.Resize", "onnx.Upsample", "tf.ResizeBilinear",
                           "tfl.ResizeBilinear"})
    table[name] = {linear_in_floats};
  table["onnx.CumSum"] = {Linear};
  table["onnx.MatMul"] = {[](Step& step) { return Products(step); }};
  table["onnx.Gemm"] = {Gemm};
  table["onnx.Conv"] = table["onnx.ConvTranspose"] = {Convolution};
  for (const auto& [name, where] :
       {std::pair("onnx.ConvInteger", QuantizedProduct{"Conv", 2, 1, 3}),
        {"onnx.MatMulInteger", {"MatMul", 2, 1, 3}},
        {"onnx.QLinearConv", {"Conv", 2, 3, 5, true}},
        {"onnx.QLinearMatMul", {"MatMul", 2, 3, 5, true}}})
    table[name] = {[where = where](Step& step) { return ProductOfSteps(step, where); }};
  table["onnx.Einsum"] = {Einsum};
  table["onnx.LpPool"] = {LpPool};
  table["onnx.MaxPool"] = {MaxPool};
  table["onnx.ScatterND"] = table["onnx.ScatterElements"] = {Scatter};
}

}  // namespace graft::prove
