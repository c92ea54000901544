#include "tools/lsp/language/built_ins.h"

#include <algorithm>

namespace graft::lsp {
namespace {

constexpr BuiltInFunction kFunctions[] = {
    {"abs", "c", "The absolute value of each element."},
    {"all", "c", "Whether every element is true."},
    {"any", "c", "Whether some element is true."},
    {"broadcast_to", "c, shape", "The constant, broadcast to that shape."},
    {"cast", "c, dtype", "The constant, converted to that element type."},
    {"ceil", "c", "Each element, rounded up."},
    {"characters", "text", "The list of a string's characters."},
    {"compose", "perms, rank", "The permutation that has the effect of these, one after another."},
    {"concat", "list, axis", "The constants, joined along that axis."},
    {"decoded", "v", "A constant, or the elements of a tensor that the file stores sparsely."},
    {"dequantized", "c", "The real numbers that a quantized constant stands for."},
    {"dtype", "v", "The element type."},
    {"elements", "v",
     "The flat list of a constant, or of a small integer tensor that is known symbolically."},
    {"flatten", "xs", "The list, with the items of each list in it in that list's place."},
    {"floor", "c", "Each element, rounded down."},
    {"fold", "n, bytes?",
     "The node's result, or the list of its results, if its operands are constant and the result "
     "takes at most so many bytes."},
    {"has", "argument", "In a declaration: whether the node itself gives that argument."},
    {"inverse", "p", "The permutation that undoes p."},
    {"iota", "n", "The list from 0 up to n - 1."},
    {"is_const", "v", "Whether a value, a dimension or a list is constant."},
    {"is_named", "n, glob", "Whether the node's name matches the glob."},
    {"is_quantized", "v", "Whether the value has a scale and a zero point."},
    {"len", "xs", "The number of items."},
    {"magnitude", "c", "The largest absolute value: 0 if c is empty, and NaN if c holds one."},
    {"max", "a, b?", "The largest element of a, or the larger of a and b, element by element."},
    {"min", "a, b?", "The smallest element of a, or the smaller of a and b, element by element."},
    {"name", "n", "The node's name, or else its first output's."},
    {"operands", "n", "The list of the node's operands."},
    {"opset", "", "The model's version of the rule's dialect."},
    {"owned_bytes", "n", "The bytes of the constants that only this node uses."},
    {"per_channel", "c, axis, shape",
     "The constant as a vector along that axis, or `none` if it varies elsewhere or widens the "
     "shape."},
    {"permute", "xs, p", "The list whose i-th item is xs[p[i]]."},
    {"producer", "v", "The node that computes the value, or `none`."},
    {"product", "c", "The product of the elements."},
    {"provably", "condition", "The condition, but false where that is unknown."},
    {"quantized", "x, dtype, scale, zero_point, axis?",
     "States how a new node's result or a constant is quantized."},
    {"quantized_axis", "v", "The axis along which the scale varies, or `none`."},
    {"range", "v", "Bounds on every element but NaN, as `.min` and `.max`."},
    {"rank", "v", "The number of dimensions."},
    {"reshape", "c, shape", "The constant's elements, in that shape."},
    {"scale", "v", "The scale of a quantized value."},
    {"shape", "v", "The list of dimensions."},
    {"size", "v", "The number of elements."},
    {"sorted", "xs", "The numbers, the smallest first."},
    {"sqrt", "c", "The square root of each element."},
    {"stays_unfolded", "n", "Whether the node's operator has the trait of that name."},
    {"sum", "c", "The sum of the elements."},
    {"transpose", "c, perm?", "The constant with its axes in that order, or else reversed."},
    {"users", "v", "The nodes that use the value. It is unknown for an output of the graph."},
    {"wrap", "name, operands...", "A call of a new function that holds the matched nodes."},
    {"zero_point", "v", "The zero point of a quantized value."},
    {"zeros", "shape, dtype", "A constant that is filled with 0."},
};

}  // namespace

std::span<const BuiltInFunction> BuiltInFunctions() { return kFunctions; }

const BuiltInFunction* FindBuiltInFunction(std::string_view name) {
  const auto* found = std::ranges::find(kFunctions, name, &BuiltInFunction::name);
  return found == std::end(kFunctions) ? nullptr : found;
}

}  // namespace graft::lsp
