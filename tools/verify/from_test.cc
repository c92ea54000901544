// Variations of a test's graph: the same nodes, with other sizes, types, constants and parameters.
#include "tools/verify/generate.h"
#include "tools/verify/sampler.h"

namespace graft::verify {
namespace {

constexpr int64_t kMaxElements = 1 << 16;
constexpr double kChange = 0.15;

class TestSampler {
 public:
  TestSampler(const Case& test, Sample setting, const RuleSummary& summary, OpKnowledge& knowledge,
              Choices& choices)
      : test_(test.sample),
        root_(test.root),
        sampler_(std::move(setting), summary, knowledge, choices),
        evaluator_(sampler_.evaluator()),
        choices_(choices),
        values_(test_.values.size(), kAbsent) {}

  Generated Generate() {
    int root = -1;
    for (size_t i = 0; i < test_.nodes.size(); ++i) {
      const Sample::Node& model = test_.nodes[i];
      const std::vector<int> values = values_;
      const Key key = Key{} / "node" / i;
      const auto fill = [&](Sample::Node& node) {
        values_ = values;
        return Fill(key, model, node);
      };
      const auto results = std::span(test_.values).subspan(model.first_output, model.num_outputs);
      const std::optional<int> added = sampler_.AddNode(key, *model.op, fill, results);
      if (!added) return {{}, sampler_.failure(), static_cast<int>(i), -1, {}, evaluator_.effort()};
      if (i == root_) root = *added;
      for (int k = 0; k < model.num_outputs; ++k)
        values_[model.first_output + k] = evaluator_.sample().nodes.back().first_output + k;
    }
    std::vector<int> outputs;
    for (const int output : test_.outputs) {
      if (test_.values[output].kind == ValueKind::kResult) outputs.push_back(values_[output]);
    }
    return {sampler_.Finish(std::move(outputs), root_ + 1 == test_.nodes.size()),
            {},
            static_cast<int>(test_.nodes.size()),
            root,
            {},
            evaluator_.effort(),
            sampler_.at_edge()};
  }

 private:
  // Equal sizes change together, which keeps most graphs valid.
  int64_t SizeFor(int64_t size) {
    const Key key = Key{} / "size" / size;
    return size > 1 && choices_.Maybe(key, size > 6 ? 0.7 : 0.25) ? sampler_.DrawSize(key / "to")
                                                                  : size;
  }

  DType DTypeFor(DType dtype) {
    const Key key = Key{} / "dtype" / static_cast<uint64_t>(dtype);
    return IsFloat(dtype) && choices_.Maybe(key, kChange)
               ? sampler_.DrawDType(key / "to", kAllTypes, DType::kUnknown)
               : dtype;
  }

  std::optional<Sample::Value> Vary(Key key, const Sample::Value& model) {
    const bool has_tensor = model.tensor.dtype() != DType::kUnknown;
    const bool constant = model.kind == ValueKind::kConstant;
    Type type = model.type;
    if (has_tensor && !type.has_rank()) type.shape = model.tensor.type().shape;
    type.dtype = DTypeFor(has_tensor ? model.tensor.dtype() : type.dtype);
    if (!IsNumeric(type.dtype) || !type.has_rank()) return std::nullopt;
    Shape shape;
    for (Dim& dim : *type.shape) {
      const Key own = key / shape.size();
      const bool changed = choices_.Maybe(own, 0.03);
      shape.push_back(changed            ? sampler_.DrawSize(own / "to")
                      : dim.is_number()  ? SizeFor(dim.number())
                      : dim.is_unknown() ? sampler_.DrawSize(own / "to")
                                         : sampler_.DrawSize(Key{} / "symbol" / dim.ToString()));
      if (changed || dim.is_number()) dim = shape.back();
    }
    if (choices_.Maybe(key / "higher rank", 0.03)) {
      shape.insert(shape.begin(), sampler_.DrawSize(key / "first"));
      type.shape->insert(type.shape->begin(), shape[0]);
    }
    if (ElementCount(shape).value_or(INT64_MAX) > kMaxElements) return std::nullopt;
    if (!has_tensor || model.tensor.size() == 0 || choices_.Maybe(key / "elements", 0.25))
      return {{model.kind, sampler_.DrawElements(key, type.dtype, shape, constant, {}), type}};
    const absl::StatusOr<Tensor> source = ConvertExactly(model.tensor, type.dtype);
    if (!source.ok()) return std::nullopt;
    std::string bytes(PackedBytes(type.dtype, *ElementCount(shape)), 0);
    for (size_t i = 0; i < bytes.size(); ++i)
      bytes[i] = source->bytes()[i % source->bytes().size()];
    return {{model.kind, *Tensor::FromBytes(type.dtype, shape, std::move(bytes)), type}};
  }

