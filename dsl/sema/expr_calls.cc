// Calls: of functions, of operators, and of nodes that are applied again.
#include "dsl/sema/expr_checker.h"
#include "dsl/syntax/arguments.h"
#include "engine/base/host_hooks.h"
#include "engine/eval/interpreter.h"
#include "engine/eval/wrap.h"

namespace graft {
namespace {

constexpr StaticType kSequence = types::kList | types::kTensor;

using HookType = std::pair<std::string_view, StaticType>;
constexpr HookType kHookTypes[] = {{"value", types::kValue},   {"node", types::kNode},
                                   {"tensor", types::kTensor}, {"bool", types::kBool},
                                   {"int", types::kInt},       {"float", types::kFloat},
                                   {"string", types::kString}, {"dtype", types::kDType},
                                   {"list", types::kList},     {"any", types::kAny}};

std::optional<StaticType> TypeNamed(std::string_view name) {
  const auto* found = std::ranges::find(kHookTypes, name, &HookType::first);
  return found == std::end(kHookTypes) ? std::nullopt : std::optional(found->second);
}

// As an `extern fn` spells it.
std::string NameOfType(StaticType type) {
  const auto* found = std::ranges::find(kHookTypes, type, &HookType::second);
  return found == std::end(kHookTypes) ? type.ToString() : std::string(found->first);
}

// The result of working element by element, given the result for single elements.
StaticType Elementwise(std::string_view name, StaticType scalar, std::span<const Typed> args) {
  const auto surely = [](StaticType kinds) {
    return [kinds](const Typed& arg) {
      return arg.type.Overlaps(kinds) && arg.type.Within(kinds | types::kNone);
    };
  };
  const auto maybe = [](StaticType kinds) {
    return [kinds](const Typed& arg) { return arg.type.Overlaps(kinds); };
  };
  if (std::ranges::any_of(args, surely(types::kTensor))) return types::kTensor;
  const bool compares_whole =
      (name == "==" || name == "!=") && std::ranges::all_of(args, maybe(types::kList));
  StaticType result =
      std::ranges::any_of(args, surely(kSequence)) && !compares_whole ? StaticType{0, 0} : scalar;
  if (std::ranges::any_of(args, maybe(types::kTensor))) result = result | types::kTensor;
  if (std::ranges::any_of(args, maybe(types::kList)))
    result = result | StaticType::ListOf(scalar | types::kList);
  return result;
}

// Whether `expression` follows a `=>` that names no node, and its rule has no other.
bool IsOnlyReplacement(const Unit& unit, const Syntax& expression) {
  return std::ranges::any_of(unit.items(), [&](const Syntax& item) {
    const Syntax* replacement = item.tag == Tag::kRule ? item.Find(Tag::kReplace) : nullptr;
    return replacement != nullptr && replacement->children.data() == &expression &&
           std::ranges::count(item.children, Tag::kReplace, &Syntax::tag) == 1;
  });
}

}  // namespace

Typed ExprChecker::CheckCall(const Syntax& syntax) {
  const std::string_view name = syntax[0].text();
  const Definition* definition = library_.Find(name, context_);
  if (definition != nullptr && definition->tag() != Tag::kFunction &&
      definition->tag() != Tag::kExtern)
    definition = nullptr;
  const Function* built_in = library_.program.registry->FindFunction(name);
  const bool is_function = definition != nullptr || (built_in != nullptr && !built_in->is_extern);

  // A node's name hides a function's. A name that only may be a node does not.
  if (const Variable* variable = scope_.Find(name)) {
    const StaticType node =
        variable->type.Within(types::kList) ? variable->type.item() : variable->type;
    if (node.Within(types::kNode | types::kNone) || (node.Overlaps(types::kNode) && !is_function)) {
      const Variable base = *variable;
      return CheckBuild(syntax, &base);
    }
    if (!is_function)
      return Error(syntax[0], '`', name, "` is ", variable->type.ToString(),
                   ", and only a node can be applied again");
  }
  if (declared_ != nullptr && name == "has") return CheckHas(syntax);
  if (is_function) return CheckFunctionCall(syntax, definition);
  if (IsOperatorName(name)) return CheckBuild(syntax, nullptr);
  // It comes last, so that any other meaning which a file gives the name hides it.
  if (name == kWrapName) return CheckWrap(syntax);

  std::vector<std::string_view> candidates =
      library_.Names(context_, {Tag::kFunction, Tag::kExtern});
  for (const auto& [known, function] : library_.program.registry->functions()) {
    if (!function.is_extern) candidates.push_back(known);
  }
  for (const std::string_view variable : scope_.Names()) candidates.push_back(variable);
  for (size_t i = 0; context_.target != nullptr && i < context_.target->ops.size(); ++i)
    candidates.push_back(context_.target->ops[i]->name);
  library_.Unknown(syntax[0], "function", candidates);
  return Failed(syntax);
}

Typed ExprChecker::CheckHas(const Syntax& syntax) {
  const int index = syntax.size() == 2 ? declared_->FindArg(syntax[1].text()) : -1;
  if (index < 0)
    return Error(syntax, "`has` takes the name of one of ", declared_->name,
                 "'s operands or parameters");
  return Make(HasArgExpr{index}, syntax, {}, types::kBool);
}

Typed ExprChecker::CheckWrap(const Syntax& syntax) {
  if (!IsOnlyReplacement(*context_.unit, syntax))
    return Error(syntax,
                 "`wrap` stands for a rule's whole match, so `=> wrap(…)` must be the "
                 "rule's only replacement");
  if (context_.target != nullptr && !context_.target->calls_by_name &&
      !library_.dialects_with_lost_options.contains(context_.target))
    return Error(syntax[0], "`wrap` needs a target that calls functions by name, and `",
                 context_.target->name, "` does not");
  if (syntax.size() < 2 || syntax[1].tag != Tag::kString)
    return Error(syntax, R"(`wrap` needs the function's name first: `wrap("com.acme.Block")`)");
  const Typed name = Check(syntax[1]);
  if (!SplitFunctionName(name.expr->literal()->text()))
    return Error(syntax[1], R"(a function's name follows its domain, as in "com.acme.Block")");
  std::vector<Typed> operands;
  ListExpr list;
  for (const Syntax& argument : syntax.children.subspan(2)) {
    if (argument.tag == Tag::kNamed)
      return Error(argument, "a function's arguments go by position");
    const Typed& operand = operands.emplace_back(CheckItem(argument));
    if (!operand.type.Overlaps(types::kValue | types::kNode | types::kTensor))
      return Error(argument, "a value that the pattern names is needed here, but this is ",
                   operand.type.ToString());
    list.items.push_back(operand.item());
  }
  const Typed parts[] = {name, Make(std::move(list), syntax, operands, types::kList)};
  return Make(CallExpr{{&WrapFunction(), std::string(kWrapName), ExprsOf(parts)}}, syntax, parts,
              types::kNode);
}

Typed ExprChecker::CheckFunctionCall(const Syntax& syntax, const Definition* definition) {
  const std::string_view name = syntax[0].text();
  std::vector<Typed> args;
  for (const Syntax& argument : syntax.children.subspan(1)) {
    args.push_back(argument.tag == Tag::kNamed
                       ? Error(argument, "a function's arguments go by position")
                       : Check(argument));
  }
  if (definition == nullptr) return CallBuiltIn(syntax, name, args);
  if (definition->tag() == Tag::kExtern) {
    const Function* hook = CheckExtern(*definition);
    return hook != nullptr ? CallHook(syntax, name, *hook, args) : Failed(syntax);
  }
  const Syntax& parameters = (*definition->syntax)[1];
  if (args.size() != parameters.size()) {
    return Error(syntax, '`', name, "` takes ", Plural(parameters.size(), "argument"), ' ',
                 parameters.text(), ", not ", args.size());
  }
  const Library::CheckedFunction* checked = CheckFunction(*definition, syntax[0]);
  if (checked == nullptr) return Failed(syntax);
  ApplyExpr call = {checked->function, ExprsOf(args)};
  args.push_back({nullptr, {}, checked->depth});  // The body counts for its depth alone.
  return Make(std::move(call), syntax, args, checked->result);
}

const Library::CheckedFunction* ExprChecker::CheckFunction(const Definition& definition,
                                                           const Syntax& use) {
  const Context context = definition.ContextFor(context_.target);
  const std::pair key(&definition, context.target);
  if (const auto done = library_.functions.find(key); done != library_.functions.end()) {
    if (done->second.is_faulty) library_.diagnostics.CountConsequence();
    return &done->second;
  }
  const size_t errors = library_.diagnostics.count();
  const Library::Expansion expansion(library_, definition, use);
  if (!expansion) return nullptr;
  Scope scope;
  ExprChecker checker(library_, context, scope);
  for (const Syntax& parameter : (*definition.syntax)[1].children) {
    if (checker.Bind(parameter, Failed(parameter)).slot < 0) scope.NewSlot();
  }
  const Typed body = checker.Check((*definition.syntax)[2]);
  const DefinedFunction& function =
      library_.program.functions.emplace_back(DefinedFunction{body.expr, scope.frame_size()});
  return &(library_.functions[key] = {&function, body.type, body.depth,
                                      library_.diagnostics.count() > errors});
}

const Function* ExprChecker::CheckExtern(const Definition& definition) {
  const Syntax& syntax = *definition.syntax;
  const auto type_of = [this](const Syntax& name) {
    const std::optional<StaticType> type = TypeNamed(name.text());
    if (!type)
      library_.Error(
          name,
          "a hook's types are value, node, tensor, bool, int, float, string, dtype, list and any");
    return type.value_or(types::kAny);
  };
  const size_t errors = library_.diagnostics.count();
  std::vector<StaticType> params;
  for (const Syntax& parameter : syntax[1].children) params.push_back(type_of(parameter[1]));
  const StaticType result = type_of(syntax[2]);
  const Function* hook = library_.program.registry->FindFunction(ExternKey(definition.name()));
  if (library_.diagnostics.count() > errors) return nullptr;
  if (hook == nullptr) {
    library_.Error(syntax[0], "the program that loads this file has registered no hook `",
                   definition.name(), "`; the command line takes hooks from `--plugin`");
  } else if (hook->params != params || hook->result != result) {
    library_.Error(syntax[0], "the registered hook is `(", Join(hook->params, ", ", NameOfType),
                   ") -> ", NameOfType(hook->result), "`, which is not what is declared here");
  } else {
    return hook;
  }
  return nullptr;
}

Typed ExprChecker::CallBuiltIn(const Syntax& at, std::string_view name,
                               std::span<const Typed> args) {
  const Function* function = library_.program.registry->FindFunction(name);
  return function != nullptr ? CallHook(at, name, *function, args)
                             : Error(at, "no function is registered for `", name, '`');
}

Typed ExprChecker::CallHook(const Syntax& at, std::string_view name, const Function& function,
                            std::span<const Typed> args) {
  const size_t most = function.params.size();
  const size_t least = most - function.optional_params;
  if (args.size() < least || args.size() > most) {
    return Error(at, '`', name, "` takes ", least == most ? "" : Cat(least, " or "),
                 Plural(most, "argument"), ", not ", args.size());
  }
  for (size_t i = 0; i < args.size(); ++i) {
    if (Convertible(args[i].type, function.params[i])) continue;
    const bool needs_const = args[i].type.Overlaps(types::kValue | types::kNode) &&
                             function.params[i].Overlaps(types::kTensor);
    const Syntax argument = {Tag::kName, args[i].expr->span};
    if (needs_const) {
      return Error(argument, '`', name,
                   "` works on constants, and this may be computed when the model runs; match it "
                   "with `const`, or build a node");
    }
    return Error(argument, '`', name, "` needs ", function.params[i].ToString(), " here, not ",
                 args[i].type.ToString());
  }
  const bool elementwise = function.elementwise && args.size() == most;
  return Make(CallExpr{{&function, std::string(name), ExprsOf(args)}}, at, args,
              elementwise ? Elementwise(name, function.result, args) : function.result);
}

void ExprChecker::CheckNamedArgument(const Syntax& argument, const Typed& value,
                                     std::span<const OpDef* const> ops) {
  // A node that may be one of several operators is refused when it turns out to lack the argument.
  const auto lacks_it = [&](const OpDef* op) { return op->FindArg(argument[0].text()) < 0; };
  if (!ops.empty() && std::ranges::all_of(ops, lacks_it))
    return library_.Error(argument[0], NoSuchArg(*ops[0], argument[0].text()));
  for (const OpDef* op : ops) {
    const int index = op->FindArg(argument[0].text());
    if (index < 0) continue;
    const ArgDef& arg = op->args[index];
    const bool is_operand = index < op->num_operands;
    if (const Datum* literal = value.expr->literal();
        literal != nullptr && !literal->is_unknown()) {
      if (const auto held = CoerceArg(arg, *literal); !held.ok())
        return library_.Error(argument[1], held.status().message());
    } else if (!Convertible(value.type, TypeOfArg(arg)) &&
               !(is_operand && Convertible(value.type, types::kValue))) {
      return library_.Error(argument[1], '`', arg.name, "` takes ", TypeOfArg(arg).ToString(),
                            ", not ", value.type.ToString());
    }
  }
}

// `base` is the node or chain to apply again, or null for an operator.
Typed ExprChecker::CheckBuild(const Syntax& syntax, const Variable* base) {
  std::vector<const OpDef*> ops;
  std::vector<Typed> children;
  if (base != nullptr) {
    ops = base->ops;
    children.push_back(CheckName(syntax[0]));
  } else if (Library::Ops found = library_.NeedOps(syntax[0], context_); !found.is_set) {
    ops = std::move(found.ops);
  } else {
    return Error(syntax[0], '`', syntax[0].text(),
                 "` is a set of operators; name the node with `n @ ", syntax[0].text(),
                 "(…)` and write `n(…)`");
  }
  NewNodeExpr node;
  size_t operands = 0;
  bool spreads = false;

  for (const Syntax& argument : syntax.children.subspan(1)) {
    if (argument.tag != Tag::kNamed) {
      node.operands.push_back(children.emplace_back(CheckOperand(argument)).item());
      spreads |= argument.tag == Tag::kSpread;
      operands += argument.tag != Tag::kSpread;
      continue;
    }
    const std::string name(argument[0].text());
    const Typed value = Check(argument[1]);
    CheckNamedArgument(argument, value, ops);
    const int index = ops.empty() ? -1 : ops[0]->FindArg(name);
    const bool by_position = index >= 0 && index < std::min<int>(operands, ops[0]->num_operands);
    if (by_position || std::ranges::count(node.named, name, &NewNodeExpr::Named::name) > 0)
      library_.Error(argument[0], '`', name, "` is given twice");
    node.named.push_back({name, value.expr});
    children.push_back(value);
  }
  const auto too_many = [operands](const OpDef* op) {
    return operands > op->num_operands && !op->is_variadic();
  };
  if (!ops.empty() && std::ranges::all_of(ops, too_many))
    return Error(syntax, TooManyOperands(*ops[0], operands));
  if (base == nullptr && ops.empty()) return Failed(syntax);
  for (int i = 0; base == nullptr && i < ops[0]->args.size(); ++i) {
    const ArgDef& arg = ops[0]->args[i];
    const bool given = (i < ops[0]->num_operands && (i < operands || spreads)) ||
                       std::ranges::count(node.named, arg.name, &NewNodeExpr::Named::name) > 0;
    if (!given && !arg.optional && arg.versions.until == INT_MAX)
      return Error(syntax, "a new ", ops[0]->name, " needs `", arg.name, '`');
  }
  if (base == nullptr)
    return Make(BuildExpr{std::move(node), ops[0]}, syntax, children, types::kNode);
  return Make(RebuildExpr{std::move(node), children[0].expr}, syntax, children, types::kNode);
}

}  // namespace graft
