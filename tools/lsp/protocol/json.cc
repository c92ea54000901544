#include "tools/lsp/protocol/json.h"

#include <absl/strings/str_split.h>

namespace graft::lsp {
namespace {

Json ToJson(const Position& position) {
  return {{"line", position.line}, {"character", position.character}};
}

}  // namespace

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

const Json& At(const Json& json, const char* path) {
  static const Json kNull;
  const Json* at = &json;
  for (const absl::string_view key : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    const auto found = at->find(std::string(key));
    if (found == at->end()) return kNull;
    at = &*found;
  }
  return *at;
}

std::string StringAt(const Json& json, const char* path) {
  const Json& value = At(json, path);
  if (value.is_string()) return value.get<std::string>();
  throw Json::type_error::create(302, Cat("`", path, "` must be a string"), &value);
}

Position PositionOf(const Json& json) {
  // A number that no integer holds cannot be converted.
  const auto count = [&](const char* key) {
    return static_cast<int64_t>(std::clamp<double>(json.at(key).get<double>(), 0, INT32_MAX));
  };
  return {count("line"), count("character")};
}

TextRange RangeOf(const Json& json) {
  return {PositionOf(json.at("start")), PositionOf(json.at("end"))};
}

Json ToJson(const TextRange& range) {
  return {{"start", ToJson(range.start)}, {"end", ToJson(range.end)}};
}

Json TextEdit(const TextRange& range, std::string_view text) {
  return {{"range", ToJson(range)}, {"newText", text}};
}

Json EditOf(const std::string& uri, Json edits) {
  Json edit;
  edit["changes"][uri] = std::move(edits);
  return edit;
}

Json CommandOf(std::string_view title, std::string_view command, const std::string& uri,
               std::string_view name) {
  return {{"title", title}, {"command", command}, {"arguments", Json::array({uri, name})}};
}

Json DiagnosticsOf(const Workspace& workspace, const std::vector<Problem>& problems) {
  Json list = Json::array();
  for (const Problem& problem : problems) {
    Json diagnostic = {{"range", ToJson(problem.range)},
                       {"severity", problem.severity},
                       {"source", "graft"},
                       {"message", problem.message}};
    if (!problem.code.empty()) diagnostic["code"] = problem.code;
    for (const Problem::Note& note : problem.notes) {
      const absl::StatusOr<std::string> uri = workspace.UriOf(note.path);
      if (!uri.ok()) continue;
      const Json location = {{"uri", *uri}, {"range", ToJson(note.range)}};
      diagnostic["relatedInformation"].push_back({{"location", location}, {"message", note.text}});
    }
    for (const Problem::Fix& fix : problem.fixes) {
      Json edits = Json::array();
      for (const TextRange& range : fix.ranges) edits.push_back(TextEdit(range, fix.text));
      diagnostic["data"].push_back({{"title", fix.title}, {"edits", std::move(edits)}});
    }
    list.push_back(std::move(diagnostic));
  }
  return list;
}

}  // namespace graft::lsp
