#include "dsl/sema/marks.h"

#include "dsl/sema/library.h"

namespace graft {
namespace {

const Syntax* ChildAround(const Syntax& parent, Span span) {
  const auto found = std::ranges::find_if(parent.children, [span](const Syntax& child) {
    return child.span.begin <= span.begin && span.end <= child.span.end;
  });
  return found == parent.children.end() ? nullptr : &*found;
}

}  // namespace

std::string_view MarkAround(const Program& program, Span span) {
  const auto& units = program.parsed->units;
  const auto unit = std::ranges::find(units, span.file, &Unit::file);
  if (unit == units.end()) return {};
  for (const Syntax* at = &unit->tree->root; at != nullptr; at = ChildAround(*at, span)) {
    if (at->tag != Tag::kWhere && at->tag != Tag::kFunction) continue;
    const Syntax* mark = at->Find(Tag::kSymbol);
    return mark != nullptr ? mark->text() : std::string_view();
  }
  return {};
}

std::string_view MarkOf(const Program& program, const Expr& condition) {
  if (const std::string_view own = MarkAround(program, condition.span); !own.empty()) return own;
  const auto* negation = condition.As<NotExpr>();
  const auto* call = (negation != nullptr ? *negation->operand : condition).As<ApplyExpr>();
  return call != nullptr ? MarkAround(program, call->function->body->span) : std::string_view();
}

}  // namespace graft
