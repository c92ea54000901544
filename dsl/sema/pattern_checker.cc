// The structure of patterns: alternatives, leaves, literals and the uses of `pattern` definitions.
#include "dsl/sema/pattern_checker.h"

#include "dsl/syntax/arguments.h"

namespace graft {
namespace {

constexpr int kMaxSize = 10'000;  // Once definitions are written out.

// Whether all that the pattern matches is the result of a node. A chain over a mere value is
// made so by needing a link.
bool MakeRoot(const Pattern* pattern) {
  if (const auto* named = pattern->As<NamedPattern>()) return MakeRoot(named->node);
  if (const auto* use = pattern->As<ParameterPattern>()) return MakeRoot(use->argument);
  if (const auto* either = pattern->As<EitherPattern>())
    return std::ranges::all_of(either->alternatives, MakeRoot);
  auto* chain = const_cast<Pattern*>(pattern)->As<ChainPattern>();
  if (chain != nullptr && chain->min_links == 0 && !MakeRoot(chain->bottom)) chain->min_links = 1;
  return pattern->Is<NodePattern, ChainPattern>();
}

bool BindsNames(const Pattern* pattern) {
  return pattern->Is<VariablePattern>() || std::ranges::any_of(ChildrenOf(*pattern), BindsNames);
}

bool IsUpperCase(std::string_view name) { return name[0] >= 'A' && name[0] <= 'Z'; }

}  // namespace

PatternChecker::Place PatternChecker::Place::Inside(int nodes) const {
  return {.context = context,
          .expansion = expansion,
          .repetitions = repetitions,
          .depth = static_cast<int>(std::min<int64_t>(int64_t{depth} + nodes, INT_MAX)),
          .nesting = nesting,
          .under_shared = under_shared || (shared && depth > 0)};
}

const Pattern* PatternChecker::CheckValue(const Syntax& syntax) {
  const Pattern* pattern = Lower(syntax, {.context = context_});
  BindNames(*pattern);
  if (failed_) BindRemainingNames(syntax);
  return pattern;
}

// Each parameter is given its own name as its argument.
void PatternChecker::CheckDefinition(const Definition& definition) {
  const Syntax& parameters = (*definition.syntax)[1];
  std::deque<Syntax> arguments;
  Expansion expansion = {&parameters, {}, nullptr, context_, ++expansions_};
  for (const Syntax& name : parameters.children) {
    expansion.arguments.push_back(
        &arguments.emplace_back(Syntax{Tag::kVariable, name.span, {&name, 1}}));
  }
  const Pattern* body =
      Lower((*definition.syntax)[2], {.context = context_, .expansion = &expansion});
  BindNames(*body);
  if (!IsUpperCase(definition.name()))
    Error((*definition.syntax)[0],
          "a pattern's name starts with a capital letter, like an operator's");
  for (const Syntax& name : parameters.children) {
    if (!failed_ && scope_.Find(name.text()) == nullptr)
      Error(name, "the pattern does not use `", name.text(), '`');
  }
}

const Pattern* PatternChecker::CheckRoot(const Syntax& syntax) {
  const Pattern* pattern = CheckValue(syntax);
  if (!failed_ && !MakeRoot(pattern))
    Error(syntax, "a root must be an operator, such as `Relu(x)`, or `_(..)` for any");
  return pattern;
}

AlsoClause PatternChecker::CheckFurtherRoot(const Syntax& syntax) {
  AlsoClause clause;
  const int first_new_slot = scope_.frame_size();
  clause.pattern = CheckRoot(syntax);
  clause.ops = ops_;
  std::optional<std::pair<bool, int>>
      best;  // Whether it is a constant, which may be a mere equal; its depth.
  for (const Occurrence& one : occurrences_) {
    const Variable* variable = scope_.Find(one.name.text);
    if (variable == nullptr || variable->slot >= first_new_slot || !one.is_operand ||
        !AlwaysBinds(*clause.pattern, one.name.text))
      continue;
    int depth = 0;
    bool names_node = false;
    for (const Occurrence& other : occurrences_) {
      if (other.name.text != one.name.text) continue;
      depth = std::max(depth, other.depth);
      names_node |= !other.pattern->Is<VariablePattern>();
    }
    const auto* leaf = one.pattern->As<LeafPattern>();
    const std::pair<bool, int> cost = {leaf != nullptr && (leaf->constant || leaf->optional),
                                       depth};
    if (best && *best <= cost) continue;
    best = cost;
    clause.anchor = variable->slot;
    clause.anchor_names_node = names_node;
    clause.depth = depth;
  }
  if (!best && !failed_)
    Error(
        syntax,
        "this root shares no value with what is matched above; use one of its names as an operand");
  return clause;
}

Pattern* PatternChecker::Lower(const Syntax& syntax, Place place) {
  if (++size_ > kMaxSize || ++place.nesting > 2 * kMaxSyntaxDepth) {
    return failed_ ? &library_.NewPattern(AnyPattern{}, syntax.span)
                   : Error(syntax, "this pattern is too large");
  }
  const bool for_operands = syntax.tag == Tag::kMatch || syntax.tag == Tag::kAt ||
                            syntax.tag == Tag::kShared || syntax.tag == Tag::kOutput ||
                            syntax.tag == Tag::kConst;
  const Definition* definition = syntax.tag == Tag::kMatch && syntax[0].size() == 1
                                     ? library_.Find(syntax[0][0].text(), place.context)
                                     : nullptr;
  if (definition != nullptr && definition->tag() == Tag::kPattern)
    return LowerUse(syntax, *definition, std::move(place));
  if (place.arg != nullptr && for_operands) {
    return Error(syntax,
                 "a named argument is matched by names, literals and lists; to match an operand's "
                 "node or tensor, give it by position");
  }
  switch (syntax.tag) {
    case Tag::kEither: {
      EitherPattern either;
      for (const Syntax& child : syntax.children)
        either.alternatives.push_back(Lower(child, place));
      if (place.arg != nullptr && std::ranges::any_of(either.alternatives, BindsNames))
        return Error(syntax, "the alternatives of a named argument cannot bind names");
      return &library_.NewPattern(std::move(either), syntax.span);
    }
    case Tag::kShared:
      place.shared = true;
      return Lower(syntax[0], std::move(place));
    case Tag::kAt:
      if (syntax[0].text() != "_") place.names.push_back(NameAt(syntax[0], place));
      return Lower(syntax[1], std::move(place));
    case Tag::kOutput:
      return LowerOutput(syntax, std::move(place));
    case Tag::kConst:
      place.constant = true;
      return Lower(syntax[0], std::move(place));
    case Tag::kVariable:
      return LowerVariable(syntax, std::move(place));
    case Tag::kMatch:
      return LowerMatch(syntax, std::move(place));
    case Tag::kSpread:
      return Error(syntax, "`...` stands only among the operands of an operator");
    case Tag::kList: {
      if (place.arg == nullptr)
        return Error(syntax, "a list matches only a named argument, as in `shape: [1, n]`");
      if (place.arg_depth == 0 && !TypeOfArg(*place.arg).Overlaps(types::kList)) {
        return Error(syntax, '`', place.arg->name, "` is ", TypeOfArg(*place.arg).ToString(),
                     ", not a list");
      }
      ListPattern list;
      ++place.arg_depth;
      for (const Syntax& child : syntax.children) list.items.push_back(Lower(child, place));
      return &library_.NewPattern(std::move(list), syntax.span);
    }
    default:
      return LowerLiteral(syntax, place);
  }
}

bool PatternChecker::IsAllOutputs(const Syntax& syntax) {
  if (syntax.tag == Tag::kShared || syntax.tag == Tag::kAt)
    return IsAllOutputs(syntax.children.back());
  return syntax.tag == Tag::kOutput && syntax[1].tag == Tag::kSymbol;
}

Pattern* PatternChecker::LowerOperand(const Syntax& syntax, const Place& place) {
  const bool all_outputs = IsAllOutputs(syntax);
  if (syntax.tag != Tag::kSpread && !all_outputs) return Lower(syntax, place);
  Place inside = place;
  inside.all_outputs = all_outputs;
  if (all_outputs)
    return &library_.NewPattern(AllOutputsPattern{Lower(syntax[0], std::move(inside))},
                                syntax.span);
  Pattern& pattern = library_.NewPattern(RepeatPattern{}, syntax.span);
  auto& repeat = pattern.Get<RepeatPattern>();
  inside.repetitions.push_back(&repeat);
  repeat.item = Lower(syntax[0], std::move(inside));
  return &pattern;
}

Pattern* PatternChecker::LowerOutput(const Syntax& syntax, Place place) {
  if (syntax[1].tag == Tag::kSymbol) {
    if (std::exchange(place.all_outputs, false)) return Lower(syntax[0], std::move(place));
    return Error(syntax, "`[:]` stands for several operands, as in `Concat(Split(x, ..)[:], ..)`");
  }
  const Datum index = LiteralValue(syntax[1], library_.diagnostics);
  if (!index.Is(Datum::Kind::kInt) || index.as_int() > INT_MAX)
    return Error(syntax[1], "an output's number is a small integer");
  place.output = static_cast<int>(index.as_int());
  if (syntax[0].tag != Tag::kVariable || ArgumentFor(syntax[0][0], place) != nullptr)
    return Lower(syntax[0], std::move(place));
  Pattern& output = library_.NewPattern(OutputPattern{{}, place.output}, syntax.span);
  occurrences_.push_back(
      {NameAt(syntax[0][0], place), &output, place.repetitions, types::kNode, place.depth, true});
  return &output;
}

template <typename Form>
Pattern* PatternChecker::Leaf(Form form, const Syntax& syntax, const Place& place) {
  if (!place.names.empty() || place.shared || place.output != 0)
    Error(syntax, "`@`, `shared` and an output's number apply to an operator, and this is none");
  return &library_.NewPattern(std::move(form), syntax.span);
}

Pattern* PatternChecker::LowerVariable(const Syntax& syntax, Place place) {
  const Syntax& name = syntax[0];
  place.optional |= syntax.size() > 1;
  if (name.text() == "_") return Leaf(AnyPattern{{place.constant, place.optional}}, syntax, place);
  if (const Syntax* argument = ArgumentFor(name, place))
    return LowerArgument(name, *argument, place);
  if (IsUpperCase(name.text())) {
    if (place.arg != nullptr) return LowerLiteral(name, place);
    return Error(syntax, "a variable's name is in lower case; for the operator, write `",
                 name.text(), "(..)`");
  }
  StaticType type = place.constant ? types::kTensor : types::kValue;
  if (place.arg != nullptr)
    type = place.arg_depth == 0 ? TypeOfArg(*place.arg) : TypeOfArg(*place.arg).item();
  if (place.optional || (place.arg != nullptr && place.arg_depth == 0)) type = type | types::kNone;
  Pattern* leaf = Leaf(VariablePattern{{place.constant, place.optional}}, syntax, place);
  occurrences_.push_back(
      {NameAt(name, place), leaf, place.repetitions, type, place.depth, place.arg == nullptr});
  return leaf;
}

// A parameter of a `pattern` definition stands for its argument. Used twice, it is one value.
Pattern* PatternChecker::LowerArgument(const Syntax& name, const Syntax& argument,
                                       const Place& place) {
  const Place::Name own = NameAt(name, place);
  Place outer = place;
  outer.context = place.expansion->caller_context;
  outer.expansion = place.expansion->caller;
  Pattern* pattern = Lower(argument, std::move(outer));
  if (pattern->Is<VariablePattern, LiteralPattern>() || place.arg != nullptr) return pattern;
  Pattern& same = library_.NewPattern(VariablePattern{{.optional = true}}, name.span);
  occurrences_.push_back({own, &same, place.repetitions, types::kValue, place.depth, true});
  return &library_.NewPattern(ParameterPattern{pattern, &same}, argument.span);
}

Pattern* PatternChecker::LowerLiteral(const Syntax& syntax, const Place& place) {
  const bool about = syntax.tag == Tag::kAbout;
  const bool is_name = syntax.tag == Tag::kName;
  Datum value = is_name ? library_.FindConstant(syntax.text())
                        : LiteralValue(about ? syntax[0] : syntax, library_.diagnostics);
  if (is_name && place.arg->enumeration != nullptr) {
    value = Datum::Enum(std::string(syntax.text()));
  } else if (is_name && value.is_none()) {
    if (place.arg->kind == ArgKind::kString)
      return Error(syntax, '`', place.arg->name, "` is a string, in double quotes");
    library_.Unknown(syntax, "element type or enum value", library_.ConstantNames());
    value = Datum::Unknown("reported");
  }
  if (about && value.is_number() && value.as_double() == 0) {
    return Error(syntax,
                 "`~` allows a relative error, so `~0` would match only 0; write `0`, or bound a "
                 "`const` in a `where`");
  }
  if (place.arg == nullptr && value.Is(Datum::Kind::kString))
    return Error(syntax, "a string matches only a named argument");
  if (place.arg != nullptr && !value.is_unknown() && !about) {
    const Datum whole =
        place.arg_depth > 0 && !value.is_none() ? Datum::Of(Datum::List{value}) : value;
    if (const auto held = CoerceArg(*place.arg, whole); !held.ok())
      return Error(syntax, held.status().message());
  }
  return Leaf(LiteralPattern{std::move(value), about}, syntax, place);
}

Pattern* PatternChecker::LowerUse(const Syntax& syntax, const Definition& definition, Place place) {
  const Syntax& parameters = (*definition.syntax)[1];
  if (syntax.size() > 2 || syntax[1].tag != Tag::kArguments) {
    return Error(syntax, '`', definition.name(),
                 "` is a pattern, and only operators can be chained or grouped");
  }
  Expansion expansion = {&parameters, std::vector<const Syntax*>(parameters.size()),
                         place.expansion, place.context, ++expansions_};
  size_t next = 0;
  for (const Syntax& argument : syntax[1].children) {
    const bool named = argument.tag == Tag::kNamed;
    const size_t index =
        named ? std::ranges::find(parameters.children, argument[0].text(), &Syntax::text) -
                    parameters.children.begin()
              : next++;
    if (argument.tag != Tag::kRest && index < parameters.size())
      expansion.arguments[index] = named ? &argument[1] : &argument;
  }
  if (syntax[1].size() != parameters.size() ||
      std::ranges::count(expansion.arguments, nullptr) > 0) {
    return Error(syntax, "the pattern `", definition.name(), "` takes exactly ", parameters.text());
  }
  // The arguments may use the definition again, so only a use from within its own text recurs.
  for (const Expansion* outer = place.expansion; outer != nullptr; outer = outer->caller) {
    if (outer->parameters == &parameters)
      return Error(syntax[0], '`', definition.name(),
                   "` is defined in terms of itself, and recursion is not allowed");
  }
  place.context = definition.ContextFor(place.context.target);
  place.expansion = &expansion;
  return Lower((*definition.syntax)[2], std::move(place));
}

}  // namespace graft
