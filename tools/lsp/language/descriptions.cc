#include "tools/lsp/language/descriptions.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "tools/describe/declarations.h"
#include "tools/lsp/language/surroundings.h"

namespace graft::lsp {
namespace {

constexpr size_t kMaxLines = 40;

std::string OneLine(std::string_view text) {
  std::string line = absl::StrReplaceAll(std::string(text), {{"\n", " "}, {"\r", " "}});
  absl::RemoveExtraAsciiWhitespace(&line);
  return line;
}

// Returns the item as it would stand at the left margin, with a line end.
std::string SourceOf(const Syntax& item) {
  const size_t indent = item.span.LineText().find_first_not_of(" \t");
  std::vector<std::string> lines =
      absl::StrSplit(absl::StrReplaceAll(std::string(item.text()), {{"\r", ""}}), '\n');
  for (std::string& line : lines) line.erase(0, std::min(indent, line.find_first_not_of(" \t")));
  if (lines.size() > kMaxLines) {
    lines.resize(kMaxLines);
    lines.emplace_back("  // …");
  }
  return Join(lines, "\n") + '\n';
}

void AddParameter(Signature& signature, std::string_view separator, std::string_view text) {
  signature.label += separator;
  signature.parameters.emplace_back(signature.label.size(), signature.label.size() + text.size());
  signature.label += text;
}

size_t ActiveArgument(const Symbol& op, const Surroundings::Call& call) {
  const Symbols arguments = ArgumentsOf({op});
  if (!call.label.empty())
    return std::ranges::find(arguments, call.label, &Symbol::text) - arguments.begin();
  const std::span<const Syntax> operands = (*op.item)[1].children;
  if (call.position < operands.size()) return call.position;
  const bool is_variadic =
      !operands.empty() && std::ranges::count(operands.back().children, "...", &Syntax::text) > 0;
  return is_variadic ? operands.size() - 1 : arguments.size();
}

// Returns the enums and sets of types that a part of an operator's declaration names.
std::string TypesNamedIn(Sight sight, const Syntax& part, const Syntax& dialect) {
  sight.dialects = {dialect[0].text()};
  Symbols named;
  for (std::vector<const Syntax*> pending = {&part}; !pending.empty();) {
    const Syntax& syntax = *pending.back();
    pending.pop_back();
    for (size_t i = syntax.size(); i-- > 0;) pending.push_back(&syntax[i]);
    if (syntax.tag != Tag::kTypeSet && syntax.tag != Tag::kKind) continue;
    for (const Symbol& type : sight.Members({Tag::kEnum, Tag::kTypes}, syntax[0].text())) {
      if (std::ranges::count(named, type) == 0) named.push_back(type);
    }
  }
  return Join(named, "", [](const Symbol& type) { return SourceOf(*type.item); });
}

std::string DeclarationOf(const Sight& sight, const Symbol& symbol) {
  if (symbol.is_variable) return symbol.tag() == Tag::kName ? "" : SourceOf(*symbol.item);
  const Syntax& item = *symbol.item;
  const std::string doc = DocText(DocComment(item), "");
  if (item.tag == Tag::kDialect) {
    const Syntax* options = item.Find(Tag::kOptions);
    return Cat(doc, "dialect ", symbol.text(),
               options != nullptr ? " " + SourceOf(*options) : "\n");
  }
  if (symbol.parent == nullptr) return doc + SourceOf(item);
  const Syntax& dialect = *symbol.file->ItemFrom(item.span.begin);
  const std::string owner =
      Cat("// In ", dialect[0].text(),
          symbol.parent == &dialect ? "" : Cat('.', (*symbol.parent)[0].text()), '\n');
  if (item.tag == Tag::kNamed) return owner + SourceOf(*symbol.parent);
  return Cat(owner, doc, SourceOf(item), TypesNamedIn(sight, item, dialect));
}

}  // namespace

Signature SignatureOf(const Symbol& symbol) {
  const Syntax& item = *symbol.item;
  if (item.tag == Tag::kArg) return {OneLine(item.text())};
  Signature signature = {std::string(symbol.text()), DocComment(item)};
  const Syntax* parameters = item.Find(Tag::kParameters);
  if (parameters == nullptr) return signature;
  signature.label += '(';
  for (const Syntax* list : {item.Find(Tag::kOperands), parameters}) {
    for (size_t i = 0; list != nullptr && i < list->size(); ++i) {
      const bool starts_parameters = item.tag == Tag::kOp && list == parameters;
      AddParameter(signature,
                   i > 0               ? ", "
                   : starts_parameters ? "; "
                                       : "",
                   OneLine((*list)[i].text()));
    }
  }
  signature.label += ')';
  if (item.tag == Tag::kExtern) Append(signature.label, " -> ", item[2].text());
  return signature;
}

Signature SignatureOf(const BuiltInFunction& function) {
  Signature signature = {Cat(function.name, '('), std::string(function.doc)};
  const std::vector<std::string> names =
      absl::StrSplit(std::string(function.parameters), ", ", absl::SkipEmpty());
  for (const std::string& name : names)
    AddParameter(signature, signature.parameters.empty() ? "" : ", ", name);
  signature.label += ')';
  return signature;
}

std::vector<Signature> SignaturesAt(Sight sight, size_t offset) {
  const Surroundings around = SurroundingsAt(sight.file(), offset);
  if (!around.call) return {};
  if (!around.dialects.empty()) sight.dialects = around.dialects;
  std::vector<Signature> signatures;
  for (const Symbol& op : OperatorsOf(sight, around, around.call->callees))
    signatures.emplace_back(SignatureOf(op)).active = ActiveArgument(op, *around.call);
  if (!signatures.empty()) return signatures;

  const std::string_view name = around.call->callees[0];
  for (const Symbol& callee : sight.Items({Tag::kFunction, Tag::kExtern, Tag::kPattern}, name))
    signatures.push_back(SignatureOf(callee));
  const BuiltInFunction* built_in = FindBuiltInFunction(name);
  if (signatures.empty() && built_in != nullptr) signatures.push_back(SignatureOf(*built_in));
  for (Signature& signature : signatures) signature.active = around.call->position;
  return signatures;
}

std::string DeclarationsOf(const Sight& sight, const Mention& mention) {
  constexpr size_t kMaxShown = 4;
  std::vector<std::string> texts;
  for (const Symbol& symbol : mention.symbols) {
    if (texts.size() < kMaxShown) texts.push_back(DeclarationOf(sight, symbol));
  }
  const BuiltInFunction* built_in = FindBuiltInFunction(mention.span.text());
  if (texts.empty() && !mention.is_label && built_in != nullptr)
    return Cat(DocText(built_in->doc, ""), "fn ", SignatureOf(*built_in).label, '\n');
  return Join(texts, "\n");
}

}  // namespace graft::lsp
