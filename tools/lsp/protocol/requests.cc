#include "tools/lsp/protocol/requests.h"

namespace graft::lsp {

std::string Findings::TitleOf(const std::string& rule) const {
  if (!model_failure.empty()) return model_failure.substr(0, model_failure.find('\n'));
  const auto found = titles->find(rule);
  return found != titles->end() ? found->second : "does not run, for an error";
}

Handler HandlerOf(std::string_view method) {
  static constexpr std::pair<std::string_view, Handler> kHandlers[] = {
      {"textDocument/codeAction", CodeActions},
      {"textDocument/codeLens", Lenses},
      {"textDocument/completion", Complete},
      {"textDocument/definition", Definitions},
      {"textDocument/documentHighlight", Highlights},
      {"textDocument/documentSymbol", DocumentSymbols},
      {"textDocument/formatting", Format},
      {"textDocument/hover", Hover},
      {"textDocument/prepareRename", PrepareRename},
      {"textDocument/references", References},
      {"textDocument/rename", Rename},
      {"textDocument/signatureHelp", SignatureHelp},
      {"workspace/symbol", WorkspaceSymbols},
  };
  for (const auto& [name, handler] : kHandlers) {
    if (name == method) return handler;
  }
  return nullptr;
}

absl::StatusOr<std::unique_ptr<Subject>> Subject::Of(const Request& request) {
  auto subject = std::make_unique<Subject>(request);
  subject->uri = StringAt(request.params, "/textDocument/uri");
  subject->file = subject->project.Open(PathOf(subject->uri));
  if (subject->file == nullptr) return Invalid(subject->uri, " is not open, and cannot be read");
  return subject;
}

}  // namespace graft::lsp
