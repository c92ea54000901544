#include "data.h"

#include "module.h"

namespace graft::python {
namespace {

constexpr int kMaxListDepth = 64;

nb::object Helper(const char* name) { return Import("graft.tensors", name); }

nb::object DimToPython(const Dim& dim) {
  if (dim.size()) return nb::int_(*dim.size());
  const std::string text = dim.ToString();
  return text == "?" ? nb::none() : Invoke(Helper("Size"), text, Dim(dim));
}

Dim ToDim(nb::handle size) {
  if (size.is_none()) return {};
  if (nb::isinstance(size, Helper("Size"))) return As<Dim>(size.attr("_dim"), "a dimension");
  if (nb::isinstance<nb::str>(size)) return Dim::Symbol(As<std::string>(size, "a dimension"));
  return As<int64_t>(size, "a dimension");
}

Datum ToDatum(Scope& scope, nb::handle original, const std::string& what, int depth) {
  if (original.is_none()) return {};
  if (nb::isinstance<Scoped<Value>>(original)) return Unwrap<Value>(scope, original, what);
  if (nb::isinstance<Scoped<Node>>(original)) return Unwrap<Node>(scope, original, what);
  if (nb::isinstance<Scoped<Graph>>(original)) return Unwrap<Graph>(scope, original, what);
  if (nb::isinstance<Unknown>(original)) return nb::cast<Unknown>(original).datum;
  const nb::object given = Invoke(Helper("without_numpy"), original);
  if (nb::isinstance<nb::bool_>(given)) return given.ptr() == Py_True;
  if (nb::isinstance(given, Helper("DType"))) return nb::cast<DType>(given);
  if (nb::isinstance<nb::int_>(given)) return As<int64_t>(given, what);
  if (nb::isinstance<nb::float_>(given)) return As<double>(given, what);
  if (nb::isinstance<nb::str>(given)) return As<std::string>(given, what);
  if (nb::isinstance<Tensor>(given)) return nb::cast<Tensor>(given);
  if (!nb::isinstance<nb::tuple>(given) || depth == kMaxListDepth) RaiseWrongType(what, original);
  std::vector<Datum> items;
  for (const nb::handle item : given) items.push_back(ToDatum(scope, item, what, depth + 1));
  return items;
}

int ReadOnlyBytes(PyObject* self, Py_buffer* view, int flags) {
  std::string_view bytes;
  try {
    if (nb::inst_ready(self)) bytes = nb::inst_ptr<Tensor>(self)->bytes();
  } catch (const std::bad_alloc&) {  // Folded weights are computed when they are first read.
    view->obj = nullptr;
    PyErr_NoMemory();
    return -1;
  }
  if (bytes.empty()) bytes = "";  // NumPy takes no null pointer.
  return PyBuffer_FillInfo(view, self, const_cast<char*>(bytes.data()), std::ssize(bytes), 1,
                           flags);
}

void BindDType(nb::module_& module) {
  using enum DType;
  constexpr std::pair<const char*, DType> kNames[] = {{"UNKNOWN", kUnknown},
                                                      {"BOOL", kBool},
                                                      {"I8", kI8},
                                                      {"I16", kI16},
                                                      {"I32", kI32},
                                                      {"I64", kI64},
                                                      {"U8", kU8},
                                                      {"U16", kU16},
                                                      {"U32", kU32},
                                                      {"U64", kU64},
                                                      {"F16", kF16},
                                                      {"BF16", kBF16},
                                                      {"F32", kF32},
                                                      {"F64", kF64},
                                                      {"STRING", kString},
                                                      {"C64", kC64},
                                                      {"C128", kC128},
                                                      {"I4", kI4},
                                                      {"U4", kU4},
                                                      {"I2", kI2},
                                                      {"U2", kU2},
                                                      {"F8E4M3FN", kF8E4M3FN},
                                                      {"F8E4M3FNUZ", kF8E4M3FNUZ},
                                                      {"F8E5M2", kF8E5M2},
                                                      {"F8E5M2FNUZ", kF8E5M2FNUZ},
                                                      {"F8E8M0", kF8E8M0},
                                                      {"F4E2M1", kF4E2M1},
                                                      {"OTHER", kOther}};
  nb::enum_<DType> dtype(module, "DType", "An element type, by its name in rules.");
  for (const auto& [name, value] : kNames) dtype.value(name, value);
}

void BindTensor(nb::module_& module) {
  static const PyType_Slot kSlots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(ReadOnlyBytes)},
                                       {}};
  nb::class_<Tensor>(module, "Tensor", nb::type_slots(kSlots))
      .def_prop_ro("dtype", &Tensor::dtype)
      .def_prop_ro("shape", &Tensor::shape)
      .def_prop_ro("strings", [](const Tensor& tensor) {
        return Each(tensor.strings(), [](const std::string& text) { return text; });
      });
  module.def("tensor_of_bytes", [](DType dtype, Tensor::Shape shape, const nb::bytes& bytes) {
    return Need(Tensor::FromBytes(dtype, std::move(shape), {bytes.c_str(), bytes.size()}));
  });
  module.def("tensor_of_strings", [](Tensor::Shape shape, std::vector<std::string> strings) {
    return Need(Tensor::FromStrings(std::move(shape), std::move(strings)));
  });
  module.def("converted", [](const Tensor& tensor, DType dtype) {
    if (tensor.dtype() == DType::kI64)
      return Need(Tensor::FromInts(dtype, tensor.shape(), Need(tensor.ToInts())));
    return Need(Tensor::FromDoubles(dtype, tensor.shape(), Need(tensor.ToDoubles())));
  });
}

}  // namespace

