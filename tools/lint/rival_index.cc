#include "tools/lint/rival_index.h"

#include <absl/hash/hash.h>

#include "tools/lint/lints.h"

namespace graft::lint {
namespace {

// Expressions that PreEmpts takes for the same have one hash.
uint64_t FormOf(const Expr& expr) {
  uint64_t hash = 0;
  if (const Datum* literal = expr.literal()) hash = literal->Hash();
  if (const auto* call = expr.As<HookExpr>()) hash = absl::HashOf(call->function);
  if (const auto* call = expr.As<ApplyExpr>()) hash = absl::HashOf(call->function);
  if (const auto* build = expr.As<BuildExpr>()) hash = absl::HashOf(build->op);
  if (const auto* field = expr.As<FieldExpr>()) hash = absl::HashOf(field->name);
  for (const Expr* child : ChildrenOf(expr)) hash = absl::HashOf(hash, FormOf(*child));
  return hash;
}

class Features {
 public:
  // Returns those that a rule must have to be pre-empted by `rule`.
  static std::vector<uint64_t> InsistedOnBy(const Rule& rule) {
    return Features(true).Of(rule, InsistedExpressions(rule));
  }
  static std::vector<uint64_t> ShownBy(const Rule& rule) {
    std::vector<const Expr*> expressions = ConditionsOf(rule);
    for (const Clause& clause : rule.clauses) {
      if (const auto* let = clause.As<LetClause>()) expressions.push_back(let->value);
    }
    expressions.push_back(rule.replacements[0].expr);
    return Features(false).Of(rule, expressions);
  }

 private:
  explicit Features(bool insists) : insists_(insists) {}

  std::vector<uint64_t> Of(const Rule& rule, const std::vector<const Expr*>& expressions) {
    Visit(*rule.pattern, 0);
    for (const Expr* expr : expressions) all_.push_back(FormOf(*expr));
    std::ranges::sort(all_);
    all_.erase(std::unique(all_.begin(), all_.end()), all_.end());
    return std::move(all_);
  }

  // A rule that offers a choice insists on no part of it. To pre-empt that rule, another must cover
  // all of the choice, so any one part can stand for it.
  void Visit(const Pattern& whole, uint64_t place) {
    const Pattern& pattern = WithoutNames(whole);
    if (const auto* either = pattern.As<EitherPattern>()) {
      if (!insists_) Visit(*either->alternatives[0], place);
      return;
    }
    if (const auto* literal = pattern.As<LiteralPattern>())
      all_.push_back(absl::HashOf(place, literal->value.Hash()));
    if (const auto* node = pattern.As<NodePattern>(); node != nullptr && !node->ops.empty()) {
      const OpPattern& first = node->ops[0];
      if (!insists_ || node->ops.size() == 1) all_.push_back(absl::HashOf(place, first.op));
      for (const OpPattern::Named& named : first.named)
        Visit(*named.pattern, absl::HashOf(place, first.op->args[named.arg].name));
    }
    // Two operands may be swapped, so they share a place.
    const int swappable = pattern.Is<NodePattern>() ? 1 : 0;
    int position = 0;
    for (const Pattern* child : ChildrenOf(pattern))
      Visit(*child, absl::HashOf(place, std::max(position++, swappable)));
  }

  bool insists_;
  std::vector<uint64_t> all_;
};

}  // namespace

void RivalIndex::Add(const Rule& rule) {
  if (!MayPreEmpt(rule)) return;
  uint32_t node = 0;
  for (const uint64_t feature : Features::InsistedOnBy(rule)) {
    const auto [child, is_new] = children_.try_emplace({node, feature}, ending_.size());
    if (is_new) ending_.emplace_back();
    node = child->second;
  }
  ending_[node].push_back(rules_.size());
  rules_.push_back(&rule);
}

const Rule* RivalIndex::FirstToPreEmpt(const Rule& rule) const {
  const std::vector<uint64_t> features = Features::ShownBy(rule);
  size_t first = rules_.size();
  // Each is a node, with the first feature that is not behind it.
  for (std::vector<std::pair<uint32_t, size_t>> pending = {{0, 0}}; !pending.empty();) {
    const auto [node, next] = pending.back();
    pending.pop_back();
    for (const uint32_t rival : ending_[node]) {
      if (rival >= first) break;
      if (PreEmpts(*rules_[rival], rule)) first = rival;
    }
    for (size_t i = next; i < features.size(); ++i) {
      if (const auto child = children_.find({node, features[i]}); child != children_.end())
        pending.emplace_back(child->second, i + 1);
    }
  }
  return first < rules_.size() ? rules_[first] : nullptr;
}

}  // namespace graft::lint
