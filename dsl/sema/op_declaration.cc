#include "dsl/sema/op_declaration.h"

namespace graft {
namespace {

constexpr int kMaxTypeSetDepth = 16;

int VersionAt(Library& library, const Syntax& number) {
  const Datum value = LiteralValue(number, library.diagnostics);
  if (value.Is(Datum::Kind::kInt) && value.as_int() < INT_MAX)
    return static_cast<int>(value.as_int());
  library.Error(number, "a version is a small integer");
  return 0;
}

bool HasSymbol(const Syntax& syntax, std::string_view symbol) {
  return std::ranges::any_of(syntax.children, [&](const Syntax& child) {
    return child.tag == Tag::kSymbol && child.text() == symbol;
  });
}

class OpDeclarer {
 public:
  OpDeclarer(Library& library, const Syntax& syntax, const TypeSets& sets, Dialect& dialect,
             OpDef& op)
      : library_(library), syntax_(syntax), sets_(sets), dialect_(dialect), op_(op) {}

  void Declare() {
    op_.doc = DocComment(syntax_);
    op_.declaration = syntax_.text();
    op_.versions = Narrowed(library_, syntax_);
    op_.hooks = library_.program.registry->FindOp(op_.QualifiedName());
    for (const Syntax& operand : syntax_[1].children) DeclareArg(operand, true);
    op_.num_operands = static_cast<int>(op_.args.size());
    for (const Syntax& param : syntax_[2].children) DeclareArg(param, false);
    if (op_.args.size() > kMaxArgs) {
      library_.Error(syntax_[0], "an operator has at most ", kMaxArgs, " operands and parameters");
      op_.args.resize(kMaxArgs);
      op_.num_operands = std::min(op_.num_operands, kMaxArgs);
      op_.fused_arg = -1;
    }
    DeclareResults();
    for (const Syntax& child : syntax_.children) {
      if (child.tag == Tag::kModifier) DeclareTrait(child);
    }
  }

 private:
  void DeclareArg(const Syntax& syntax, bool is_operand) {
    ArgDef arg = {.name = std::string(syntax[0].text())};
    if (op_.FindArg(arg.name) >= 0) library_.Error(syntax[0], '`', arg.name, "` is declared twice");
    arg.optional = HasSymbol(syntax, "?") || syntax.Find(Tag::kDefault) != nullptr;
    arg.variadic = HasSymbol(syntax, "...");
    if (arg.variadic && (!is_operand || &syntax != &syntax_[1].children.back())) {
      library_.Error(syntax, "only the last operand can be a list");
      arg.variadic = false;
    }
    arg.versions = Narrowed(library_, syntax);
    if (const Syntax* set = syntax.Find(Tag::kTypeSet)) arg.type_var = TypeVarFor((*set)[0]);
    kind_is_unknown_ = false;
    if (const Syntax* kind = syntax.Find(Tag::kKind)) DeclareKind(*kind, arg);
    for (const Syntax& modifier : syntax.children) {
      if (modifier.tag == Tag::kModifier) DeclareModifier(modifier, is_operand, arg);
    }
    op_.args.push_back(std::move(arg));
  }

  void DeclareKind(const Syntax& syntax, ArgDef& arg) {
    const std::string_view name = syntax[0].text();
    const bool is_axis = name == "axis" || name == "axes";
    if (is_axis != (syntax.size() > 1))
      library_.Error(
          syntax, "just `axis` and `axes` take the rank that they count in, as in `axis(rank(x))`");
    if (is_axis) {
      arg.kind = name == "axis" ? ArgKind::kInt : ArgKind::kInts;
      return;
    }
    if (const auto found = std::ranges::find(dialect_.enums, name, &EnumDef::name);
        found != dialect_.enums.end()) {
      arg.kind = ArgKind::kEnum;
      arg.enumeration = &*found;
      return;
    }
    std::vector<std::string_view> names = {"axis", "axes"};
    for (int i = 0; i <= static_cast<int>(ArgKind::kOpaque); ++i) {
      const auto kind = static_cast<ArgKind>(i);
      if (kind == ArgKind::kEnum) continue;
      if (names.emplace_back(ArgKindName(kind)) != name) continue;
      arg.kind = kind;
      return;
    }
    for (const EnumDef& choices : dialect_.enums) names.push_back(choices.name);
    library_.Unknown(syntax[0], "kind of parameter", names);
    kind_is_unknown_ = true;
  }

  void DeclareModifier(const Syntax& modifier, bool is_operand, ArgDef& arg) {
    const std::string_view name = modifier[0].text();
    arg.is_explicit |= name == "explicit" || name == "fused";
    arg.nonempty |= name == "nonempty";
    arg.vector |= name == "vector";
    arg.moved |= name == "moved";
    if (name == "moved" && !is_operand) library_.Error(modifier, "`moved` marks an operand");
    if (name == "default") arg.old_default_before = VersionAt(library_, modifier[2]);
    // The kind is missing if its name is unknown, which has been reported.
    if ((name == "fused" || name == "attribute") && kind_is_unknown_) return;
    if (name == "fused") {
      if (is_operand || arg.enumeration == nullptr || !arg.optional || op_.fused_arg >= 0) {
        return library_.Error(
            modifier, "`fused` marks one parameter, whose kind is an enum and which has a default");
      }
      arg.fused = true;
      op_.fused_arg = static_cast<int>(op_.args.size());
    }
    if (name == "attribute") {
      if (!is_operand || arg.kind == ArgKind::kAny)
        return library_.Error(modifier, "`attribute` marks an operand that has a kind");
      arg.attribute_name =
          modifier.size() > 2 ? Unquoted(modifier[1], library_.diagnostics) : arg.name;
      arg.attribute_before = VersionAt(library_, modifier.children.back());
    }
  }