nb::object ToPython(const Type& type) {
  nb::object quantization = nb::none();
  if (const auto& given = type.quantization)
    quantization = Invoke(Helper("Quantization"), given->scales, given->zero_points, given->axis);
  const nb::object shape = type.shape ? Each(*type.shape, DimToPython) : nb::none();
  return Invoke(Helper("Type"), type.dtype, shape, quantization);
}

nb::object ToPython(const Tensor& tensor) { return Invoke(Helper("to_array"), Tensor(tensor)); }

nb::object ToPython(const Range& range) { return nb::make_tuple(range.min, range.max); }

nb::object ToPython(Scope& scope, const Datum& datum, bool keeps_constants) {
  using enum Datum::Kind;
  switch (datum.kind()) {
    case kNone:
      return nb::none();
    case kBool:
      return nb::bool_(*datum.As<bool>());
    case kInt:
      return nb::int_(*datum.As<int64_t>());
    case kFloat:
      return nb::float_(*datum.As<double>());
    case kString:
    case kEnum:
      return nb::cast(*datum.As<std::string>());
    case kDType:
      return nb::cast(*datum.As<DType>());
    case kList:
      return Each(*datum.As<std::vector<Datum>>(),
                  [&](const Datum& item) { return ToPython(scope, item, keeps_constants); });
    case kTensor:
      if (const Value value = datum.As<Value>().value_or(Value()); value && keeps_constants)
        return Wrap(scope, value);
      return ToPython(*datum.As<Tensor>());
    case kValue:
      return Wrap(scope, *datum.As<Value>());
    case kNode:
      return Wrap(scope, *datum.As<Node>());
    case kGraph:
      return Wrap(scope, *datum.As<Graph>());
    default:
      return nb::cast(Unknown{datum});
  }
}

std::optional<Quantization> ToQuantization(nb::handle given) {
  if (given.is_none()) return std::nullopt;
  if (!nb::isinstance(given, Helper("Quantization"))) RaiseWrongType("a quantization", given);
  return Quantization{As<std::vector<double>>(given.attr("scales"), "`scales`"),
                      As<std::vector<int64_t>>(given.attr("zero_points"), "`zero_points`"),
                      As<int64_t>(given.attr("axis"), "`axis`")};
}

Type ToType(nb::handle given) {
  if (!nb::isinstance(given, Helper("Type"))) RaiseWrongType("a type", given);
  Type type = {.dtype = As<DType>(given.attr("dtype"), "`dtype`"),
               .quantization = ToQuantization(given.attr("quantization"))};
  if (const nb::object shape = given.attr("shape"); !shape.is_none()) {
    type.shape.emplace();
    for (const nb::handle size : shape) type.shape->push_back(ToDim(size));
  }
  return type;
}

Tensor ToTensor(nb::handle array) { return nb::cast<Tensor>(Invoke(Helper("to_tensor"), array)); }

Datum ToDatum(Scope& scope, nb::handle given, const std::string& what) {
  return ToDatum(scope, given, what, 0);
}

void BindData(nb::module_& module) {
  BindDType(module);
  BindTensor(module);
  const nb::class_<Dim> dim(module, "Dim");
  nb::class_<Unknown>(module, "Unknown",
                      "A fact that is missing, such as a size that is no number. It is false.")
      .def("__bool__", [](const Unknown&) { return false; })
      .def("__repr__",
           [](const Unknown& self) { return "<Unknown " + self.datum.ToString() + '>'; });
  module.def("type_text", [](nb::handle type) { return ToType(type).ToString(); });
  module.def("type_bytes", [](nb::handle type) { return ToType(type).ByteSize(); });
}

}  // namespace graft::python
