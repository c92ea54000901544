#include "tools/prove/cases/generalize.h"

#include "tools/verify/cut.h"
#include "tools/verify/fire.h"

namespace graft::prove {
namespace {

using verify::Sample;

bool IsAmong(std::span<const double> numbers, double number, DType dtype) {
  return std::ranges::any_of(numbers, [&](double one) {
    return std::abs(one - number) <= (IsFloat(dtype) ? 1e-5 + Epsilon(dtype) : 0) * std::abs(one);
  });
}

// Frees a constant. With `twins`, it also takes the place of the later ones that are equal to it.
void FreeConstant(Form& form, int value, double tag, bool twins) {
  Sample::Value& leaf = form.sample.values[value];
  for (Sample::Node& node : form.sample.nodes) {
    for (int& operand : node.operands) {
      if (twins && operand > value && !form.is_free[operand] &&
          form.sample.values[operand].kind == ValueKind::kConstant &&
          form.sample.values[operand].tensor == leaf.tensor)
        operand = value;
    }
  }
  const bool is_bool = leaf.tensor.dtype() == DType::kBool && leaf.tensor.size() > 0;
  leaf.tensor =
      Filled(leaf.tensor.dtype(), leaf.tensor.shape(), is_bool ? leaf.tensor.GetInt(0) == 0 : tag);
  form.is_free[value] = true;
}

// Frees a parameter. With `twins`, the equal ones become the same unknown.
void FreeParameter(Form& form, size_t node, size_t index, double tag, bool twins) {
  const Datum old = std::exchange(form.sample.nodes[node].params[index], Datum::Float(tag));
  for (Sample::Node& other : form.sample.nodes) {
    if (twins) std::ranges::replace(other.params, old, Datum::Float(tag));
  }
}

}  // namespace

std::optional<std::string> Obstacle(const Sample& sample) {
  for (const Sample::Value& value : sample.values) {
    if (value.type.quantization) return "it was only found to fire on quantized tensors";
  }
  for (const Sample::Value& value : sample.values) {
    const DType dtype = value.tensor.dtype();
    if (dtype == DType::kOther) return "it was only found to fire on sequences";
    if (!IsNumeric(dtype)) return Cat("it was only found to fire on ", DTypeName(dtype));
    if (value.tensor.size() > kMaxElements) return "it was only found to fire on large tensors";
  }
  return std::nullopt;
}

verify::Case WithoutProducers(verify::Case instance, const Rule& rule) {
  for (int node = instance.root; node-- > 0;) {
    std::optional<verify::Case> cut =
        verify::WithInputFor(instance, instance.sample.nodes[node].first_output);
    if (cut && cut->sample.nodes.size() < instance.sample.nodes.size() &&
        verify::Rewritten(rule, cut->sample, cut->root))
      return WithoutProducers(*std::move(cut), rule);
  }
  return instance;
}

Form WithFreeInputs(verify::Case instance) {
  Form form = {std::move(instance)};
  const std::vector<bool> is_structural = form.StructuralValues();
  for (size_t i = 0; i < is_structural.size(); ++i)
    form.is_free.push_back(form.sample.values[i].kind == ValueKind::kInput && !is_structural[i]);
  return form;
}

Form WithFreeConstants(Form form, Checker& checker, const Literals& literals,
                       std::span<const double> kept) {
  const int matches = checker.CountMatches(form);
  const auto try_to = [&](absl::FunctionRef<void(Form&, double tag, bool twins)> free) {
    for (const bool twins : {false, true}) {
      Form freer = form;
      const std::optional<double> tag = freer.TakeTag(literals.tags);
      if (!tag) return;
      free(freer, *tag, twins);
      if (checker.CountMatches(freer) < matches) continue;
      form = std::move(freer);
      return;
    }
  };
  const std::vector<bool> is_structural = form.StructuralValues();
  for (int i = 0; i < std::ssize(is_structural); ++i) {
    const Sample::Value& leaf = form.sample.values[i];
    if (leaf.kind != ValueKind::kConstant || is_structural[i] ||
        (leaf.tensor.size() > 0 && IsAmong(kept, leaf.tensor.GetDouble(0), leaf.tensor.dtype())))
      continue;
    try_to([i](Form& freer, double tag, bool twins) { FreeConstant(freer, i, tag, twins); });
  }
  for (size_t node = 0; node < form.sample.nodes.size(); ++node) {
    for (size_t i = 0; i < form.sample.nodes[node].params.size(); ++i) {
      const Datum param = form.sample.nodes[node].params[i];
      if (!param.Is(Datum::Kind::kFloat) || form.IsTag(param) ||
          IsAmong(kept, param.as_double(), DType::kF32))
        continue;
      try_to(
          [=](Form& freer, double tag, bool twins) { FreeParameter(freer, node, i, tag, twins); });
    }
  }
  return form;
}

}  // namespace graft::prove
