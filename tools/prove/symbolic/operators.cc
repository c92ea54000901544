#include "tools/prove/symbolic/operators.h"

#include <algorithm>

namespace graft::prove {

bool IsAmong(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

bool IsComparison(std::string_view name) {
  return IsAmong(name, {"<", "<=", ">", ">=", "==", "!="});
}

Element Arithmetic(std::string_view name, Element a, Element b) {
  if (name == "+" || name == "sum") return a + b;
  if (name == "-") return a - b;
  if (name == "*" || name == "product") return a * b;
  if (name == "/") return a / b;
  if (name == "%") return a - b * Floor(a / b);
  if (name == "min") return Min(a, b);
  if (name == "max") return Max(a, b);
  if (name == "unary -") return -a;
  if (name == "abs") return Abs(a);
  if (name == "floor") return Floor(a);
  return name == "ceil" ? -Floor(-a) : Sqrt(a);
}

Element Comparison(std::string_view name, Element a, Element b) {
  if (name.starts_with('>')) std::swap(a, b);
  if (name == "==" || name == "!=") return name == "==" ? Equal(a, b) : !Equal(a, b);
  return name.size() == 1 ? a < b : !(b < a);
}

void AddMagnitudes(const Datum& datum, std::set<int64_t>& out) {
  if (datum.Is(Datum::Kind::kInt)) out.insert(std::abs(std::max(datum.as_int(), -INT64_MAX)));
  for (size_t i = 0; datum.Is(Datum::Kind::kList) && i < datum.list().size(); ++i)
    AddMagnitudes(datum.list()[i], out);
}

}  // namespace graft::prove
