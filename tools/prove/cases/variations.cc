#include "tools/prove/cases/variations.h"

#include <set>

#include "tools/prove/cases/domains.h"

namespace graft::prove {
namespace {

using verify::Sample;
using Integers = std::vector<int64_t>;

// A list of integers that a form holds: a structural leaf, or a parameter.
struct IntegerPlace {
  int value = -1;
  int node = -1;
  int param = -1;

  Integers Get(const Form& form) const {
    if (value < 0) {
      const Datum& datum = form.sample.nodes[node].params[param];
      return datum.ToInts().value_or(Integers{datum.as_int()});
    }
    const Tensor& tensor = form.sample.values[value].tensor;
    Integers integers;
    for (int64_t i = 0; i < tensor.size(); ++i) integers.push_back(tensor.GetInt(i));
    return integers;
  }

  void Set(Form& form, const Integers& integers) const {
    if (value < 0) {
      Datum& datum = form.sample.nodes[node].params[param];
      datum = datum.Is(Datum::Kind::kInt) ? Datum::Int(integers[0]) : Datum::Ints(integers);
      return;
    }
    Tensor& tensor = form.sample.values[value].tensor;
    tensor = Tensor::Zeros(tensor.dtype(), tensor.shape());
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetInt(i, integers[i]);
  }
};

std::vector<IntegerPlace> IntegerPlaces(const Form& form) {
  std::vector<IntegerPlace> places;
  const std::vector<bool> is_structural = form.StructuralValues();
  for (int i = 0; i < std::ssize(is_structural); ++i) {
    if (form.IsLeaf(i) && is_structural[i] && IsInteger(form.sample.values[i].tensor.dtype()))
      places.push_back({.value = i});
  }
  verify::OpKnowledge none;
  for (int node = 0; node < std::ssize(form.sample.nodes); ++node) {
    const Sample::Node& one = form.sample.nodes[node];
    for (int i = 0; i < std::ssize(one.params); ++i) {
      const bool is_number = one.params[i].Is(Datum::Kind::kInt) &&
                             ValuesOf(*one.op, one.op->num_operands + i, {}, 0, none).empty();
      if (is_number || (one.op->param(i).kind == ArgKind::kInts && one.params[i].ToInts()))
        places.push_back({.node = node, .param = i});
    }
  }
  return places;
}

// Returns the leaves that hold data, and so can take any shape.
std::vector<int> DataLeaves(const Form& form) {
  std::vector<int> leaves;
  const std::vector<bool> is_structural = form.StructuralValues();
  for (int i = 0; i < std::ssize(is_structural); ++i) {
    if (form.IsLeaf(i) && !is_structural[i]) leaves.push_back(i);
  }
  return leaves;
}

const Shape& ShapeOf(const Form& form, int leaf) { return form.sample.values[leaf].tensor.shape(); }

// Returns false if the leaf would be too large.
bool Reshape(Form& form, int leaf, const Shape& shape) {
  if (ElementCount(shape).value_or(INT64_MAX) > kMaxElements) return false;
  const Tensor& tensor = form.sample.values[leaf].tensor;
  // An empty constant has lost its tag, and must not get another's.
  if (tensor.size() == 0 && ElementCount(shape) > 0 &&
      form.sample.values[leaf].kind == ValueKind::kConstant)
    return false;
  if (shape != tensor.shape()) form.Retype(leaf, tensor.dtype(), shape);
  return true;
}

bool VisitReshaped(Form form, int leaf, const Shape& shape, FormVisitor visit) {
  return !Reshape(form, leaf, shape) || visit(form);
}

bool VaryEverywhere(const Form& form, int64_t old_size, int64_t size, FormVisitor visit) {
  Form changed = form;
  for (const int leaf : DataLeaves(form)) {
    Shape shape = ShapeOf(form, leaf);
    std::ranges::replace(shape, old_size, size);
    if (!Reshape(changed, leaf, shape)) return true;
  }
  if (!visit(changed)) return false;
  for (const IntegerPlace& place : IntegerPlaces(form)) {
    Integers integers = place.Get(form);
    const bool has_axes =
        place.value < 0 && form.sample.nodes[place.node].op->param(place.param).name == "perm";
    if (!has_axes) std::ranges::replace(integers, old_size, size);
    place.Set(changed, integers);
  }
  return visit(changed);
}

bool VaryRanks(const Form& form, FormVisitor visit) {
  for (const int leaf : DataLeaves(form)) {
    const Shape& shape = ShapeOf(form, leaf);
    for (const int64_t size : {1, 2}) {
      Shape longer = shape;
      longer.insert(longer.begin(), size);
      if (!VisitReshaped(form, leaf, longer, visit)) return false;
    }
    if (!shape.empty() && !VisitReshaped(form, leaf, {shape.begin() + 1, shape.end()}, visit))
      return false;
  }
  return true;
}

bool VaryOrders(const Form& form, FormVisitor visit) {
  constexpr size_t kLongestList = 8;
  for (const IntegerPlace& place : IntegerPlaces(form)) {
    const Integers integers = place.Get(form);
    for (size_t i = 1; i < std::min(integers.size(), kLongestList); ++i) {
      Integers swapped = integers;
      std::swap(swapped[i - 1], swapped[i]);
      Form changed = form;
      place.Set(changed, swapped);
      if (!visit(changed)) return false;
    }
  }
  return true;
}

bool VaryChoices(const Form& form, verify::OpKnowledge& knowledge, FormVisitor visit) {
  for (size_t node = 0; node < form.sample.nodes.size(); ++node) {
    const OpDef& op = *form.sample.nodes[node].op;
    for (int i = 0; i < op.num_params(); ++i) {
      std::vector<Datum> values = ValuesOf(op, op.num_operands + i, {}, kNumericTypes, knowledge);
      values.emplace_back();
      for (const Datum& value : values) {
        Form changed = form;
        changed.sample.nodes[node].params[i] = value;
        if (!visit(changed)) return false;
      }
    }
  }
  return true;
}

bool VaryTypes(const Form& form, FormVisitor visit) {
  DTypeSet present = 0;
  for (const int leaf : DataLeaves(form))
    present |= DTypeBit(form.sample.values[leaf].tensor.dtype());
  for (const DType old_type : TypesIn(present & ~DTypeBit(DType::kBool))) {
    for (const DType dtype : TypesIn(kNumericTypes)) {
      Form changed = form;
      for (const int leaf : DataLeaves(form)) {
        if (form.sample.values[leaf].tensor.dtype() == old_type)
          changed.Retype(leaf, dtype, ShapeOf(form, leaf));
      }
      if (!visit(changed)) return false;
    }
  }
  return true;
}

bool VaryVersion(const Form& form, FormVisitor visit) {
  const Dialect& dialect = *form.sample.dialect;
  for (int version = 1; version <= dialect.newest; ++version) {
    Form changed = form;
    std::erase_if(changed.sample.versions,
                  [&](const auto& entry) { return entry.first == dialect.version_key(); });
    changed.sample.versions.emplace_back(dialect.version_key(), version);
    if (!visit(changed)) return false;
  }
  return true;
}

}  // namespace

bool VarySizes(const Form& form, std::span<const int64_t> sizes, FormVisitor visit) {
  for (const int64_t size : sizes) {
    std::set<int64_t> present;
    for (const int leaf : DataLeaves(form)) {
      for (size_t axis = 0; axis < ShapeOf(form, leaf).size(); ++axis) {
        Shape shape = ShapeOf(form, leaf);
        present.insert(std::exchange(shape[axis], size));
        if (!VisitReshaped(form, leaf, shape, visit)) return false;
      }
    }
    for (const int64_t old_size : present) {
      if (!VaryEverywhere(form, old_size, size, visit)) return false;
    }
  }
  return true;
}

bool VaryIntegers(const Form& form, std::span<const int64_t> numbers, FormVisitor visit) {
  for (const IntegerPlace& place : IntegerPlaces(form)) {
    const Integers integers = place.Get(form);
    for (size_t i = 0; i < integers.size(); ++i) {
      for (const int64_t number : numbers) {
        Integers others = integers;
        others[i] = number;
        Form changed = form;
        place.Set(changed, others);
        if (!visit(changed)) return false;
      }
    }
  }
  return true;
}

bool VaryTheRest(const Form& form, verify::OpKnowledge& knowledge, FormVisitor visit) {
  return VaryRanks(form, visit) && VaryOrders(form, visit) && VaryChoices(form, knowledge, visit) &&
         VaryTypes(form, visit) && VaryVersion(form, visit);
}

Form WithInputsDeclared(Form form, Declared how) {
  for (size_t i = 0; i < form.sample.values.size(); ++i) {
    Sample::Value& leaf = form.sample.values[i];
    if (leaf.kind != ValueKind::kInput) continue;
    leaf.type.shape.emplace();
    for (const int64_t size : leaf.tensor.shape()) {
      leaf.type.shape->push_back(Dim::Symbol(
          how == Declared::kByEqualNames ? Cat('n', size) : Cat('d', i, '_', leaf.type.rank())));
    }
    if (how == Declared::kWithoutRank) leaf.type.shape.reset();
  }
  return form;
}

}  // namespace graft::prove
