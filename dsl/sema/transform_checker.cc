#include "dsl/sema/transform_checker.h"

#include "dsl/sema/backend_checker.h"
#include "dsl/sema/expr_checker.h"
#include "dsl/sema/pattern_checker.h"
#include "engine/base/host_hooks.h"
#include "engine/eval/interpreter.h"

namespace graft {
namespace {

class RuleChecker {
 public:
  RuleChecker(Library& library, Context context, Rule& rule, bool all_shared = false)
      : library_(library),
        context_(context),
        rule_(rule),
        exprs_(library, context, scope_),
        all_shared_(all_shared) {}

  void Check(std::span<const Syntax> parts) {
    for (const Syntax& part : parts) {
      switch (part.tag) {
        case Tag::kOptions:
          for (const Syntax& option : part.children) CheckOption(option);
          break;
        case Tag::kWhere:
          rule_.clauses.emplace_back(WhereClause{exprs_.CheckCondition(part[0]).expr});
          break;
        case Tag::kLet: {
          const Typed value = exprs_.Check(part[1]);
          rule_.clauses.emplace_back(LetClause{exprs_.Bind(part[0], value), value.expr});
          break;
        }
        case Tag::kAlso:
          rule_.clauses.emplace_back(Patterns().CheckFurtherRoot(part[0]));
          rule_.clauses_before_use_check = rule_.clauses.size();
          break;
        case Tag::kReplace:
          CheckReplacement(part);
          break;
        case Tag::kCost:
          cost_ = exprs_.Check(part[0]);
          break;
        default:
          rule_.pattern = Patterns().CheckRoot(part);
      }
    }
    rule_.frame_size = scope_.frame_size();
    rule_.variables.reserve(scope_.size());
    for (const Variable& variable : scope_.variables())
      rule_.variables.push_back({variable.span, variable.slot});
    std::ranges::sort(rule_.variables, {}, [](const RuleVariable& v) { return v.span.begin; });
  }

  // Returns what a kCost among the parts gave.
  const std::optional<Typed>& cost() const { return cost_; }

 private:
  PatternChecker Patterns() { return {library_, context_, scope_, all_shared_}; }

  void CheckOption(const Syntax& option) {
    const std::string_view name = option[0].text();
    const Datum value = option.size() > 1 ? LiteralValue(option[1], library_.diagnostics) : Datum();
    const std::pair<std::string_view, bool*> flags[] = {{"shared", &all_shared_},
                                                        {"once", &rule_.once},
                                                        {"quantized", &rule_.quantized},
                                                        {"approximate", &rule_.approximate},
                                                        {"as_written", &rule_.as_written}};
    std::vector<std::string_view> names = {"priority"};
    if (name == names[0]) {
      if (!value.Is(Datum::Kind::kInt) || !Fits(DType::kI32, value.as_int()))
        return library_.Error(option, "`priority` takes an integer, as in `priority: 2`");
      rule_.priority = static_cast<int>(value.as_int());
      return;
    }
    for (const auto& [known, flag] : flags) {
      names.push_back(known);
      if (name != known) continue;
      *flag = true;
      if (!value.is_none()) library_.Error(option, '`', name, "` takes no value");
      return;
    }
    library_.Misspelt(option[0], "option", names);
  }

  void CheckReplacement(const Syntax& syntax) {
    Replacement replacement = {.expr = exprs_.CheckOperand(syntax.children.back()).expr};
    if (syntax.size() > 1) {
      const Syntax& name = syntax[0];
      const Variable* node = scope_.Find(name.text());
      if (node == nullptr) return library_.Misspelt(name, "node", scope_.Names());
      if (!node->names_node)
        return library_.Error(name, '`', name.text(), "` names no matched node; write `",
                              name.text(), " @ Op(…)` in the pattern");
      if (node->list_depth > 0)
        return library_.Error(name, '`', name.text(),
                              "` is a list of nodes, and only one node can be replaced");
      if (node->under_shared) {
        return library_.Error(name, '`', name.text(),
                              "` is at or under a `shared` node, so replacing it would change what "
                              "other consumers see");
      }
      replacement.slot = node->slot;
    }
    if (syntax.size() > 2) {
      const Datum output = LiteralValue(syntax[1], library_.diagnostics);
      if (!output.Is(Datum::Kind::kInt) || output.as_int() > INT_MAX)
        return library_.Error(syntax[1], "an output's number is a small integer");
      replacement.output = static_cast<int>(output.as_int());
    }
    const auto same = [&](const Replacement& other) {
      return other.slot == replacement.slot && other.output == replacement.output;
    };
    if (std::ranges::any_of(rule_.replacements, same))
      library_.Error(syntax, "this node is already replaced above");
    rule_.replacements.push_back(replacement);
  }

