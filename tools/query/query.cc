// A program cannot grow, so the text is loaded as a rule, with the program's files once more. The
// rule is then made to refer to the first program's operators, and to the text alone.
#include "tools/query/query.h"

#include <filesystem>

#include <absl/strings/str_replace.h>

#include "driver/rules.h"
#include "dsl/graph/literal_printer.h"
#include "dsl/syntax/syntax.h"
#include "tools/describe/rule_names.h"

namespace graft {
namespace {

constexpr std::string_view kPath = "<query>";
constexpr std::string_view kRuleName = "graft_query_";
constexpr std::string_view kTail = "\n=> 0 }";

// The place in `file` of a diagnostic about the same text one line further down.
Span SpanIn(const SourceFile& file, const Diagnostic& diagnostic) {
  const std::string_view text = file.text;
  size_t at = 0;
  for (int line = 2; line < diagnostic.line; ++line)
    at = std::min(text.find('\n', at), text.size() - 1) + 1;
  const auto skip = [&](int64_t characters) {
    for (; characters > 0 && at < text.size(); --characters) {
      for (++at; at < text.size() && CountCharacters(text.substr(at, 1)) == 0;) ++at;
    }
    return static_cast<uint32_t>(at);
  };
  const std::string_view underline =
      std::string_view(diagnostic.excerpt).substr(diagnostic.excerpt.rfind('^'));
  const uint32_t begin = skip(diagnostic.column - 1);
  return {&file, begin, skip(std::ssize(underline) - 1)};
}

absl::Status Relocate(const Diagnostics& diagnostics, const SourceFile& file,
                      const absl::Status& status) {
  Diagnostics moved;
  for (const Diagnostic& diagnostic : diagnostics.Sorted()) {
    if (diagnostic.path != kPath || diagnostic.line == 1) return status;
    const Span span = SpanIn(file, diagnostic);
    std::string message =
        absl::StrReplaceAll(diagnostic.message, {{"`let`, `also` or `=>`", "`let` or `also`"}});
    if (span.begin == file.text.size())
      absl::StrReplaceAll({{", found `=>`", ", but the text ends"}}, &message);
    moved.Error(span, message);
  }
  return moved.empty() ? status : moved.ToStatus();
}

// A replacement of the text's own would close the rule.
absl::Status CheckHasNoReplacement(const Syntax* rule, uint32_t start, const SourceFile& file) {
  const Syntax* replacement = rule != nullptr ? rule->Find(Tag::kReplace) : nullptr;
  if (replacement == nullptr || replacement->span.begin >= start + file.text.size())
    return absl::OkStatus();
  Diagnostics diagnostics;
  diagnostics.Error({&file, replacement->span.begin - start, replacement->span.end - start},
                    "a pattern to search for has no replacement");
  return diagnostics.ToStatus();
}

// The operator of `to` that was declared by the same text, or null.
const OpDef* TwinOf(const OpDef* op, const Catalog& from, const Catalog& to) {
  const Dialect* dialect = to.FindDialect(op->dialect->name);
  if (dialect == nullptr || from.FindDialect(op->dialect->name) != op->dialect) return nullptr;
  return dialect->ops.at(std::ranges::find(op->dialect->ops, op) - op->dialect->ops.begin());
}

void Rebind(Program& own, Rule& rule, const Catalog& catalog) {
  std::vector<const OpDef*> twins(own.catalog.ops().back().id + 1);
  for (const OpDef& op : own.catalog.ops()) twins[op.id] = TwinOf(&op, own.catalog, catalog);
  for (Pattern& pattern : own.patterns) {
    for (Pattern::Form& form : pattern.forms) form.op = twins[form.op->id];
    std::erase_if(pattern.forms, [](const Pattern::Form& form) { return form.op == nullptr; });
    std::ranges::sort(pattern.forms, {}, [](const Pattern::Form& form) { return form.op->id; });
  }
  for (Expr& expr : own.exprs) {
    if (expr.op != nullptr && twins[expr.op->id] != nullptr) expr.op = twins[expr.op->id];
  }
  for (Clause& clause : rule.clauses) {
    for (const OpDef*& op : clause.ops) op = twins[op->id];
  }
}

// Makes the spans that lie in `wrapped`, whose text has `start` bytes before the user's, lie in
// `file`.
void Unwrap(Program& own, const SourceFile* wrapped, uint32_t start, const SourceFile& file) {
  const auto move = [&](Span& span) {
    if (span.file != wrapped) return;
    const auto inside = [&](uint32_t at) {
      return std::clamp<uint32_t>(at, start, start + file.text.size()) - start;
    };
    span = {&file, inside(span.begin), inside(span.end)};
  };
  for (Pattern& pattern : own.patterns) move(pattern.span);
  for (Expr& expr : own.exprs) move(expr.span);
  for (Transform& transform : own.transforms) move(transform.span);
}

}  // namespace

absl::StatusOr<Query> CompileQuery(const Program& program, const Dialect& dialect,
                                   std::string_view text, const QueryOptions& options) {
  LoadRequest request = StandardRequest({});
  request.registry = program.registry;
  request.dialects = {dialect.name};
  std::string whole = Cat("target ", dialect.name);
  for (const SourceFile& file : program.files) {
    if (std::ranges::count(request.built_in, file.path, &SourceFile::path) == 0)
      Append(whole, " import ", PrintString(file.path));
  }
  Append(whole, " rule ", kRuleName, " (quantized", options.shared ? ", shared" : "", ") {\n");
  const auto start = static_cast<uint32_t>(whole.size());
  Append(whole, text, kTail);
  const SourceFile wrapped = {std::string(kPath), whole};
  const SourceFile bare = {options.label, wrapped.text.substr(start, text.size())};
  Diagnostics reported_by_load;
  const SyntaxTree tree = ParseRules(wrapped, reported_by_load);
  const Syntax* syntax = tree.root.Find(Tag::kRule);
  GRAFT_TRY(CheckHasNoReplacement(syntax, start, bare));

  request.paths = {wrapped.path};
  request.read = [&](const std::string& path) -> absl::StatusOr<std::string> {
    if (path == kPath) return whole;
    for (const SourceFile& file : program.files) {
      if (std::filesystem::path(file.path).lexically_normal() == path)
        return std::string(file.text);
    }
    return Invalid(path, ": the program has no such file");
  };
  Diagnostics diagnostics;
  const absl::StatusOr<Loaded> loaded = Load(request, diagnostics);
  if (!loaded.ok()) return Relocate(diagnostics, bare, loaded.status());

  // No one else has seen this program.
  Program& own = *std::const_pointer_cast<Program>(loaded->program);
  Transform& transform = *std::ranges::find(own.transforms, kRuleName, &Transform::name);
  Query query = {&transform, loaded->program, BoundNames(transform)};
  const SourceFile* loaded_file = transform.span.file;
  Unwrap(own, loaded_file, start,
         own.files.emplace_back(
             SourceFile{options.label, loaded_file->text.substr(start, text.size())}));
  Rebind(own, transform.rule, program.catalog);
  transform.name = options.label;
  transform.target = &dialect;
  transform.rule.replacements.clear();
  return query;
}

}  // namespace graft
