#include "tools/lsp/language/mentions.h"

#include "dsl/sema/library.h"
#include "tools/lsp/language/built_ins.h"
#include "tools/lsp/language/surroundings.h"

namespace graft::lsp {
namespace {

class Resolver {
 public:
  explicit Resolver(Sight sight) : sight_(std::move(sight)) {}

  std::vector<Mention> Resolve(const Syntax& item) {
    if (item.tag == Tag::kBroken || item.tag == Tag::kImport) return {};
    if (item.tag == Tag::kTarget) {
      Dialects(item);
    } else if (item.tag == Tag::kGraph) {
      GraphPart(item);
    } else if (item.tag == Tag::kDialect) {
      DialectBlock(item);
    } else {
      if (item.tag != Tag::kTest) Define(item, nullptr);
      for (const Syntax& part : item.children.subspan(1)) Part(item, part);
    }
    return std::move(mentions_);
  }

 private:
  struct Local {
    Symbol symbol;
    Symbols ops;  // The operators of the node that it names.
  };

  Mention& Add(Span span, Symbols symbols) {
    return mentions_.emplace_back(Mention{span, std::move(symbols)});
  }

  Symbol Define(const Syntax& item, const Syntax* parent) {
    const Symbol symbol = {&sight_.file(), &item[0], &item, parent};
    Add(item[0].span, {symbol});
    return symbol;
  }

  Local* FindLocal(std::string_view name) {
    for (size_t i = locals_.size(); i-- > 0;) {
      if (locals_[i].symbol.text() == name) return &locals_[i];
    }
    return nullptr;
  }

  void Bind(const Syntax& target, const Syntax* item = nullptr, Symbols ops = {}) {
    for (const Syntax& part : target.children) Bind(part);
    if (target.tag != Tag::kName || target.text() == "_") return;
    const Symbol symbol = {&sight_.file(), &target, item != nullptr ? item : &target, nullptr,
                           true};
    Add(target.span, {symbol});
    locals_.push_back({symbol, std::move(ops)});
  }

  void Use(const Syntax& name) {
    const Local* local = FindLocal(name.text());
    Add(name.span, local != nullptr ? Symbols{local->symbol} : sight_.EnumValues(name.text()));
  }

  // Returns the operators that the name stands for.
  Symbols Callee(const Syntax& name) {
    Span bare = name.span;
    if (const size_t dot = name.text().find('.'); dot != std::string_view::npos) {
      const Span dialect = {bare.file, bare.begin, static_cast<uint32_t>(bare.begin + dot)};
      Add(dialect, sight_.Items({Tag::kDialect}, dialect.text()));
      bare.begin = dialect.end + 1;
    }
    return sight_.Operators(Add(bare, sight_.Callees(name.text())).symbols);
  }

  void Label(const Syntax& name, const Symbols& ops) {
    Add(name.span, ArgumentsOf(ops, name.text())).is_label = true;
  }

  void Dialects(const Syntax& target) {
    sight_.dialects.clear();
    for (const Syntax& name : target.children) {
      Add(name.span, sight_.Items({Tag::kDialect}, name.text()));
      sight_.dialects.push_back(name.text());
    }
  }

  // ---- Items.

  void Part(const Syntax& item, const Syntax& part) {
    switch (part.tag) {
      case Tag::kOptions:
      case Tag::kOpset:
        return;
      case Tag::kTarget:
        return Dialects(part);
      case Tag::kParameters:
        for (const Syntax& parameter : part.children)
          Bind(parameter.tag == Tag::kNamed ? parameter[0] : parameter);
        return;
      case Tag::kPhase:
      case Tag::kRun:
        for (const Syntax& member : part.children) {
          if (member.tag == Tag::kName)
            Callee(member);
          else
            Add(member[0].span, sight_.Items(kRunnable, member[0].text()));
        }
        return;
      case Tag::kExtends:
        Add(part[0].span, sight_.Items({Tag::kBackend}, part[0].text()));
        return;
      case Tag::kAllow:
        locals_.clear();
        for (const Syntax& clause : part.children) Clause(clause);
        return;
      case Tag::kTensors:
        locals_.clear();
        Bind(part[0]);
        return Expression(part[1]);
      case Tag::kGraph:
      case Tag::kBody:
        return GraphPart(part, /*keeps_names=*/true);
      default:
        break;
    }
    if (item.tag == Tag::kFunction) {
      Expression(part);
    } else if (item.tag == Tag::kPass) {
      for (const Syntax& name : part.children.subspan(1)) {
        if (name.tag == Tag::kName) Callee(name);
      }
    } else if (item.tag != Tag::kExtern) {
      Clause(part);
    }
  }