  bool FillOperand(Key key, int source, Sample::Node& node, int position) {
    if (values_[source] != kAbsent) {
      OperandOf(node, position) = values_[source];
      return true;
    }
    const Sample::Value& model = test_.values[source];
    const bool is_data = node.op->OperandAt(position)->kind == ArgKind::kAny;
    const bool constant = model.kind == ValueKind::kConstant;
    const bool has_type =
        constant || (model.type.has_rank() && model.type.dtype != DType::kUnknown);
    if (!is_data && constant && position < node.op->num_operands) {
      if (!FillArg(key, ToNested(model.tensor), node, position)) return false;
    } else if (!has_type || (!model.type.quantization && choices_.Maybe(key / "anew", 0.08))) {
      if (!sampler_.DrawOperand(key / "new", node, position, {.constant = constant})) return false;
    } else {
      std::optional<Sample::Value> leaf = Vary(key, model);
      if (!leaf) return false;
      OperandOf(node, position) = evaluator_.AddLeaf(*std::move(leaf));
    }
    values_[source] = OperandOf(node, position);
    return true;
  }

  bool FillArg(Key key, Datum datum, Sample::Node& node, int index) {
    enum Way : uint8_t { kKept, kResized, kAnew, kOneItem };
    std::optional<Shape> list = datum.ToInts();
    const double items = list && !list->empty() ? 1 : 0;
    const int way = choices_.Pick(key / "change", {1, 0.5 * items, kChange, kChange * items});
    if (way == kAnew) {
      datum = sampler_.DrawArg(key / "new", node, index, {});
    } else if (way == kOneItem) {
      (*list)[choices_.Below(key / "item", list->size())] =
          sampler_.DrawItem(key / "to", node, index, {}).as_int();
    } else if (way == kResized) {
      for (int64_t& item : *list) item = SizeFor(item);
    }
    if (way == kOneItem || way == kResized) datum = Datum::Ints(*list);
    return !datum.is_unknown() && sampler_.SetArg(key, node, index, datum, {});
  }

  bool Fill(Key key, const Sample::Node& model, Sample::Node& node) {
    const OpDef& op = *model.op;
    node.num_outputs = model.num_outputs;
    for (const bool data : {true, false}) {
      for (int i = 0; i < model.operands.size(); ++i) {
        if (model.operands[i] == kAbsent || (op.OperandAt(i)->kind == ArgKind::kAny) != data)
          continue;
        if (!FillOperand(key / i, model.operands[i], node, i)) return false;
      }
    }
    for (int i = 0; i < op.args.size(); ++i) {
      const bool is_operand = i < op.num_operands;
      if (is_operand && (op.args[i].kind == ArgKind::kAny || OperandOf(node, i) != kAbsent))
        continue;
      const Datum param = is_operand ? Datum() : model.params[i - op.num_operands];
      if (!FillArg(key / op.args[i].name, param, node, i)) return false;
    }
    return true;
  }

  const Sample& test_;
  int root_;
  Sampler sampler_;
  SampleEvaluator& evaluator_;
  Choices& choices_;
  std::vector<int> values_;  // The sample's, by the test's.
};

}  // namespace

Generated FromTest(const Case& test, const RuleSummary& summary, OpKnowledge& knowledge,
                   Choices& choices) {
  Sample setting = {test.sample.catalog, test.sample.dialect, test.sample.versions};
  DrawVersion(choices, setting);
  return TestSampler(test, std::move(setting), summary, knowledge, choices).Generate();
}

}  // namespace graft::verify