  Library& library_;
  Context context_;
  Rule& rule_;
  Scope scope_;
  ExprChecker exprs_;
  bool all_shared_;
  std::optional<Typed> cost_;
};

}  // namespace

void CheckQuery(Library& library, const Syntax& query, Context context, bool all_shared,
                Rule& rule) {
  if (const Syntax* replacement = query.Find(Tag::kReplace))
    return library.Error(*replacement, "a pattern to search for has no replacement");
  RuleChecker(library, context, rule, all_shared).Check(query.children);
}

const Expr* CheckAllowance(Library& library, std::span<const Syntax> parts, Context context,
                           Rule& rule) {
  RuleChecker checker(library, context, rule, /*all_shared=*/true);
  checker.Check(parts);
  if (!checker.cost()) return nullptr;
  if (!Convertible(checker.cost()->type, types::kNumber | types::kDim))
    library.Error(parts.back(), "a cost is a number");
  return checker.cost()->expr;
}

// Adds a transform to the program, with what all kinds have.
template <typename T>
T& TransformChecker::Add(T& transform, const Definition& definition, Context context) {
  transform.kind = T::kKind;
  transform.name = definition.name();
  transform.doc = DocComment(*definition.syntax);
  transform.span = (*definition.syntax)[0].span;
  transform.source = definition.syntax->span;
  transform.target = context.target;
  transform.built_in = definition.unit->built_in;
  transform.imported = definition.unit->imported;
  transform.order = definition.order;
  library_.program.transforms.emplace_back(transform);
  return transform;
}

const Transform* TransformChecker::Check(const Definition& definition, const Dialect* target,
                                         const Syntax& use) {
  const Context context = definition.ContextFor(target);
  const std::pair key(&definition, context.target);
  if (const auto found = done_.find(key); found != done_.end()) {
    if (faulty_.contains(found->second)) library_.diagnostics.CountConsequence();
    return found->second;
  }
  const Library::Expansion expansion(library_, definition, use);
  if (!expansion) return nullptr;
  const size_t errors = library_.diagnostics.count();
  const Transform* transform = Compile(definition, context);
  if (library_.diagnostics.count() > errors) faulty_.insert(transform);
  return done_[key] = transform;
}

const Transform* TransformChecker::Compile(const Definition& definition, Context context) {
  const Syntax& syntax = *definition.syntax;
  Program& program = library_.program;
  if (syntax.tag == Tag::kRule) {
    Rule& rule = Add(program.rules.emplace_back(), definition, context);
    RuleChecker(library_, context, rule).Check(syntax.children.subspan(1));
    return &rule;
  }
  if (syntax.tag == Tag::kPass) {
    Pass& pass = Add(program.passes.emplace_back(), definition, context);
    CheckPass(syntax, context, pass);
    return &pass;
  }
  if (syntax.tag == Tag::kGroup) {
    Group& group = Add(program.groups.emplace_back(), definition, context);
    group.members = CheckMembers(syntax[1], context);
    return &group;
  }
  if (syntax.tag == Tag::kBackend) {
    Backend& backend =
        Add(*program.backends.emplace_back(std::make_shared<Backend>()), definition, context);
    CheckBackend(library_, *this, syntax, context, backend);
    return &backend;
  }
  Pipeline& pipeline = Add(program.pipelines.emplace_back(), definition, context);
  for (const Syntax& phase : syntax.children.subspan(1)) {
    pipeline.phases.push_back({CheckMembers(phase, context)});
    if (const Syntax* cost = phase.Find(Tag::kName))
      pipeline.phases.back().costly = library_.NeedOps(*cost, context).ops;
  }
  return &pipeline;
}

void TransformChecker::CheckPass(const Syntax& syntax, Context context, Pass& pass) {
  const std::span<const Syntax> call = syntax.size() > 1 ? syntax[1].children : syntax.children;

  const Registry& registry = *library_.program.registry;
  // A host's pass hides a built-in one of its name, except from built-in files.
  if (!context.unit->built_in) pass.hook = registry.FindPass(ExternKey(call[0].text()));
  if (pass.hook == nullptr) pass.hook = registry.FindPass(call[0].text());
  if (pass.hook == nullptr)
    return library_.Error(call[0], "the program that loads this file has registered no pass `",
                          call[0].text(), '`');
  if (call.size() != pass.hook->num_functions + 1) {
    return library_.Error(syntax.children.back(), '`', call[0].text(), "` takes ",
                          Plural(pass.hook->num_functions, "function"));
  }
  for (const Syntax& name : call.subspan(1)) {
    const Definition* definition = library_.Find(name.text(), context);
    if (definition == nullptr)
      return library_.Unknown(name, "function", library_.Names(context, {Tag::kFunction}));
    if (definition->tag() != Tag::kFunction || (*definition->syntax)[1].size() != 1) {
      return library_.Error(name, "the name of a `fn` with one parameter is needed here");
    }
    Scope scope;
    const auto* checked = ExprChecker(library_, context, scope).CheckFunction(*definition, name);
    if (checked != nullptr) pass.functions.push_back(checked->function);
  }
}

std::vector<Group::Member> TransformChecker::CheckMembers(const Syntax& phase, Context context) {
  std::vector<Group::Member> members;
  for (const Syntax& member : phase.children) {
    if (member.tag != Tag::kVariable) continue;
    const Definition* definition = library_.Find(member[0].text(), context);
    if (definition == nullptr && member.size() > 1 && context.unit->is_abridged) continue;
    if (definition == nullptr || !definition->is_transform() ||
        definition->tag() == Tag::kBackend) {
      library_.Unknown(
          member[0], "rule, group or pipeline",
          library_.Names(context, {Tag::kRule, Tag::kPass, Tag::kGroup, Tag::kPipeline}));
    } else if (const Transform* transform = Check(*definition, context.target, member[0])) {
      members.push_back({transform, member.size() > 1});
    }
  }
  return members;
}

}  // namespace graft
