#include "dsl/sema/transform_checker.h"

#include "dsl/sema/expr_checker.h"
#include "dsl/sema/pattern_checker.h"
#include "engine/base/host_hooks.h"

namespace graft {
namespace {

class RuleChecker {
 public:
  RuleChecker(Library& library, Context context, Rule& rule)
      : library_(library), context_(context), rule_(rule), exprs_(library, context, scope_) {}

  void Check(const Syntax& syntax) {
    for (const Syntax& part : syntax.children.subspan(1)) {
      switch (part.tag) {
        case Tag::kOptions:
          for (const Syntax& option : part.children) CheckOption(option);
          break;
        case Tag::kWhere:
          rule_.clauses.push_back({Clause::Kind::kWhere, exprs_.CheckCondition(part[0]).expr});
          break;
        case Tag::kLet: {
          const Typed value = exprs_.Check(part[1]);
          rule_.clauses.push_back({Clause::Kind::kLet, value.expr, exprs_.Bind(part[0], value)});
          break;
        }
        case Tag::kAlso:
          Patterns().CheckFurtherRoot(part[0],
                                      rule_.clauses.emplace_back(Clause{Clause::Kind::kAlso}));
          rule_.clauses_before_use_check = rule_.clauses.size();
          break;
        case Tag::kReplace:
          CheckReplacement(part);
          break;
        default:
          rule_.pattern = Patterns().CheckRoot(part);
      }
    }
    rule_.frame_size = scope_.frame_size();
  }

 private:
  PatternChecker Patterns() { return {library_, context_, scope_, all_shared_}; }

  void CheckOption(const Syntax& option) {
    const std::string_view name = option[0].text();
    const Datum value = option.size() > 1 ? LiteralValue(option[1], library_.diagnostics) : Datum();
    const std::pair<std::string_view, bool*> flags[] = {{"shared", &all_shared_},
                                                        {"once", &rule_.once},
                                                        {"quantized", &rule_.quantized},
                                                        {"approximate", &rule_.approximate}};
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
    library_.Unknown(option[0], "option", names);
  }

  void CheckReplacement(const Syntax& syntax) {
    Replacement replacement = {.expr = exprs_.CheckOperand(syntax.children.back()).expr};
    if (syntax.size() > 1) {
      const Syntax& name = syntax[0];
      const Variable* node = scope_.Find(name.text());
      if (node == nullptr) return library_.Unknown(name, "node", scope_.Names());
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
  bool all_shared_ = false;
};

}  // namespace

const Transform* TransformChecker::Check(const Definition& definition, const Dialect* target,
                                         const Syntax& use) {
  const Context context = definition.ContextFor(target);
  const std::pair key(&definition, context.target);
  if (const auto found = done_.find(key); found != done_.end()) return found->second;
  const Library::Expansion expansion(library_, definition, use);
  if (!expansion) return nullptr;

  const Syntax& syntax = *definition.syntax;
  Transform& transform = library_.program.transforms.emplace_back();
  transform.name = definition.name();
  transform.doc = DocComment(syntax);
  transform.span = syntax[0].span;
  transform.target = context.target;
  transform.built_in = definition.unit->built_in;
  transform.imported = definition.unit->imported;
  transform.order = definition.order;
  if (syntax.tag == Tag::kRule) {
    RuleChecker(library_, context, transform.rule).Check(syntax);
  } else if (syntax.tag == Tag::kPass) {
    CheckPass(syntax, context, transform);
  } else {
    transform.kind =
        syntax.tag == Tag::kGroup ? Transform::Kind::kGroup : Transform::Kind::kPipeline;
    for (const Syntax& phase : syntax.children.subspan(1)) {
      const Syntax* cost = phase.Find(Tag::kName);
      transform.phases.push_back({CheckMembers(phase, context)});
      if (cost != nullptr) transform.phases.back().costly = library_.NeedOps(*cost, context).ops;
    }
  }
  return done_[key] = &transform;
}

void TransformChecker::CheckPass(const Syntax& syntax, Context context, Transform& transform) {
  const std::span<const Syntax> call = syntax.size() > 1 ? syntax[1].children : syntax.children;
  transform.kind = Transform::Kind::kPass;
  const Registry& registry = *library_.program.registry;
  // A host's pass hides a built-in one of its name, except from built-in files.
  if (!context.unit->built_in) transform.pass = registry.FindPass(ExternKey(call[0].text()));
  if (transform.pass == nullptr) transform.pass = registry.FindPass(call[0].text());
  if (transform.pass == nullptr)
    return library_.Error(call[0], "the program that loads this file has registered no pass `",
                          call[0].text(), '`');
  if (call.size() != transform.pass->num_functions + 1) {
    return library_.Error(syntax.children.back(), '`', call[0].text(), "` takes ",
                          Plural(transform.pass->num_functions, "function"));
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
    if (checked != nullptr) transform.functions.push_back(checked->function);
  }
}

std::vector<Transform::Member> TransformChecker::CheckMembers(const Syntax& phase,
                                                              Context context) {
  std::vector<Transform::Member> members;
  for (const Syntax& member : phase.children) {
    if (member.tag != Tag::kVariable) continue;
    const Definition* definition = library_.Find(member[0].text(), context);
    if (definition == nullptr || !definition->is_transform()) {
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
