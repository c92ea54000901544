// The requests that help with writing: completion, hover, signatures and formatting.
#include "dsl/syntax/formatter.h"
#include "tools/lsp/analysis/model_run.h"
#include "tools/lsp/language/completion.h"
#include "tools/lsp/language/descriptions.h"
#include "tools/lsp/protocol/requests.h"

namespace graft::lsp {
namespace {

// Nothing in the text can end the fence, so none of it is read as Markdown.
std::string Fenced(std::string_view text) {
  std::string fence = "```";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return Cat(fence, "graft\n", text, fence);
}

absl::StatusOr<std::string> ValueInModel(const Workspace& workspace, const Symbol& variable,
                                         std::string_view rule_name) {
  GRAFT_ASSIGN(const auto run, ModelRun::Open(workspace, variable.file->path()));
  const Rule* rule = run->FindRule(rule_name);
  return rule != nullptr ? run->DescribeVariable(*rule, variable.name->span.begin) : "";
}

// Returns what the model tells of a rule, or of one of its variables.
std::string FromModel(const Request& request, const File& file, const Mention& mention) {
  if (request.workspace.settings.model.empty() || mention.symbols.empty()) return "";
  const Symbol& symbol = mention.symbols[0];
  if (symbol.file != &file || file.built_in) return "";
  const Syntax& item = *file.ItemFrom(symbol.name->span.begin);
  if (item.tag != Tag::kRule) return "";
  if (symbol.is_variable)
    return ValueInModel(request.workspace, symbol, item[0].text()).value_or("");
  if (!request.findings.titles) return "";
  return Cat("// With the model: ", request.findings.TitleOf(std::string(symbol.text())), '\n');
}

}  // namespace

absl::StatusOr<Json> Complete(const Request& request) {
  GRAFT_ASSIGN(const auto subject, Subject::Of(request));
  const Completions completions = CompletionsAt(subject->InSight(), subject->Offset());
  const TextRange replaced = subject->file->RangeOf(completions.replaced);
  constexpr size_t kFirstRank = 100'000;  // Ranks of one length sort as their numbers do.
  Json items = Json::array();
  for (const Completion& each : completions.items) {
    Json item = {{"label", each.label},
                 {"kind", each.kind},
                 {"sortText", Cat(kFirstRank + items.size())},
                 {"textEdit", TextEdit(replaced, Cat(each.label, each.suffix))}};
    if (!each.detail.empty()) item["detail"] = each.detail;
    if (!each.doc.empty()) item["documentation"] = each.doc;
    items.push_back(std::move(item));
  }
  return items;
}

absl::StatusOr<Json> Hover(const Request& request) {
  GRAFT_ASSIGN(const auto subject, Subject::Of(request));
  const Sight sight = subject->InSight();
  const std::optional<Mention> mention = MentionAt(sight, subject->Offset());
  if (!mention) return Json();
  const std::string declared = DeclarationsOf(sight, *mention);
  const std::string seen = FromModel(request, *subject->file, *mention);
  const std::string text = Cat(seen, seen.empty() || declared.empty() ? "" : "\n", declared);
  if (text.empty()) return Json();
  const bool markdown = request.abilities.markdown;
  const Json contents = {{"kind", markdown ? "markdown" : "plaintext"},
                         {"value", markdown ? Fenced(text) : text}};
  return Json{{"contents", contents}, {"range", ToJson(subject->file->RangeOf(mention->span))}};
}

absl::StatusOr<Json> SignatureHelp(const Request& request) {
  GRAFT_ASSIGN(const auto subject, Subject::Of(request));
  const std::vector<Signature> signatures = SignaturesAt(subject->InSight(), subject->Offset());
  if (signatures.empty()) return Json();
  Json list = Json::array();
  for (const Signature& signature : signatures) {
    const std::string_view label = signature.label;
    Json parameters = Json::array();
    for (const auto& [begin, end] : signature.parameters) {
      parameters.emplace_back()["label"] = request.abilities.label_offsets
                                               ? Json::array({Utf16Length(label.substr(0, begin)),
                                                              Utf16Length(label.substr(0, end))})
                                               : Json(label.substr(begin, end - begin));
    }
    list.push_back(
        {{"label", label}, {"parameters", parameters}, {"activeParameter", signature.active}});
    if (!signature.doc.empty()) list.back()["documentation"] = signature.doc;
  }
  return Json{
      {"signatures", list}, {"activeSignature", 0}, {"activeParameter", signatures[0].active}};
}

absl::StatusOr<Json> Format(const Request& request) {
  GRAFT_ASSIGN(const auto subject, Subject::Of(request));
  const File& file = *subject->file;
  Diagnostics underlined;
  const absl::StatusOr<std::string> formatted = FormatSource(file.source, underlined);
  if (!formatted.ok()) return Json();
  if (*formatted == file.text) return Json::array();
  // The lines at both ends that are right already stay, with the cursor and marks in them.
  const std::string_view before = file.text;
  const std::string_view after = *formatted;
  const size_t same = std::ranges::mismatch(before, after).in1 - before.begin();
  const size_t head = before.substr(0, same).rfind('\n') + 1;
  size_t tail = 0;
  for (size_t i = 1; i + head <= std::min(before.size(), after.size()) &&
                     before[before.size() - i] == after[after.size() - i];
       ++i) {
    if (before[before.size() - i] == '\n') tail = i - 1;
  }
  return Json::array({TextEdit(file.lines.RangeOf(head, before.size() - tail),
                               after.substr(head, after.size() - head - tail))});
}

}  // namespace graft::lsp
