// Reading what the user says of the inputs.
#include <charconv>
#include <set>

#include "driver/interface.h"
#include "formats/npy.h"
#include "tools/compare/entry_points.h"
#include "tools/compare/inputs.h"

namespace graft {
namespace {

absl::Status BothSizes(std::string_view name, int64_t first, int64_t second) {
  return first == second ? absl::OkStatus()
                         : Invalid('`', name, "` cannot be both ", first, " and ", second);
}

absl::Status AddSize(const Graph& graph, std::string_view text, Sizes& sizes) {
  const size_t equals = text.rfind('=');
  int64_t size = -1;
  const char* end = std::from_chars(text.begin() + (equals + 1), text.end(), size).ptr;
  if (equals == std::string_view::npos || end != text.end() || size < 0)
    return Invalid("write it as NAME=128");
  std::set<std::string> names;
  for (const EntryPoint& entry : EntryPoints(graph)) {
    ForEachOpenAxis(graph, entry.region, [&](ValueId input, int axis) {
      names.insert(SizeName((*graph.declared_type(input).shape)[axis], axis));
      names.insert(AxisName(graph, input, axis));
    });
  }
  const std::string name(text.substr(0, equals));
  if (names.contains(name))
    return BothSizes(name, sizes.try_emplace(name, size).first->second, size);
  return Invalid("no input has a dimension `", name, "`; they have ",
                 names.empty() ? "fixed shapes" : Join(names));
}

absl::StatusOr<Tensor> AsInput(Tensor tensor, Type type) {
  type.quantization.reset();
  // NumPy makes 64-bit arrays unless it is told otherwise.
  if (IsNumeric(type.dtype) && IsNumeric(tensor.dtype()) && tensor.dtype() != type.dtype) {
    GRAFT_ASSIGN(tensor, ConvertExactly(tensor, type.dtype));
  }
  if (!ProvablyDiffer(tensor.type(), type)) return tensor;
  return Invalid("the array is ", tensor.type().ToString(), ", but the input is ", type.ToString());
}

// An array must keep to the `stated` sizes, but two arrays need not agree on that of a name.
absl::Status AddTensor(const Graph& graph, ValueId input, const Tensor& tensor, const Sizes& stated,
                       GivenInputs& given) {
  const Type& type = graph.declared_type(input);
  for (int axis = 0; type.has_rank() && axis < type.rank(); ++axis) {
    if ((*type.shape)[axis].is_number()) continue;
    const int64_t size = tensor.shape()[axis];
    const std::string own = AxisName(graph, input, axis);
    if (stated.contains(own)) GRAFT_TRY(BothSizes(own, stated.at(own), size));
    given.sizes.try_emplace(own, size);
    given.sizes.try_emplace(SizeName((*type.shape)[axis], axis), size);
  }
  if (given.tensors.try_emplace(input, tensor).second) return absl::OkStatus();
  return Invalid("the input is given twice");
}

absl::Status AddArray(const Graph& graph, const std::string& name,
                      const absl::StatusOr<Tensor>& read, const Sizes& stated, GivenInputs& given) {
  std::vector<ValueId> inputs;
  for (const EntryPoint& entry : EntryPoints(graph)) {
    std::ranges::copy_if(graph.region(entry.region).inputs, std::back_inserter(inputs),
                         [&](ValueId input) { return !name.empty() && graph.name(input) == name; });
  }
  if (inputs.empty()) return FindInput(graph, name).status();
  GRAFT_ASSIGN(const Tensor array, read);
  absl::Status misfit;
  bool used = false;
  for (const ValueId input : inputs) {
    absl::StatusOr<Tensor> tensor = AsInput(array, graph.declared_type(input));
    misfit.Update(tensor.status());
    if (!tensor.ok()) continue;
    GRAFT_TRY(AddTensor(graph, input, *tensor, stated, given));
    used = true;
  }
  return used ? absl::OkStatus() : misfit;
}

absl::Status AddFile(const Graph& graph, const std::string& text, const Sizes& stated,
                     GivenInputs& given) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos) return Invalid("write it as NAME=FILE.npy");
  return AddArray(graph, text.substr(0, equals), ReadNpy(text.substr(equals + 1)), stated, given);
}

}  // namespace

absl::StatusOr<GivenInputs> ParseInputs(const Graph& graph, const std::vector<std::string>& files,
                                        const std::vector<std::string>& sizes,
                                        const std::map<std::string, Tensor>& arrays) {
  GivenInputs given;
  for (const std::string& text : sizes)
    GRAFT_TRY(InContext("--dim " + text, AddSize(graph, text, given.sizes)));
  const Sizes stated = given.sizes;
  for (const std::string& text : files)
    GRAFT_TRY(InContext("--input " + text, AddFile(graph, text, stated, given)));
  for (const auto& [name, array] : arrays)
    GRAFT_TRY(
        InContext(Cat("the array `", name, '`'), AddArray(graph, name, array, stated, given)));
  return given;
}

}  // namespace graft
