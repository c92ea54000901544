// Operators in patterns: calls, chains and groups, and what they ask of each argument.
#include "dsl/sema/pattern_checker.h"
#include "dsl/syntax/arguments.h"

namespace graft {
namespace {

// Whether the pattern is a list other than `_...`: one that names or tests its operands.
bool IsSelectiveList(const Pattern* pattern) {
  const auto* repeat = pattern->As<RepeatPattern>();
  if (repeat == nullptr) return false;
  const auto* any = repeat->item->As<AnyPattern>();
  return any == nullptr || any->constant;
}

}  // namespace

struct PatternChecker::Call {
  struct Choice {
    const OpDef* op;
    bool from_set;  // It is left out, not an error, if the arguments do not suit it.
  };
  std::vector<Choice> ops;
  std::vector<const Syntax*> operands;
  std::vector<const Syntax*> named;
  bool open = false;             // `..`
  bool covers_explicit = false;  // `_: _`
  bool any_operator = false;     // `_(…)`
  bool has_lists = false;
};

Pattern* PatternChecker::LowerMatch(const Syntax& syntax, Place place) {
  Call call;
  for (const Syntax& name : syntax[0].children) {
    if (name.text() == "_") {
      call.any_operator = true;
      for (const OpDef& op : library_.catalog.ops()) call.ops.push_back({&op, true});
      continue;
    }
    const Library::Ops found = library_.NeedOps(name, place.context);
    if (found.is_lost) return LowerLost(syntax, place);
    failed_ |= found.ops.empty();
    for (const OpDef* op : found.ops) call.ops.push_back({op, found.is_set});
  }
  for (const Syntax& argument : syntax.children.back().children) {
    if (argument.tag == Tag::kRest) {
      call.open = true;
    } else if (argument.tag != Tag::kNamed) {
      call.operands.push_back(&argument);
      call.has_lists |= argument.tag == Tag::kSpread || IsAllOutputs(argument);
    } else if (argument[0].text() == "_" && argument[1].text() == "_") {
      call.open = call.covers_explicit = true;
    } else {
      call.named.push_back(&argument);
    }
  }
  place.shared |= all_shared_;
  const bool is_group = syntax.children.back().tag == Tag::kLeaves;
  if (syntax.size() > 2)
    return is_group ? Error(syntax[1], "a group cannot be a chain too")
                    : LowerChain(syntax, call, place);
  return WithNames(is_group ? LowerGroup(syntax, call, place)
                            : &library_.NewPattern(LowerCall(syntax, call, place), syntax.span),
                   place);
}

// Only the operators among the arguments can be checked.
Pattern* PatternChecker::LowerLost(const Syntax& syntax, const Place& place) {
  failed_ = uses_lost_name_ = true;
  for (const Syntax& argument : syntax.children.back().children) {
    const Syntax& value = argument.tag == Tag::kNamed ? argument[1] : argument;
    if (value.tag == Tag::kMatch) Lower(value, place.Inside(1));
  }
  return &library_.NewPattern(AnyPattern{}, syntax.span);
}

Pattern* PatternChecker::LowerChain(const Syntax& syntax, Call& call, const Place& place) {
  if (call.operands.empty() || call.operands[0]->tag == Tag::kSpread) {
    return Error(syntax, "a chain needs one first operand, which is matched below its last link");
  }
  if (place.names.size() > 1) return Error(syntax, "a chain can have only one name");
  Pattern& pattern = library_.NewPattern(ChainPattern{}, syntax.span);
  auto& chain = pattern.Get<ChainPattern>();
  chain.min_links = syntax[1].text() == "+" ? 1 : 0;
  chain.max_links = syntax[1].text() == "?" ? 1 : INT_MAX;

  Place in_link = place;
  in_link.repetitions.push_back(&chain);
  if (chain.max_links > 1) in_link.depth = INT_MAX;
  const Syntax* bottom = std::exchange(call.operands[0], nullptr);
  CallPattern link = LowerCall(syntax, call, in_link);
  link.ordered = true;
  Place below = in_link.Inside(1);
  below.repetitions.pop_back();
  chain.link = WithNames(&library_.NewPattern(std::move(link), syntax.span), in_link);
  chain.bottom = Lower(*bottom, std::move(below));
  return &pattern;
}

Pattern* PatternChecker::LowerGroup(const Syntax& syntax, Call& call, const Place& place) {
  const std::vector<const Syntax*> leaves = call.operands;
  if (leaves.size() < 2 || leaves.size() > kMaxGroupOperands)
    return Error(syntax, "a group has 2 to ", kMaxGroupOperands, " operands");
  std::erase_if(call.ops, [](const Call::Choice& c) {
    return c.from_set && !(c.op->associative && c.op->commutative);
  });
  if (call.ops.size() > 1 || (call.ops.empty() && !failed_))
    return Error(syntax[0], "a group has one operator, which is associative and commutative");
  if (!call.ops.empty() && !(call.ops[0].op->associative && call.ops[0].op->commutative)) {
    return Error(syntax[0], call.ops[0].op->name,
                 " is not associative and commutative, so its operands go in parentheses");
  }
  call.operands = {nullptr, nullptr};
  GroupPattern group = {LowerCall(syntax, call, place)};
  group.operands.clear();
  for (const Syntax* leaf : leaves)
    group.operands.push_back(Lower(*leaf, place.Inside(static_cast<int>(leaves.size()) - 1)));
  return &library_.NewPattern(std::move(group), syntax.span);
}

// Why the operator cannot take these arguments, if it cannot, with `at` set to the one at fault.
std::optional<std::string> PatternChecker::MakeForm(const OpDef& op, const Call& call,
                                                    OpPattern& form, const Syntax*& at) {
  form.op = &op;
  if (call.operands.size() > op.num_operands && !op.is_variadic() && !call.has_lists)
    return TooManyOperands(op, call.operands.size());
  uint64_t mentioned = 0;
  for (int i = 0; i < op.num_operands; ++i) {
    if (i < call.operands.size() || call.has_lists) mentioned |= uint64_t{1} << i;
  }
  for (const Syntax* named : call.named) {
    const int index = op.FindArg((*named)[0].text());
    const Syntax* whole = std::exchange(at, &(*named)[0]);
    if (index < 0) return NoSuchArg(op, at->text());
    if ((mentioned >> index & 1) != 0) return Cat('`', at->text(), "` is given twice");
    at = whole;
    mentioned |= uint64_t{1} << index;
    form.named.push_back({index, nullptr});
  }
  for (int i = 0; i < op.args.size(); ++i) {
    const ArgDef& arg = op.args[i];
    if ((mentioned >> i & 1) != 0 || call.covers_explicit || (call.open && !arg.is_explicit))
      continue;
    const bool always_there = !arg.optional && arg.versions.since <= op.versions.since &&
                              arg.versions.until >= op.versions.until;
    if (always_there) {
      return Cat("every ", op.name, " has ",
                 i < op.num_operands ? "the operand `" : "the parameter `", arg.name,
                 "`, so this can never match; mention it", call.open ? "" : ", or add `..`");
    }
    form.unmentioned |= uint64_t{1} << i;
  }
  return std::nullopt;
}

// A null operand matches anything.
CallPattern PatternChecker::LowerCall(const Syntax& syntax, Call& call, const Place& place) {
  CallPattern pattern;
  pattern.any_operator = call.any_operator;
  pattern.has_lists = call.has_lists;
  pattern.shared = place.shared;
  pattern.output = place.output;

  std::optional<std::string> first_fault;
  const Syntax* first_at = nullptr;
  std::ranges::stable_sort(call.ops, {}, [](const Call::Choice& c) { return c.op->id; });
  for (const auto& [op, from_set] : call.ops) {
    OpPattern form;
    const Syntax* at = &syntax;
    std::optional<std::string> fault = MakeForm(*op, call, form, at);
    if (!fault && op->ResultAt(place.output) == nullptr)
      fault = Cat(op->name, " has only ", Plural(op->results.size(), "output"));
    if (!fault && pattern.Find(*op) == nullptr) pattern.ops.push_back(std::move(form));
    if (fault && !from_set) Error(*at, *fault);
    if (fault && !first_fault) std::tie(first_fault, first_at) = std::pair(fault, at);
  }
  if (pattern.ops.empty() && first_fault) Error(*first_at, *first_fault);

  const Place inside = place.Inside(1);
  for (const Syntax* operand : call.operands) {
    pattern.operands.push_back(operand != nullptr
                                   ? LowerOperand(*operand, inside)
                                   : &library_.NewPattern(AnyPattern{}, syntax.span));
  }
  // With further operands allowed, a list could stop short of any that does not suit it.
  pattern.open = call.open && std::ranges::none_of(pattern.operands, IsSelectiveList);
  static const ArgDef kAnyArg;
  for (size_t i = 0; i < call.named.size(); ++i) {
    // The operators of a set may disagree on what a parameter is.
    const auto arg_of = [i](const OpPattern& form) { return &form.op->args[form.named[i].arg]; };
    Place in_arg = inside;
    in_arg.arg = pattern.ops.empty() ? &kAnyArg : arg_of(pattern.ops[0]);
    if (std::ranges::any_of(
            pattern.ops, [&](const auto& form) { return arg_of(form)->kind != in_arg.arg->kind; }))
      in_arg.arg = &kAnyArg;
    const Pattern* value = Lower((*call.named[i])[1], std::move(in_arg));
    for (OpPattern& form : pattern.ops) form.named[i].pattern = value;
  }
  for (const OpPattern& form : pattern.ops) {
    if (std::ranges::count(ops_, form.op) == 0) ops_.push_back(form.op);
  }
  return pattern;
}

Pattern* PatternChecker::WithNames(Pattern* node, const Place& place) {
  std::vector<const OpDef*> ops;
  if (const auto* call = node->As<NodePattern>(); call != nullptr && !place.names.empty()) {
    for (const OpPattern& form : call->ops) ops.push_back(form.op);
  }
  for (const Place::Name& name : place.names) {
    node = &library_.NewPattern(NamedPattern{{}, node}, name.span);
    occurrences_.push_back({name, node, place.repetitions, types::kNode, place.depth, true,
                            place.Inside(0).under_shared, ops});
  }
  return node;
}

}  // namespace graft
