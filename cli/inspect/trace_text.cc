#include "cli/inspect/trace_text.h"

#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "api/trace.h"
#include "cli/common/input.h"
#include "dsl/syntax/excerpt.h"

namespace graft::cli {
namespace {

// An event nests no deeper than this, and copying JSON recurses.
constexpr int kMaxDepth = 8;

Json ParseEvent(std::string_view line) {
  return Json::parse(line, [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    return depth <= kMaxDepth;
  });
}

std::string Text(const Json& json) { return Printable(json.get<std::string>()); }
int64_t Number(const Json& event, const char* key) { return event.at(key).get<int64_t>(); }

RewriteRecord::Node NodeOf(const Json& json) {
  return {Text(json.at("op")), Text(json.at("name")), Printable(json.value("text", ""))};
}

RewriteRecord::Change ChangeOf(const Json& json) {
  return {Text(json.at("from")), Text(json.at("to"))};
}

template <typename Item>
std::vector<Item> ListOf(const Json& list, Item (*read)(const Json&)) {
  std::vector<Item> items;
  for (const Json& item : list) items.push_back(read(item));
  return items;
}

std::string RewriteText(const Json& event) {
  const Transform rule = {.name = Text(event.at("rule"))};
  RewriteRecord record = {.transform = &rule,
                          .kept = ListOf(event.at("kept"), NodeOf),
                          .removed = ListOf(event.at("removed"), NodeOf),
                          .constants = ListOf(event.at("constants"), Text),
                          .added = ListOf(event.at("added"), NodeOf),
                          .redirected = ListOf(event.at("redirected"), ChangeOf),
                          .renamed = ListOf(event.at("renamed"), ChangeOf)};
  if (!event.at("node").is_null()) record.root = NodeOf(event.at("node"));
  for (const auto& [name, value] : event.at("bindings").items())
    record.bindings.push_back({Printable(name), Text(value)});
  return Cat("rewrite ", Number(event, "number"), ": ", Headline(record), '\n', DiffText(record));
}

std::string TakeBackText(const Json& event) {
  std::string reason = Text(event.at("reason"));
  for (const TakenBack why :
       {TakenBack::kNotCheaper, TakenBack::kToBeRedone, TakenBack::kNoNetChange}) {
    if (reason == NameOf(why)) reason = WhyTakenBack(why);
  }
  return Cat("taken back: each rewrite after ", Number(event, "kept"), ", since ", reason, '\n');
}

absl::StatusOr<std::string> EventText(const Json& event) {
  const std::string kind = Text(event.at("event"));
  if (kind == "rewrite") return RewriteText(event);
  if (kind == "take_back") return TakeBackText(event);
  if (kind == "refusal") {
    return Cat("refused: ", Text(event.at("rule")), " at ", NodeOf(event.at("node")).ToString(),
               ": ", Text(event.at("reason")), '\n');
  }
  if (kind != "begin" && kind != "phase" && kind != "end")
    return Invalid("there is no event `", kind, '`');
  const std::string nodes = Plural(Number(event, "nodes"), "node");
  if (kind == "phase") return Cat("phase ", Number(event, "number"), ": ", nodes, '\n');
  if (kind == "end") {
    return Cat("end: ", nodes, " after ", Plural(Number(event, "rewrites"), "rewrite"),
               event.contains("error") ? "; " + Text(event.at("error")) : "", '\n');
  }
  if (const int64_t version = Number(event, "version"); version != kTraceVersion)
    return Invalid("this trace has version ", version, ", and graft reads up to ", kTraceVersion);
  return Cat(Text(event.at("model")), ": ", nodes, '\n');
}

}  // namespace

bool IsTrace(const std::string& path) {
  const auto file = OpenInput(path);
  constexpr size_t kStart = 16;  // Has room for a byte order mark.
  return file.ok() && (*file)->bytes().substr(0, kStart).find(R"({"event":)") != std::string::npos;
}

absl::StatusOr<std::string> TraceText(const std::string& path) {
  GRAFT_ASSIGN(const auto file, OpenInput(path));
  const std::vector<std::string> lines = absl::StrSplit(std::string(file->bytes()), '\n');
  std::string text;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].empty() || lines[i] == "\r") continue;
    absl::StatusOr<std::string> part;
    try {
      part = EventText(ParseEvent(lines[i]));
    } catch (const Json::exception& error) {
      const std::string_view what = error.what();
      part = Invalid("this is no event of a trace: ", Printable(what.substr(what.find(' ') + 1)));
    }
    GRAFT_TRY(InContext(Cat(path, ':', i + 1), part.status()));
    text += *part;
  }
  return text;
}

}  // namespace graft::cli