  void Clause(const Syntax& clause) {
    if (clause.tag == Tag::kLet) {
      Symbols ops = Expression(clause[1], nullptr);
      Bind(clause[0], ops.empty() ? nullptr : &clause, ops);
    } else if (clause.tag == Tag::kWhere || clause.tag == Tag::kReplace ||
               clause.tag == Tag::kCost) {
      Expression(clause);
    } else {
      Pattern(clause);
    }
  }

  // ---- Patterns and expressions. Each returns the operators of the node that it stands for.

  Symbols Pattern(const Syntax& syntax) {
    if (syntax.tag == Tag::kName && IsOperatorName(syntax.text())) return Callee(syntax);
    Symbols ops;
    if (syntax.tag == Tag::kName) {  // A back end may allow a whole dialect.
      Add(syntax.span, sight_.Items({Tag::kDialect}, syntax.text()));
    } else if (syntax.tag == Tag::kVariable) {
      PatternName(syntax[0], nullptr);
    } else if (syntax.tag == Tag::kAt) {
      PatternName(syntax[0], &syntax);
      ops = Pattern(syntax[1]);
      if (Local* local = FindLocal(syntax[0].text()))
        local->ops.insert(local->ops.end(), ops.begin(), ops.end());
    } else if (syntax.tag == Tag::kMatch) {
      ops = Pattern(syntax[0]);
      for (const Syntax& argument : syntax.children.back().children) {
        if (argument.tag == Tag::kNamed) Label(argument[0], ops);
        Pattern(argument.tag == Tag::kNamed ? argument[1] : argument);
      }
    } else {
      for (const Syntax& child : syntax.children)
        std::ranges::copy(Pattern(child), std::back_inserter(ops));
    }
    return ops;
  }

  void PatternName(const Syntax& name, const Syntax* node) {
    if (name.text() == "_") return;
    if (FindLocal(name.text()) != nullptr || IsOperatorName(name.text()))
      Use(name);
    else
      Bind(name, node);
    mentions_.back().is_wildcard = node == nullptr;
  }

  void Expression(const Syntax& syntax) { Expression(syntax, nullptr); }

  // `subject` has the operators of what precedes a kField.
  Symbols Expression(const Syntax& syntax, const Symbols* subject) {
    const size_t outer = locals_.size();
    Symbols ops;
    if (syntax.tag == Tag::kName) {
      Use(syntax);
      if (const Local* local = FindLocal(syntax.text())) ops = local->ops;
    } else if (syntax.tag == Tag::kCall) {
      ops = Call(syntax);
    } else if (syntax.tag == Tag::kField) {
      Label(syntax[0], *subject);
    } else if (syntax.tag == Tag::kPostfix) {
      const Symbols node = Expression(syntax[0], nullptr);
      for (const Syntax& suffix : syntax.children.subspan(1)) Expression(suffix, &node);
    } else if (syntax.tag == Tag::kIs) {
      Pattern(syntax);
    } else if (syntax.tag == Tag::kList && syntax.Find(Tag::kFor) != nullptr) {
      for (const Syntax& clause : syntax.children.subspan(1)) {
        Symbols source = Expression(clause.children.back(), nullptr);
        if (clause.tag != Tag::kFilter) Bind(clause[0], nullptr, std::move(source));
      }
      Expression(syntax[0]);
    } else {
      for (const Syntax& child : syntax.children) Expression(child);
    }
    locals_.resize(outer);
    return ops;
  }

  Symbols Call(const Syntax& call) {
    const std::string_view name = call[0].text();
    const Local* local = FindLocal(name);
    // A node's name hides a function's. A name that only may be a node does not.
    const bool applies_node =
        local != nullptr &&
        (!local->ops.empty() || local->symbol.tag() == Tag::kAt ||
         (FindBuiltInFunction(name) == nullptr && sight_.Callees(name).empty()));
    if (applies_node) Use(call[0]);
    Symbols ops = applies_node ? local->ops : Callee(call[0]);
    for (const Syntax& argument : call.children.subspan(1)) {
      if (argument.tag == Tag::kNamed) Label(argument[0], ops);
      Expression(argument.tag == Tag::kNamed ? argument[1] : argument);
    }
    return ops;
  }

  // ---- Dialects.

  void DialectBlock(const Syntax& block) {
    sight_.dialects = {block[0].text()};
    if (IsExtension(block))
      Add(block[0].span, sight_.Items({Tag::kDialect}, block[0].text()));
    else
      Define(block, nullptr);
    for (const Syntax& member : block.children.subspan(1)) {
      if (member.tag == Tag::kOptions || member.tag == Tag::kBroken) continue;
      const Symbol symbol = Define(member, &block);
      locals_.clear();
      if (member.tag == Tag::kOp) {
        for (const Symbol& argument : ArgumentsOf({symbol})) locals_.push_back({argument});
      }
      for (const Syntax& part : member.children.subspan(1)) DeclarationPart(member, part);
    }
  }

