#include "tools/lsp/protocol/client.h"

#include <absl/strings/str_replace.h>

namespace graft::lsp {

Abilities Abilities::From(const Json& capabilities) {
  const auto has = [&](const char* path) { return At(capabilities, path) == true; };
  const Json& formats = At(capabilities, "/textDocument/hover/contentFormat");
  return {
      .markdown = std::find(formats.begin(), formats.end(), "markdown") != formats.end(),
      .nested_symbols = has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
      .label_offsets = has("/textDocument/signatureHelp/signatureInformation/"
                           "parameterInformation/labelOffsetSupport"),
      .action_literals =
          At(capabilities, "/textDocument/codeAction/codeActionLiteralSupport").is_object(),
      .refreshes_lenses = has("/workspace/codeLens/refreshSupport"),
      .shows_progress = has("/window/workDoneProgress"),
      .tells_settings = has("/workspace/configuration"),
      .watches_files = has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
  };
}

void Client::Answer(const Json& id, std::string_view result) {
  writer_.Send(Cat(R"({"jsonrpc":"2.0","id":)", Dump(id), R"(,"result":)", result, '}'));
}

void Client::Refuse(const Json& id, ErrorCode code, std::string_view message) {
  const Json error = {{"code", code}, {"message", message}};
  writer_.Send(Dump({{"jsonrpc", "2.0"}, {"id", id}, {"error", error}}));
}

void Client::Notify(std::string_view method, Json params) {
  writer_.Send(Dump({{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}}));
}

void Client::Show(Urgency urgency, std::string_view message) {
  // Some editors make a link of `[text](target)`, which a name in a file could spell.
  const std::string plain = absl::StrReplaceAll(std::string(message), {{"](", "] ("}});
  Notify("window/showMessage", {{"type", urgency}, {"message", plain}});
}

void Client::Ask(std::string_view method, Json params, std::function<void(const Json&)> answered) {
  Json request = {{"jsonrpc", "2.0"}, {"id", ++last_id_}, {"method", method}};
  if (!params.is_null()) request["params"] = std::move(params);
  if (answered) waiting_[last_id_] = std::move(answered);
  writer_.Send(Dump(request));
}

void Client::Hear(const Json& response) {
  const Json& id = At(response, "/id");
  if (!id.is_number_integer()) return;
  if (const auto asked = waiting_.extract(id.get<int64_t>())) asked.mapped()(response);
}

}  // namespace graft::lsp