  void DeclareResults() {
    const Syntax* results = syntax_.Find(Tag::kResults);
    if (results == nullptr || results->Find(Tag::kTypeSet) != nullptr) {
      op_.results.push_back({"result", results == nullptr ? -1 : TypeVarFor((*results)[0][0])});
      return;
    }
    if (results->size() == 0) {
      library_.Error(*results, "an operator has at least one result; it may be optional");
      op_.results.push_back({"result", -1});
    }
    for (const Syntax& result : results->children) {
      const Syntax* set = result.Find(Tag::kTypeSet);
      op_.results.push_back({std::string(result[0].text()),
                             set == nullptr ? -1 : TypeVarFor((*set)[0]), HasSymbol(result, "?"),
                             HasSymbol(result, "..."), Narrowed(library_, result)});
      if (op_.results.back().variadic && &result != &results->children.back()) {
        library_.Error(result, "only the last result can be a list");
        op_.results.back().variadic = false;
      }
    }
  }

  void DeclareTrait(const Syntax& trait) {
    const std::pair<std::string_view, bool*> traits[] = {
        {"commutative", &op_.commutative}, {"associative", &op_.associative},
        {"broadcasts", &op_.broadcasts},   {"moves_data", &op_.moves_data},
        {"identity", &op_.moves_data},     {"effects", &op_.effects},
        {"random", &op_.random},           {"stays_unfolded", &op_.stays_unfolded}};
    for (const auto& [name, flag] : traits) *flag |= name == trait[0].text();
    if (trait[0].text() == "identity") dialect_.identity = &op_;
    if (trait[0].text() == "quantizes") dialect_.quantizer = &op_;
  }

  const Syntax* FindSet(std::string_view name) const {
    for (const Syntax& child : syntax_.children) {
      if (child.tag == Tag::kTypes && child[0].text() == name) return &child;
    }
    const auto found = sets_.find(name);
    return found == sets_.end() ? nullptr : found->second;
  }

  int TypeVarFor(const Syntax& name) {
    const auto found = std::ranges::find(op_.type_vars, name.text(), &TypeVar::name);
    if (found != op_.type_vars.end()) return static_cast<int>(found - op_.type_vars.begin());
    TypeVar& var = op_.type_vars.emplace_back(TypeVar{std::string(name.text())});
    AddMembers(name, {}, 0, var);
    return static_cast<int>(op_.type_vars.size()) - 1;
  }

  // False after an error.
  bool AddMembers(const Syntax& name, Versions versions, int depth, TypeVar& var) {
    if (const std::optional<DType> dtype = DTypeNamed(name.text())) {
      const bool joins_last = !var.members.empty() &&
                              var.members.back().versions.since == versions.since &&
                              var.members.back().versions.until == versions.until;
      (joins_last ? var.members.back() : var.members.emplace_back(TypeVar::Member{0, versions}))
          .types |= DTypeBit(*dtype);
      return true;
    }
    const Syntax* set = FindSet(name.text());
    if (set == nullptr) {
      std::vector<std::string_view> names = library_.ConstantNames();
      for (const auto& entry : sets_) names.push_back(entry.first);
      std::ranges::sort(names);
      library_.Unknown(name, "element type or set of types", names);
      return false;
    }
    constexpr int kMaxVisits = 10'000;
    if (depth > kMaxTypeSetDepth || ++visits_ > kMaxVisits) {
      library_.Error(name, '`', name.text(),
                     "` is defined in terms of itself, or of too many sets");
      return false;
    }
    var.mixed |= HasSymbol(*set, "mixed");
    return std::ranges::all_of(set->children, [&](const Syntax& member) {
      return member.tag != Tag::kTypeSet ||
             AddMembers(member[0], Narrowed(library_, member, versions), depth + 1, var);
    });
  }

  Library& library_;
  const Syntax& syntax_;
  const TypeSets& sets_;
  Dialect& dialect_;
  OpDef& op_;
  int visits_ = 0;
  bool kind_is_unknown_ = false;  // Of the argument that is being declared.
};

}  // namespace

Versions Narrowed(Library& library, const Syntax& syntax, Versions versions) {
  for (const Syntax& child : syntax.children) {
    if (child.tag != Tag::kModifier) continue;
    const std::string_view name = child[0].text();
    if (name == "since") versions.since = std::max(versions.since, VersionAt(library, child[1]));
    if (name == "until" || name == "before")
      versions.until = std::min(versions.until, VersionAt(library, child[1]) - (name == "before"));
  }
  return versions;
}

void DeclareOp(Library& library, const Syntax& syntax, const TypeSets& sets, Dialect& dialect,
               OpDef& op) {
  OpDeclarer(library, syntax, sets, dialect, op).Declare();
}

}  // namespace graft
