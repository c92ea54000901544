#include "driver/assumptions.h"

#include <cmath>
#include <map>

#include <absl/strings/ascii.h>

#include "driver/interface.h"
#include "dsl/syntax/diagnostics.h"
#include "engine/analysis/input_sizes.h"

namespace graft {
namespace {

constexpr std::string_view kIn = " in ";
constexpr std::string_view kForms =
    "write it as 'NAME in 0..31999', 'seq >= 1', 'total == past + seq', 'height % 32 == 0', "
    "`names` or `declared`";

std::optional<double> ParseNumber(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

absl::Status AddRange(const Graph& graph, std::string_view text, Assumptions& assumed) {
  const size_t in = text.rfind(kIn);
  const size_t dots = text.find("..", in);
  GRAFT_ASSIGN(const ValueId input, FindInput(graph, text.substr(0, in)));
  const std::optional<double> low = ParseNumber(text.substr(0, dots).substr(in + kIn.size()));
  const std::optional<double> high = ParseNumber(text.substr(dots + 2));
  const Range range = {low.value_or(NAN), high.value_or(NAN)};
  GRAFT_TRY(CheckAssumption(graph, input, range));
  assumed.ranges.emplace_back(input, range);
  return absl::OkStatus();
}

bool InWord(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// Exporters put spaces and operators into the names of dimensions, so the model's names, and not a
// grammar, decide where a size ends.
class FactReader {
 public:
  FactReader(const Graph& graph, std::string_view text) : graph_(graph), rest_(text) {
    const InputSizes sizes(graph, false);
    for (const InputSizes::Open& open : sizes.open()) {
      sizes_[Cat(graph.name(open.input), '[', open.axis, ']')] = {open.symbol};
      const std::string* name = open.symbol.symbol();
      if (name == nullptr) continue;
      sizes_[*name].push_back(open.symbol);
      if (open.symbol.ToString() != *name) sizes_[open.symbol.ToString()] = {open.symbol};
    }
  }

  // The fact itself, and then its copies for the other dimensions of each name.
  absl::StatusOr<std::vector<SizeFact>> Read() {
    GRAFT_ASSIGN(const SizeFact fact, Relation());
    if (Take(""), !rest_.empty()) return Invalid("`", rest_, "` is left over: ", kForms);
    if (mentioned_.empty()) return Invalid("it names no size of the model");
    std::vector<SizeFact> facts = {fact};
    for (const Dims* namesakes : mentioned_) {
      for (const Dim& other : std::span(*namesakes).subspan(1)) {
        const auto swap = [&](const Dim& size) {
          return size == namesakes->front() ? other : size;
        };
        facts.push_back({fact.left.Substituted(swap), fact.relation, fact.right.Substituted(swap)});
      }
    }
    return facts;
  }

 private:
  bool Take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  absl::StatusOr<SizeFact> Relation() {
    GRAFT_ASSIGN(const Dim left, Sum());
    if (Take("%")) {
      GRAFT_ASSIGN(const Dim divisor, Operand());
      if (!divisor.is_number() || divisor.number() < 1 || !Take("==") || !Take("0"))
        return Invalid(kForms);
      return SizeFact{left, SizeFact::kMultipleOf, divisor};
    }
    for (const std::string_view sign : {"==", ">=", "<=", ">", "<"}) {
      if (!Take(sign)) continue;
      GRAFT_ASSIGN(const Dim right, Sum());
      const int margin = sign.size() == 1 ? 1 : 0;
      if (sign[0] == '=') return SizeFact{left, SizeFact::kEqual, right};
      if (sign[0] == '>') return SizeFact{left, SizeFact::kAtLeast, right + margin};
      return SizeFact{right, SizeFact::kAtLeast, left + margin};
    }
    return Invalid(kForms);
  }

  absl::StatusOr<Dim> Sum() {
    Dim sum = 0;
    for (int sign = 1; sign != 0; sign = Take("+") ? 1 : Take("-") ? -1 : 0) {
      Dim product = Take("-") ? -sign : sign;
      do {
        GRAFT_ASSIGN(const Dim operand, Operand());
        product = product * operand;
      } while (Take("*"));
      sum = sum + product;
    }
    return sum;
  }

  absl::StatusOr<Dim> Operand() {
    Take("");
    // Of two names that the text starts with, the longer one sorts later.
    for (auto size = sizes_.rbegin(); size != sizes_.rend(); ++size) {
      const std::string& name = size->first;
      const bool goes_on = rest_.size() > name.size() && InWord(rest_[name.size()]);
      if (goes_on || !Take(name)) continue;
      mentioned_.push_back(&size->second);
      return size->second.front();
    }
    int64_t number = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    if (error != std::errc()) return NoSuchSize();
    rest_.remove_prefix(end - rest_.begin());
    return Dim(number);
  }

  absl::Status NoSuchSize() const {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" =<>+-*%"));
    if (word.empty()) return Invalid(kForms);
    if (FindInput(graph_, word).ok())
      return Invalid('`', word, "` is an input, not a size: ", kForms);
    std::vector<std::string_view> names = {"names", "declared"};
    for (const auto& [name, symbols] : sizes_) names.push_back(name);
    return Invalid("no input has an open size `", word, '`', Suggestion(word, names));
  }

  const Graph& graph_;
  std::string_view rest_;
  std::map<std::string, Dims> sizes_;  // What each spelling stands for.
  std::vector<const Dims*> mentioned_;
};

absl::Status CheckSizeFacts(const Graph& graph, const Assumptions& assumed) {
  InputSizes sizes(graph, assumed.names || assumed.declared || graph.declarations_hold());
  for (const SizeFact& fact : assumed.sizes) GRAFT_TRY(sizes.Assume(fact));
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckAssumption(const Graph& graph, ValueId input, Range range) {
  if (!(range.min <= range.max))
    return Invalid("the bounds must be two numbers, the lower one first");
  if (graph.declared_type(input).quantization)
    return Unsupported("the input is quantized, and rules know no ranges of such tensors");
  return absl::OkStatus();
}

absl::Status AddAssumption(const Graph& graph, std::string_view text, Assumptions& assumed) {
  if (text.find("..", text.rfind(kIn)) != std::string_view::npos)
    return AddRange(graph, text, assumed);
  Assumptions more = assumed;
  if (text == "names") {
    more.names = true;
  } else if (text == "declared") {
    more.declared = true;
  } else {
    GRAFT_ASSIGN(const std::vector<SizeFact> facts, FactReader(graph, text).Read());
    more.sizes.insert(more.sizes.end(), facts.begin(), facts.end());
  }
  GRAFT_TRY(CheckSizeFacts(graph, more));
  assumed = std::move(more);
  return absl::OkStatus();
}

absl::StatusOr<Assumptions> ParseAssumptions(const Graph& graph,
                                             const std::vector<std::string>& texts) {
  Assumptions assumed;
  for (const std::string& text : texts)
    GRAFT_TRY(InContext(Cat("--assume '", text, '\''), AddAssumption(graph, text, assumed)));
  return assumed;
}

}  // namespace graft