  void DeclarationPart(const Syntax& member, const Syntax& part) {
    switch (part.tag) {
      case Tag::kName:
        Callee(part);
        return;
      case Tag::kNamed:
        Define(part, &member);
        if (part.size() > 1) Callee(part[1]);
        return;
      case Tag::kArg:
      case Tag::kTypes:
        Define(part, &member);
        for (const Syntax& child : part.children.subspan(1)) DeclarationPart(member, child);
        return;
      case Tag::kTypeSet:
        Add(part[0].span, TypeSets(member, part[0]));
        return;
      case Tag::kKind:
        Add(part[0].span, sight_.Members({Tag::kEnum}, part[0].text()));
        [[fallthrough]];
      case Tag::kModifier:
      case Tag::kClause:
        for (const Syntax& child : part.children.subspan(1)) {
          if (child.tag != Tag::kModifier) Expression(child);
        }
        return;
      case Tag::kDefault:
        return Expression(part);
      default:
        for (const Syntax& child : part.children) DeclarationPart(member, child);
    }
  }

  // An operator's own set hides the dialect's, except in its own definition.
  Symbols TypeSets(const Syntax& member, const Syntax& name) const {
    for (const Syntax& own : member.children) {
      const bool holds_name = own.span.begin <= name.span.begin && name.span.end <= own.span.end;
      if (own.tag == Tag::kTypes && own[0].text() == name.text() && !holds_name)
        return {{&sight_.file(), &own[0], &own, &member}};
    }
    return sight_.Members({Tag::kTypes}, name.text());
  }

  // ---- Graphs. What a test expects can use the names of its graph.

  void GraphPart(const Syntax& syntax, bool keeps_names = false) {
    const size_t outer = locals_.size();
    switch (syntax.tag) {
      case Tag::kType:
      case Tag::kTensor:
        return;
      case Tag::kName:
        return Use(syntax);
      case Tag::kTyped:
        return Bind(syntax[0]);
      case Tag::kPort:
        return GraphPart(syntax[syntax[0].tag == Tag::kSymbol ? 1 : 0]);
      case Tag::kAssign:
        for (size_t i = syntax.size(); i-- > 0;) GraphPart(syntax[i]);
        return;
      case Tag::kCall: {
        const Symbols ops = syntax[0].tag == Tag::kName ? Callee(syntax[0]) : Symbols();
        for (const Syntax& argument : syntax.children.subspan(1)) {
          if (argument.tag == Tag::kNamed) Label(argument[0], ops);
          GraphPart(argument.tag == Tag::kNamed ? argument[1] : argument);
        }
        return;
      }
      default:
        for (const Syntax& child : syntax.children) GraphPart(child);
        if (syntax.tag == Tag::kGraph && !keeps_names) locals_.resize(outer);
    }
  }

  Sight sight_;
  std::vector<Local> locals_;
  std::vector<Mention> mentions_;
};

std::optional<Mention> Guess(Sight sight, size_t offset) {
  const File& file = sight.file();
  const Surroundings around = SurroundingsAt(file, offset);
  const Span word = around.word;
  if (around.place == Surroundings::kNothing || word.begin == word.end) return std::nullopt;
  if (around.FindLocal(word.text()) != nullptr) return std::nullopt;
  if (!around.dialects.empty()) sight.dialects = around.dialects;
  if (file.text[word.end] == ':' && around.call) {
    return Mention{word, ArgumentsOf(OperatorsOf(sight, around, around.call->callees), word.text()),
                   /*is_label=*/true};
  }
  if (around.place == Surroundings::kRunnable)
    return Mention{word, sight.Items(kRunnable, word.text())};
  Symbols symbols =
      sight.Callees(Cat(around.qualifier, around.qualifier.empty() ? "" : ".", word.text()));
  return Mention{word, symbols.empty() ? sight.EnumValues(word.text()) : std::move(symbols)};
}

bool IsInBroken(const Syntax& syntax, size_t offset) {
  if (offset < syntax.span.begin || offset > syntax.span.end) return false;
  return syntax.tag == Tag::kBroken || std::ranges::any_of(syntax.children, [&](const auto& child) {
           return IsInBroken(child, offset);
         });
}

}  // namespace

std::vector<Mention> MentionsIn(Sight sight, const Syntax& item) {
  return Resolver(std::move(sight)).Resolve(item);
}

std::optional<Mention> MentionAt(const Sight& sight, size_t offset) {
  const Syntax* item = sight.file().ItemFrom(offset);
  if (item == nullptr) return std::nullopt;
  for (Mention& mention : MentionsIn(sight, *item)) {
    if (mention.span.begin <= offset && offset <= mention.span.end) return std::move(mention);
  }
  return IsInBroken(*item, offset) ? Guess(sight, offset) : std::nullopt;
}

}  // namespace graft::lsp
