#include "tools/verify/traits.h"

#include "tools/verify/choices.h"

namespace graft::verify {
namespace {

constexpr int64_t kMaxItems = 12;

// Below -1, -1, up to 0, 0, up to 1, 1, above 1.
uint64_t ClassOf(double number) {
  uint64_t place = 0;
  for (const double landmark : {-1, 0, 1}) place += number > landmark ? 2 : number == landmark;
  return place;
}

void AddTraits(Key key, const Datum& datum, std::vector<uint64_t>& traits) {
  using Kind = Datum::Kind;
  if (datum.Is(Kind::kList)) {
    for (const Datum& item : datum.list()) AddTraits(key, item, traits);
  } else if (datum.is_number() || datum.Is(Kind::kBool)) {
    traits.push_back((key / ClassOf(datum.as_double())).hash);
  } else if (datum.Is(Kind::kEnum) || datum.Is(Kind::kString) || datum.Is(Kind::kDType)) {
    traits.push_back((key / datum.ToString()).hash);
  }
}

}  // namespace

std::vector<uint64_t> TraitsOf(const Sample& sample) {
  std::vector<uint64_t> traits;
  for (const Sample::Node& node : sample.nodes) {
    // With a single element, most parameters make no difference.
    const int64_t size = sample.values[node.first_output].tensor.size();
    if (size == 0) continue;
    const Key key = Key{} / node.op->name / (size > 1 ? 1 : 0);
    for (size_t i = 0; i < node.params.size(); ++i)
      AddTraits(key / "parameter" / i, node.params[i], traits);
    for (int i = 0; i < node.operands.size(); ++i) {
      if (node.operands[i] == kAbsent) continue;
      const Sample::Value& operand = sample.values[node.operands[i]];
      const Key own = key / "operand" / i;
      traits.push_back((own / "rank" / operand.tensor.rank()).hash);
      if (operand.kind == ValueKind::kConstant && operand.tensor.size() <= kMaxItems &&
          (operand.tensor.size() == 1 || !IsFloat(operand.tensor.dtype()))) {
        AddTraits(own, ToNested(operand.tensor), traits);
      }
    }
  }
  return traits;
}

}  // namespace graft::verify
