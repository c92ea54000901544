#include "engine/prefetcher.h"

namespace graft {
namespace {

constexpr size_t kLineBytes = 64;
// With fewer rules all stay in the cache; of a very large one, most is not looked at.
constexpr size_t kMinRules = 256;
constexpr size_t kMaxLines = 128;

}  // namespace

void RulePrefetcher::Fetch(uint32_t index, const Knob& knob) {
  if (extents_.size() < kMinRules) return;
  Extent& extent = extents_[index];
  if (extent.end == 0) {
    extent.begin = lines_.size();
    Add(&knob, sizeof knob);
    Add(*knob.rule.pattern);
    Add(knob.rule.replacements);
    for (const Replacement& replacement : knob.rule.replacements) Add(*replacement.expr);
    lines_.resize(std::min(lines_.size(), extent.begin + kMaxLines));
    extent.end = lines_.size();
  }
  for (uint32_t i = extent.begin; i < extent.end; ++i) __builtin_prefetch(lines_[i]);
}

void RulePrefetcher::Add(const void* start, size_t bytes) {
  const auto* at = static_cast<const char*>(start);
  for (size_t done = 0; done < bytes;
       done += kLineBytes - reinterpret_cast<uintptr_t>(at + done) % kLineBytes) {
    lines_.push_back(at + done);
  }
}

void RulePrefetcher::Add(const Pattern& pattern) {
  const bool is_leaf =
      pattern.kind == Pattern::Kind::kAny || pattern.kind == Pattern::Kind::kVariable;
  Add(&pattern, is_leaf ? offsetof(Pattern, output) : sizeof pattern);
  Add(pattern.children);
  if (pattern.forms.size() == 1) {
    Add(pattern.forms);
    Add(pattern.forms[0].named);
    for (const Pattern::Form::Named& named : pattern.forms[0].named) Add(*named.pattern);
  }
  for (const Pattern* child : pattern.children) Add(*child);
}

void RulePrefetcher::Add(const Expr& expr) {
  Add(&expr, expr.kind == Expr::Kind::kVariable ? offsetof(Expr, literal) : sizeof expr);
  Add(expr.children);
  Add(expr.named);
  for (const Expr* child : expr.children) Add(*child);
  for (const Expr::Named& named : expr.named) Add(*named.value);
}

}  // namespace graft
