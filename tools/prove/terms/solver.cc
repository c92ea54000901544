#include "tools/prove/terms/solver.h"

#include <algorithm>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

namespace graft::prove {
namespace {

constexpr Encoding kLinear = {.multiplies = false, .has_functions = true};
constexpr Encoding kPolynomial = {.multiplies = true, .has_functions = false};
constexpr Encoding kFull = {.multiplies = true, .has_functions = true};

// Z3's methods for products can run on for minutes, so they only get short questions.
bool IsTooLong(const Script& script, Encoding encoding) {
  const bool is_easier = encoding.has_functions && !script.has_integers;
  return script.text.size() > (!encoding.multiplies ? 60'000 : is_easier ? 6'000 : 2'500);
}

constexpr std::string_view kOptions =
    "(set-option :rlimit 100000)(set-option :pp.decimal true)(set-option :pp.decimal_precision "
    "20)\n";

// Reads "(- 1.5)", "0.333?" or "true".
Number ValueIn(std::string_view text) {
  if (text.starts_with("true")) return 1;
  const size_t start = text.find_first_of("0123456789");
  if (start == text.npos) return 0;
  const Number size = std::strtold(std::string(text.substr(start)).c_str(), nullptr);
  return text.substr(0, start).find('-') != text.npos ? -size : size;
}

}  // namespace

absl::StatusOr<std::string> Solver::Ask(const Script& script, Encoding encoding,
                                        bool wants_values) {
  effort_ += 60 + std::ssize(script.text) / 30;
  const bool is_real_algebra =
      script.has_products && encoding.multiplies && !encoding.has_functions && !script.has_integers;
  std::string commands = Cat(kOptions, "(push)\n", script.text,
                             is_real_algebra ? "(check-sat-using qfnra-nlsat)" : "(check-sat)");
  for (size_t i = 0; wants_values && i < script.unknowns.size(); ++i)
    commands += Cat("(eval ", script.unknowns[i].second, " :completion true)");
  absl::StatusOr<std::string> answer = z3_.Run(commands);
  if (!answer.ok()) return answer;
  GRAFT_ASSIGN(const std::string counted, z3_.Run("(pop)(get-info :rlimit)"));
  const auto steps = static_cast<int64_t>(ValueIn(counted));
  effort_ += std::max<int64_t>(steps - std::exchange(z3_steps_, steps), 0) / 3;
  return answer;
}

absl::StatusOr<bool> Solver::HasNoSolution(std::span<const Term> truths, Encoding encoding) {
  const Script script = ToSmt(terms_, truths, encoding);
  if (IsTooLong(script, encoding) || (encoding.multiplies && !script.has_products)) return false;
  const auto [entry, is_new] = unsolvable_.try_emplace(script.text);
  if (!is_new) return entry->second;
  const absl::StatusOr<std::string> answer = Ask(script, encoding, false);
  if (!answer.ok()) return unsolvable_.erase(entry), answer.status();
  // An error in a command is printed before the answer, which then does not count.
  return entry->second = *answer == "unsat\n";
}

// The premises about nothing but the goal's unknowns mostly suffice, and make the same question for
// each element of a tensor. Unknowns with negative names, which belong to no tensor, do not count.
// Then come those that share one with it, and then all.
absl::StatusOr<bool> Solver::FollowsFromSome(std::span<const Term> premises, Term goal) {
  const std::vector<Term>& own = terms_.UnknownsIn(goal);
  const auto is_own = [&](Term unknown) { return std::ranges::binary_search(own, unknown); };
  std::vector<std::vector<Term>> questions(3, {terms_.Not(goal)});
  for (const Term premise : premises) {
    const std::vector<Term>& unknowns = terms_.UnknownsIn(premise);
    const bool is_within = std::ranges::all_of(
        unknowns, [&](Term unknown) { return terms_[unknown].detail < 0 || is_own(unknown); });
    if (is_within) questions[0].push_back(premise);
    if (is_within || std::ranges::any_of(unknowns, is_own)) questions[1].push_back(premise);
    questions[2].push_back(premise);
  }
  questions.erase(std::unique(questions.begin(), questions.end()), questions.end());
  for (const std::vector<Term>& truths : questions) {
    for (const Encoding encoding : {kLinear, kFull, kPolynomial}) {
      GRAFT_ASSIGN(const bool follows, HasNoSolution(truths, encoding));
      if (follows) return true;
    }
  }
  return false;
}

absl::StatusOr<bool> Solver::Follows(Term given, Term goal) {
  if (goal == Terms::kTrue || given == Terms::kFalse) return true;
  if (const auto known = settled_.find({given, goal}); known != settled_.end())
    return known->second;
  const Terms::Arguments premises = terms_.Conjuncts(given);
  for (const Term part : terms_.Conjuncts(goal)) {
    if (std::ranges::binary_search(premises, part)) continue;
    GRAFT_ASSIGN(const bool follows, FollowsFromSome(premises, part));
    if (!follows) return settled_[{given, goal}] = false;
  }
  return settled_[{given, goal}] = true;
}

std::optional<Assignment> Solver::Guess(Term truth) {
  for (const Encoding encoding : {kPolynomial, kLinear}) {
    const Script script = ToSmt(terms_, {&truth, 1}, encoding);
    if (IsTooLong(script, encoding)) continue;
    const std::vector<std::string> lines =
        absl::StrSplit(Ask(script, encoding, true).value_or(""), '\n');
    if (lines[0] != "sat" || lines.size() <= script.unknowns.size()) continue;
    Assignment values;
    for (size_t i = 0; i < script.unknowns.size(); ++i)
      values[script.unknowns[i].first] = ValueIn(lines[i + 1]);
    return values;
  }
  return std::nullopt;
}

}  // namespace graft::prove
