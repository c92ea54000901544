#include "dsl/sema/backend_checker.h"

#include "dsl/sema/expr_checker.h"
#include "engine/eval/interpreter.h"

namespace graft {
namespace {

class BackendChecker {
 public:
  BackendChecker(Library& library, Context context, Backend& backend)
      : library_(library), context_(context), backend_(backend) {}

  void CheckOpset(const Syntax& syntax) {
    if (backend_.version != 0) return library_.Error(syntax, "a back end has one `opset`");
    const Dialect& dialect = *context_.target;
    if (library_.dialects_with_lost_options.contains(&dialect))
      return library_.diagnostics.CountConsequence();
    if (dialect.newest == 0)
      return library_.Error(syntax, "the dialect `", dialect.name, "` has no opsets");
    const Datum version = LiteralValue(syntax[0], library_.diagnostics);
    if (!version.Is(Datum::Kind::kInt) || version.as_int() < dialect.oldest_target ||
        version.as_int() > dialect.newest) {
      return library_.Error(syntax[0], "models of `", dialect.name,
                            "` can be converted to the opsets ", dialect.oldest_target, " to ",
                            dialect.newest);
    }
    backend_.version = static_cast<int>(version.as_int());
  }

  // Each alternative stands alone, so they need not bind the same names.
  void CheckAllow(const Syntax& syntax) {
    const std::span<const Syntax> clauses = syntax.children.subspan(1);
    for (const Syntax& alternative : syntax[0].children) {
      const size_t errors = library_.diagnostics.count();
      Backend::Allowance allowance = alternative.tag == Tag::kName ? InAnyForm(alternative, clauses)
                                                                   : Matching(alternative, clauses);
      if (library_.diagnostics.count() > errors) continue;
      allowance.span = alternative.span;
      backend_.allowances.push_back(std::move(allowance));
    }
  }

  void CheckTensors(const Syntax& syntax) {
    Scope scope;
    ExprChecker checker(library_, context_, scope);
    scope.Add({syntax[0].text(), syntax[0].span, scope.NewSlot(), types::kValue});
    const Syntax& condition = syntax[1][0];
    const Expr* body = checker.CheckCondition(condition).expr;
    backend_.tensor_limits.push_back(
        {condition.span,
         &library_.program.functions.emplace_back(DefinedFunction{body, scope.frame_size()})});
  }

  void CheckLower(const Syntax& syntax, TransformChecker& transforms) {
    for (const Group::Member& member : transforms.CheckMembers(syntax, context_)) {
      for (const Transform* one : WithMembers(*member.transform)) {
        const auto* pass = one->As<Pass>();
        if (one->Is<Pipeline>() ||
            (pass != nullptr && pass->hook != nullptr && !pass->hook->at_node))
          return library_.Error(syntax, '`', one->name,
                                "` works on a whole graph, and a lowering on one node");
      }
      backend_.lowerings.push_back(member.transform);
    }
  }

  // What the back end then says itself comes first, so that its costs count.
  void Inherit(const Syntax& name, TransformChecker& transforms) {
    const Definition* definition = library_.Find(name.text(), context_);
    if (definition == nullptr || definition->tag() != Tag::kBackend)
      return library_.Unknown(name, "back end", library_.Names(context_, {Tag::kBackend}));
    const Transform* checked = transforms.Check(*definition, context_.target, name);
    if (checked == nullptr) return;
    const Backend& base = *checked->As<Backend>();
    if (backend_.version == 0) backend_.version = base.version;
    backend_.takes_undeclared |= base.takes_undeclared;
    std::ranges::copy(base.allowances, std::back_inserter(backend_.allowances));
    std::ranges::copy(base.tensor_limits, std::back_inserter(backend_.tensor_limits));
    std::ranges::copy(base.lowerings, std::back_inserter(backend_.lowerings));
    backend_.simplifiers.insert(backend_.simplifiers.begin(), base.simplifiers.begin(),
                                base.simplifiers.end());
  }

  void CheckRun(const Syntax& syntax, TransformChecker& transforms) {
    for (const Group::Member& member : transforms.CheckMembers(syntax, context_))
      backend_.simplifiers.push_back(member.transform);
  }

 private:
  // A name in lower case is that of a dialect, or `undeclared`.
  std::vector<const OpDef*> OperatorsNamed(const Syntax& name) {
    if (IsOperatorName(name.text())) return library_.NeedOps(name, context_).ops;
    if (name.text() == "undeclared")
      return backend_.takes_undeclared = true, std::vector<const OpDef*>();
    const Dialect* dialect = library_.NeedDialect(name, *context_.unit);
    return dialect != nullptr ? dialect->ops : std::vector<const OpDef*>();
  }

  Backend::Allowance InAnyForm(const Syntax& name, std::span<const Syntax> clauses) {
    Backend::Allowance allowance = {.ops = OperatorsNamed(name)};
    for (const Syntax& clause : clauses) {
      if (clause.tag != Tag::kCost) {
        library_.Error(name, "a condition needs a pattern, as in `", name.text(), "(x, _: _)`");
        break;
      }
      Scope scope;
      const Typed cost = ExprChecker(library_, context_, scope).Check(clause[0]);
      if (!Convertible(cost.type, types::kNumber)) library_.Error(clause, "a cost is a number");
      allowance.cost = cost.expr;
      allowance.frame_size = scope.frame_size();
    }
    return allowance;
  }

  Backend::Allowance Matching(const Syntax& pattern, std::span<const Syntax> clauses) {
    std::vector<Syntax> parts = {pattern};
    parts.insert(parts.end(), clauses.begin(), clauses.end());
    Rule& query = backend_.queries.emplace_back();
    query.name = backend_.name;
    query.span = query.source = pattern.span;
    query.target = context_.target;
    query.quantized = true;
    const size_t errors = library_.diagnostics.count();
    const Expr* cost = CheckAllowance(library_, parts, context_, query);
    if (library_.diagnostics.count() > errors || query.pattern == nullptr) return {};
    return {.ops = RootOperators(*query.pattern),
            .query = &query,
            .cost = cost,
            .frame_size = query.frame_size};
  }

  Library& library_;
  Context context_;
  Backend& backend_;
};

}  // namespace

void CheckBackend(Library& library, TransformChecker& transforms, const Syntax& syntax,
                  Context context, Backend& backend) {
  if (context.unit->lacks_target) return library.diagnostics.CountConsequence();
  if (context.target == nullptr)
    return library.Error(syntax[0],
                         "a back end is for some dialects, so its file's `target` cannot be `any`");
  BackendChecker checker(library, context, backend);
  for (const Syntax& member : syntax.children) {
    if (member.tag == Tag::kOpset) checker.CheckOpset(member);
    if (member.tag == Tag::kAllow) checker.CheckAllow(member);
    if (member.tag == Tag::kTensors) checker.CheckTensors(member);
    if (member.tag == Tag::kPhase) checker.CheckLower(member, transforms);
    if (member.tag == Tag::kRun) checker.CheckRun(member, transforms);
  }
  if (const Syntax* extends = syntax.Find(Tag::kExtends))
    checker.Inherit((*extends)[0], transforms);
}

}  // namespace graft
