#include "dsl/sema/dialect_checker.h"

#include "dsl/sema/expr_checker.h"
#include "dsl/sema/op_declaration.h"
#include "dsl/syntax/arguments.h"
#include "engine/eval/interpreter.h"

namespace graft {
namespace {

// What the clauses on quantized tensors call an operator's result.
constexpr std::string_view kResult = "result";

bool IsDemand(const Syntax& member) {
  return member.tag == Tag::kClause &&
         (member[0].text() == "quantized" || member[0].text() == "demands");
}

// Checks `quantized NAME as EXPR`.
void CheckQuantizedAs(Library& library, const Syntax& clause, ExprChecker& checker, int result_slot,
                      OpDef& op) {
  const bool is_result = clause[1].text() == kResult;
  const int operand = is_result ? QuantizedAs::kResults : op.FindArg(clause[1].text());
  if (!is_result && (operand < 0 || operand >= op.num_operands))
    return library.Error(clause[1], "`quantized` takes `result`, or an operand of ", op.name);
  if (std::ranges::count(op.quantized_as, operand, &QuantizedAs::operand) > 0)
    return library.Error(clause[1], "it is said twice how `", clause[1].text(), "` is quantized");
  if (!is_result && clause[2].text() == kResult) {
    op.quantized_as.push_back(
        {operand, &library.NewExpr(VariableExpr{result_slot}, clause[2].span)});
    return;
  }
  const Typed wanted = checker.Check(clause[2]);
  if (!wanted.type.Overlaps(types::kList | types::kDType)) {
    library.Error(clause[2],
                  "`result`, an element type or `[scale, zero_point]` is needed here, not ",
                  wanted.type.ToString());
  }
  op.quantized_as.push_back({operand, wanted.expr});
}

}  // namespace

void DialectChecker::DeclareBlock(const Syntax& syntax, const Unit& unit) {
  // A built-in dialect may be spread over several files.
  if (syntax.text().starts_with("extend")) {
    const Dialect* extended = library_.NeedDialect(syntax[0], unit);
    if (extended == nullptr) return library_.LoseNamesIn(syntax);
    blocks_.push_back(
        {&syntax, &unit, std::ranges::find(blocks_, extended, &Block::dialect)->dialect});
    return;
  }
  const auto earlier = std::ranges::find_if(blocks_, [&](const Block& block) {
    return block.dialect->name == syntax[0].text() && block.unit->built_in == unit.built_in &&
           block.syntax->text().starts_with("dialect");
  });
  if (earlier != blocks_.end() && !unit.built_in) {
    library_.LoseNamesIn(syntax);
    return library_.Error(syntax[0], "the dialect `", syntax[0].text(),
                          "` is already declared, at ", (*earlier->syntax)[0].span.Location());
  }
  Dialect& dialect = earlier != blocks_.end()
                         ? *earlier->dialect
                         : library_.program.catalog.AddDialect(std::string(syntax[0].text()));
  library_.AddDialect(dialect, unit.built_in);
  blocks_.push_back({&syntax, &unit, &dialect});
  const size_t errors = library_.diagnostics.count();
  if (const Syntax* options = syntax.Find(Tag::kOptions)) {
    for (const Syntax& option : options->children) CheckOption(option, dialect);
  }
  if (library_.diagnostics.count() > errors || (syntax.size() > 1 && syntax[1].tag == Tag::kBroken))
    library_.dialects_with_lost_options.insert(&dialect);
  if (dialect.doc.empty() || syntax.Find(Tag::kOptions) != nullptr)
    dialect.doc = DocComment(syntax);
}

void DialectChecker::CheckOption(const Syntax& option, Dialect& dialect) {
  const Datum value = option.size() > 1 ? LiteralValue(option[1], library_.diagnostics) : Datum();
  if (option[0].text() == "domain") {
    if (!value.Is(Datum::Kind::kString)) return library_.Error(option, "`domain` takes a string");
    const std::string_view domain = value.text() == "ai.onnx" ? "" : value.text();
    // A user's dialect may take a vendor's domain from a built-in one, but not the standard domain.
    const Dialect* other = library_.program.catalog.FindDomain(domain);
    const auto block = std::ranges::find(blocks_, other, &Block::dialect);
    if (other != nullptr && other->name != dialect.name &&
        (domain.empty() || !block->unit->built_in)) {
      return library_.Error(option, "this is already the domain of the dialect `", other->name,
                            '`');
    }
    dialect.domain = domain;
    dialect.calls_by_name = dialect.wide_indices = true;
  } else if (option[0].text() == "calls_by_name" || option[0].text() == "wide_indices") {
    if (option.size() > 1) return library_.Error(option, '`', option[0].text(), "` takes no value");
    (option[0].text() == "calls_by_name" ? dialect.calls_by_name : dialect.wide_indices) = true;
  } else if (option[0].text() == "newest" || option[0].text() == "oldest_target") {
    if (!value.Is(Datum::Kind::kInt) || value.as_int() < 1 || value.as_int() >= INT_MAX)
      return library_.Error(option, '`', option[0].text(), "` takes a version");
    (option[0].text() == "newest" ? dialect.newest : dialect.oldest_target) =
        static_cast<int>(value.as_int());
  } else {
    library_.Misspelt(option[0], "option",
                      std::vector<std::string_view>{"domain", "newest", "oldest_target",
                                                    "calls_by_name", "wide_indices"});
  }
}

void DialectChecker::DeclareEnum(const Syntax& syntax, Dialect& dialect) {
  if (std::ranges::count(dialect.enums, syntax[0].text(), &EnumDef::name) > 0) {
    library_.LoseNamesIn(syntax);
    return library_.Error(syntax[0], "the enum `", syntax[0].text(), "` is declared twice");
  }
  EnumDef& choices = dialect.enums.emplace_back(EnumDef{std::string(syntax[0].text())});
  for (const Syntax& value : syntax.children.subspan(1)) {
    const std::string_view name = value[0].text();
    if (!IsOperatorName(name) || DTypeNamed(name))
      library_.Error(value[0], "an enum value is in UPPER_CASE, and is not an element type");
    choices.values.emplace_back(name);
    const OpDef* activation = value.size() > 1 ? dialect.FindOp(value[1].text()) : nullptr;
    if (value.size() > 1 && activation == nullptr && !library_.IsLost(value[1]))
      library_.Error(value[1], dialect.name, " has no operator `", value[1].text(), '`');
    choices.activations.push_back(activation);
  }
}

void DialectChecker::Declare() {
  for (const Unit& unit : library_.units) {
    for (const Syntax& item : unit.items()) {
      if (item.tag == Tag::kDialect) DeclareBlock(item, unit);
    }
  }
  const auto for_each = [this](Tag tag, auto visit) {
    for (const Block& block : blocks_) {
      for (const Syntax& member : block.syntax->children) {
        if (member.tag == tag) visit(member, block);
      }
    }
  };
  absl::flat_hash_map<const Dialect*, TypeSets> sets;
  for_each(Tag::kOp, [&](const Syntax& syntax, const Block& block) {
    const std::string name(syntax[0].text());
    if (block.dialect->FindOp(name) != nullptr)
      return library_.Error(syntax[0], "the operator `", name, "` is declared twice");
    if (!IsOperatorName(name)) {
      library_.LoseNamesIn(syntax);
      return library_.Error(syntax[0], "an operator's name starts with a capital letter");
    }
    ops_.push_back({&syntax,
                    {block.unit, block.dialect},
                    &library_.program.catalog.AddOp(*block.dialect, name)});
  });
  for_each(Tag::kEnum,
           [&](const Syntax& syntax, const Block& block) { DeclareEnum(syntax, *block.dialect); });
  for_each(Tag::kTypes, [&](const Syntax& syntax, const Block& block) {
    if (!sets[block.dialect].emplace(syntax[0].text(), &syntax).second)
      library_.Error(syntax[0], '`', syntax[0].text(), "` is declared twice");
  });
  for_each(Tag::kOps, [&](const Syntax& syntax, const Block& block) {
    const size_t errors = library_.diagnostics.count();
    library_.AddOpSet(*block.dialect, syntax[0].text(),
                      library_.OpsOf(syntax, {block.unit, block.dialect}));
    if (library_.diagnostics.count() > errors) library_.LoseNamesIn(syntax);
  });
  for (const Declared& declared : ops_) {
    Dialect& dialect = *std::ranges::find(blocks_, declared.op->dialect, &Block::dialect)->dialect;
    const size_t errors = library_.diagnostics.count();
    DeclareOp(library_, *declared.syntax, sets[&dialect], dialect, *declared.op);
    if (library_.diagnostics.count() > errors) library_.faulty_ops.insert(declared.op);
  }
}

void DialectChecker::CheckExpressions() {
  for (const Declared& declared : ops_) {
    const size_t errors = library_.diagnostics.count();
    CheckExpressions(declared);
    if (library_.diagnostics.count() > errors) library_.faulty_ops.insert(declared.op);
  }
}

void DialectChecker::CheckExpressions(const Declared& declared) {
  OpDef& op = *declared.op;
  Scope scope;
  ExprChecker checker(library_, declared.context, scope, &op);
  const bool has_demands = std::ranges::any_of(declared.syntax->children, IsDemand);
  const int result_slot = has_demands ? scope.NewSlot() : -1;
  const auto typed = [&](const Syntax& syntax, StaticType wanted) {
    const Typed value = checker.Check(syntax);
    if (!Convertible(value.type, wanted))
      library_.Error(syntax, wanted.ToString(), " is needed here, not ", value.type.ToString());
    return value.expr;
  };
  // A literal default is stored as the parameter holds it, so that it can be compared as it is.
  const auto default_of = [&](const Syntax& syntax, const ArgDef& arg) {
    const size_t errors = library_.diagnostics.count();
    Expr* expr = typed(syntax, TypeOfArg(arg) | types::kNone);
    if (library_.diagnostics.count() > errors)
      return &library_.NewExpr(LiteralExpr{Datum::Unknown("an error")}, syntax.span);
    auto* literal = expr->As<LiteralExpr>();
    if (literal == nullptr || literal->value.is_unknown()) return expr;
    const absl::StatusOr<Datum> held = CoerceArg(arg, literal->value);
    literal->value = held.value_or(Datum::Unknown("an error"));
    if (!held.ok()) library_.Error(syntax, held.status().message());
    return expr;
  };
  for (int i = 0; i < op.args.size(); ++i) {
    ArgDef& arg = op.args[i];
    const Syntax& syntax =
        i < op.num_operands ? (*declared.syntax)[1][i] : (*declared.syntax)[2][i - op.num_operands];
    for (const Syntax& part : syntax.children) {
      if (part.tag == Tag::kKind && part.size() > 1) arg.axis_rank = typed(part[1], types::kInt);
      if (part.tag == Tag::kDefault) arg.default_value = default_of(part[0], arg);
      if (part.tag == Tag::kModifier && part[0].text() == "default")
        arg.old_default = default_of(part[1], arg);
    }
  }
  for (const Syntax& clause : declared.syntax->children) {
    if (clause.tag != Tag::kClause) continue;
    const std::string_view name = clause[0].text();
    if (name == "quantized") {
      CheckQuantizedAs(library_, clause, checker, result_slot, op);
      continue;
    }
    if (name == "demands") {
      const size_t names = scope.size();
      scope.Add({kResult, clause.span, result_slot, types::kValue});
      op.demands.push_back(checker.CheckCondition(clause[1]).expr);
      scope.Truncate(names);
    }
    const bool has_versions = name == "requires" || name == "converts";
    if (has_versions) {
      (name == "requires" ? op.requirements : op.conversion_limits)
          .push_back({checker.CheckCondition(clause[1]).expr, Narrowed(library_, clause)});
    }
    if (name == "outputs") op.output_count = typed(clause[1], types::kInt);
    if (name == "dtype") op.result_dtype = typed(clause[1], types::kDType);
    if (name == "shape") op.result_shape = typed(clause[1], types::kList);
    if (name == "range") op.result_range = typed(clause[1], types::kList);
    if (name == "means") op.meaning = checker.CheckOperand(clause[1]).expr;
    if (!has_versions && clause.size() > 2)
      library_.Error(clause[2], "only `requires` and `converts` can be limited to some versions");
  }
  op.frame_size = scope.frame_size();
}

}  // namespace graft
