#include "engine/analysis/type_memo.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace graft {
namespace {

// Shapes, axes and pads are this small. Longer lists and texts are not worth keeping.
constexpr size_t kMaxItems = 16;
constexpr size_t kMaxTextBytes = 64;
// A graph that never repeats itself would otherwise keep a question for each node.
constexpr size_t kMaxAnswers = 2048;

enum OperandForm : uint8_t { kComputed, kConstant, kSpelledOut };

}  // namespace

TypeQuestion::TypeQuestion(const OpDef& op, int version, bool is_in_main_region)
    : words_({reinterpret_cast<uintptr_t>(&op),
              static_cast<uint64_t>(version) << 1 | uint64_t{is_in_main_region}}) {}

void TypeQuestion::AddBytes(std::string_view bytes) {
  words_.push_back(bytes.size());
  if (bytes.empty()) return;
  const size_t first = words_.size();
  words_.resize(first + (bytes.size() + sizeof(uint64_t) - 1) / sizeof(uint64_t));
  std::memcpy(&words_[first], bytes.data(), bytes.size());
}

void TypeQuestion::AddOperand(TypeId type, const Tensor* constant) {
  const OperandForm form = constant == nullptr ? kComputed
                           : IsInteger(constant->dtype()) && constant->size() <= kMaxItems
                               ? kSpelledOut
                               : kConstant;
  words_.push_back(uint64_t{type.index} << 8 | form);
  lacks_elements_ |= form == kConstant;
  if (form == kSpelledOut) AddBytes(constant->bytes());
}

bool TypeQuestion::AddParam(const Datum& param) {
  using Kind = Datum::Kind;
  words_.push_back(static_cast<uint64_t>(param.kind()));
  if (param.unresolved()) return false;
  if (param.is_none()) return true;
  if (param.Is(Kind::kList)) {
    words_.push_back(param.list().size());
    return param.list().size() <= kMaxItems &&
           std::ranges::all_of(param.list(), [this](const Datum& item) { return AddParam(item); });
  }
  if (param.Is(Kind::kString) || param.Is(Kind::kEnum)) {
    if (param.text().size() > kMaxTextBytes) return false;
    AddBytes(param.text());
  } else if (param.Is(Kind::kInt) || param.Is(Kind::kBool)) {
    words_.push_back(param.as_int());
  } else if (param.Is(Kind::kFloat)) {
    words_.push_back(std::bit_cast<uint64_t>(param.as_double()));
  } else if (param.Is(Kind::kDType)) {
    words_.push_back(static_cast<uint64_t>(param.dtype()));
  } else {
    return false;
  }
  return true;
}

TypeId TypeMemo::Find(const TypeQuestion& question) const {
  const std::string_view key = question.key();
  const auto found = answers_.find(absl::string_view(key.data(), key.size()));
  return found != answers_.end() ? found->second : TypeId();
}

void TypeMemo::Keep(const TypeQuestion& question, TypeId answer) {
  if (answers_.size() == kMaxAnswers) Clear();
  answers_.emplace(question.key(), answer);
}

}  // namespace graft
