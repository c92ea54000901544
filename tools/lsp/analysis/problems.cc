#include "tools/lsp/analysis/problems.h"

#include "driver/rules.h"
#include "tools/lint/lint.h"
#include "tools/lsp/language/references.h"

namespace graft::lsp {
namespace {

Problem ProblemAt(std::string_view text, const Lines& lines, const Diagnostic& diagnostic) {
  Problem problem = {.range = lines.RangeOf(diagnostic.begin, diagnostic.end),
                     .message = diagnostic.message};
  if (diagnostic.suggestion.empty()) return problem;
  // The suggestion for `onnx.Rellu` is `Relu`.
  const size_t bare =
      text.substr(diagnostic.begin, diagnostic.end - diagnostic.begin).find('.') + 1;
  problem.fixes = {{Cat("Change to `", diagnostic.suggestion, '`'),
                    diagnostic.suggestion,
                    {lines.RangeOf(diagnostic.begin + bare, diagnostic.end)}}};
  return problem;
}

// Returns the import through which `file` sees `other`. Without one, it returns the file's start.
TextRange ImportOf(Project& project, const File& file, const File* other) {
  for (const Syntax& item : file.items()) {
    const File* imported = item.tag == Tag::kImport ? project.Open(file.ImportPath(item)) : nullptr;
    if (imported != nullptr && std::ranges::count(project.WithImports(*imported), other) > 0)
      return file.RangeOf(item.span);
  }
  return {};
}

Problem ProblemElsewhere(Project& project, const File& file, const Diagnostic& diagnostic) {
  const File* other = project.Open(diagnostic.path);
  Problem problem = {
      .range = ImportOf(project, file, other),
      .message = Cat(diagnostic.path, ':', diagnostic.line, ": ", diagnostic.message)};
  if (other != nullptr && !other->built_in) {
    problem.notes = {{other->path(), other->lines.RangeOf(diagnostic.begin, diagnostic.end),
                      diagnostic.message}};
  }
  return problem;
}

// Returns the fix for a name that a pattern binds and nothing uses.
std::vector<Problem::Fix> Wildcard(const Sight& sight, size_t offset) {
  const File& file = sight.file();
  const std::vector<Mention> mentions = MentionsIn(sight, *file.ItemFrom(offset));
  const auto unused =
      std::ranges::find(mentions, offset, [](const Mention& each) { return each.span.begin; });
  if (unused == mentions.end()) return {};
  Problem::Fix fix = {"Change to `_`", "_"};
  for (const Mention& mention : mentions) {
    if (mention.symbols != unused->symbols) continue;
    if (!mention.is_wildcard) return {};
    fix.ranges.push_back(file.RangeOf(mention.span));
  }
  return {fix};
}

absl::StatusOr<LoadedDocument> LoadFrom(const Workspace& workspace, LoadRequest request) {
  LoadedDocument document;
  request.registry = workspace.registry;
  request.tests = LoadRequest::Tests::kOwn;
  request.read = [&](const std::string& wanted) {
    document.identities.insert(IdentityOf(wanted));
    return workspace.Read(wanted);
  };
  GRAFT_ASSIGN(static_cast<Loaded&>(document), LoadDespiteErrors(request, document.diagnostics));
  return document;
}

}  // namespace

absl::StatusOr<LoadedDocument> LoadDocument(const Workspace& workspace, const std::string& path,
                                            std::vector<std::string> dialects) {
  LoadRequest request = StandardRequest({path});
  request.dialects = std::move(dialects);
  return LoadFrom(workspace, std::move(request));
}

absl::StatusOr<LoadedDocument> LoadForProblems(const Workspace& workspace,
                                               const std::string& path) {
  LoadRequest request = StandardRequest({path});
  request.names.emplace();
  return LoadFrom(workspace, std::move(request));
}

std::vector<const Rule*> RulesOf(const Loaded& loaded, const std::string& path) {
  std::vector<const Rule*> rules;
  for (const Transform& transform : loaded.program->transforms) {
    if (transform.Is<Rule>() && transform.span.file->path == path)
      rules.push_back(transform.As<Rule>());
  }
  return rules;
}

std::vector<Problem> ProblemsOf(Project& project, const std::string& path,
                                const LoadedDocument& loaded) {
  const std::string_view text =
      std::ranges::find(loaded.program->files, path, &SourceFile::path)->text;
  const Lines lines(text);
  std::vector<Problem> problems;
  for (const Diagnostic& error : loaded.diagnostics.Sorted()) {
    problems.push_back(error.path == path ? ProblemAt(text, lines, error)
                                          : ProblemElsewhere(project, *project.Open(path), error));
  }
  // While there is an error, a name may only seem to be unused.
  if (!problems.empty()) return problems;

  Linter linter;
  linter.Check(loaded.program, path);
  std::optional<Sight> sight;
  for (const Warning& warning : linter.Finish()) {
    if (warning.diagnostic.path != path) continue;
    Problem& problem = problems.emplace_back(ProblemAt(text, lines, warning.diagnostic));
    problem.severity = Problem::kWarning;
    problem.code = warning.lint;
    if (warning.lint != "unused-name") continue;
    if (!sight) sight.emplace(project, *project.Open(path));
    problem.fixes = Wildcard(*sight, warning.diagnostic.begin);
  }
  return problems;
}

std::vector<Problem> GraphProblems(const File& file) {
  Diagnostics diagnostics;
  ParseGraph(file.source, diagnostics);
  std::vector<Problem> problems;
  for (const Diagnostic& error : diagnostics.Sorted())
    problems.push_back(ProblemAt(file.text, file.lines, error));
  return problems;
}

}  // namespace graft::lsp
