// Reading what the user says of the inputs.
#include <charconv>
#include <set>

#include "debug/inputs.h"
#include "driver/interface.h"
#include "formats/npy.h"

namespace graft {
namespace {

absl::Status SetSize(const std::string& name, int64_t size, Sizes& sizes) {
  const int64_t held = sizes.try_emplace(name, size).first->second;
  // Dimensions without a name need not agree.
  if (held == size || name.starts_with('?')) return absl::OkStatus();
  return Invalid('`', name, "` cannot be both ", held, " and ", size);
}

absl::Status AddSize(const Graph& graph, std::string_view text, Sizes& sizes) {
  const size_t equals = text.rfind('=');
  int64_t size = -1;
  const char* end = std::from_chars(text.begin() + (equals + 1), text.end(), size).ptr;
  if (equals == std::string_view::npos || end != text.end() || size < 0)
    return Invalid("write it as NAME=128");
  std::set<std::string> names;
  for (const ValueId input : graph.region(Graph::kMain).inputs) {
    const Type& type = graph.declared_type(input);
    for (int axis = 0; type.has_rank() && axis < type.rank(); ++axis) {
      if (!(*type.shape)[axis].is_number()) names.insert(SizeName((*type.shape)[axis], axis));
    }
  }
  const std::string name(text.substr(0, equals));
  if (names.contains(name)) return SetSize(name, size, sizes);
  return Invalid("no input has a dimension `", name, "`; they have ",
                 names.empty() ? "fixed shapes" : Join(names));
}

absl::Status AddFile(const Graph& graph, const std::string& text, GivenInputs& given) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos) return Invalid("write it as NAME=FILE.npy");
  GRAFT_ASSIGN(const ValueId input, FindInput(graph, std::string_view(text).substr(0, equals)));
  GRAFT_ASSIGN(Tensor tensor, ReadNpy(text.substr(equals + 1)));
  Type type = graph.declared_type(input);
  type.quantization.reset();
  // NumPy makes 64-bit arrays unless it is told otherwise.
  if (IsNumeric(type.dtype) && IsNumeric(tensor.dtype()) && tensor.dtype() != type.dtype) {
    GRAFT_ASSIGN(tensor, ConvertExactly(tensor, type.dtype));
  }
  if (ProvablyDiffer(tensor.type(), type))
    return Invalid("the array is ", tensor.type().ToString(), ", but the input is ",
                   type.ToString());
  for (int axis = 0; type.has_rank() && axis < type.rank(); ++axis) {
    if (const Dim& dim = (*type.shape)[axis]; !dim.is_number())
      GRAFT_TRY(SetSize(SizeName(dim, axis), tensor.shape()[axis], given.sizes));
  }
  if (given.tensors.try_emplace(input, std::move(tensor)).second) return absl::OkStatus();
  return Invalid("the input is given twice");
}

}  // namespace

absl::StatusOr<GivenInputs> ParseInputs(const Graph& graph, const std::vector<std::string>& files,
                                        const std::vector<std::string>& sizes) {
  GivenInputs given;
  for (const std::string& text : sizes)
    GRAFT_TRY(InContext("--dim " + text, AddSize(graph, text, given.sizes)));
  for (const std::string& text : files)
    GRAFT_TRY(InContext("--input " + text, AddFile(graph, text, given)));
  return given;
}

}  // namespace graft
