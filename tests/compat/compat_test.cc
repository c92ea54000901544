// What has been released keeps working. Each folder vN has files as users stored them with version
// N of the formats. Neither they nor the lines of command_line.txt are ever changed or removed.
// tests/library/surface.cc does the same for the public headers.
#include <filesystem>

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "formats/file.h"
#include "tests/support/folder.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Words = std::vector<std::string>;
using ::testing::HasSubstr;

std::string Text(const fs::path& path) {
  return std::string(Must(MappedFile::Open(path))->bytes());
}

Words Split(const std::string& text, const char* separator) {
  return absl::StrSplit(text, separator, absl::SkipEmpty());
}

std::vector<fs::path> Stored(std::string_view extension) {
  std::vector<fs::path> paths;
  for (const auto& entry : fs::recursive_directory_iterator(SourcePath("tests/compat"))) {
    if (entry.path().extension() == extension) paths.push_back(entry);
  }
  EXPECT_FALSE(paths.empty());
  return paths;
}

// Whether `now` has all that `stored` has. An object may have gained keys.
bool Holds(const Json& now, const Json& stored) {
  if (!stored.is_structured() || now.type() != stored.type()) return now == stored;
  if (stored.is_array()) return std::ranges::equal(now, stored, Holds);
  for (const auto& [key, value] : stored.items()) {
    if (!now.contains(key) || !Holds(now[key], value)) return false;
  }
  return true;
}

// "a.b" is the key `b` in the key `a`. In a list, any item will do.
bool HasKey(const Json& json, std::span<const std::string> path) {
  if (path.empty()) return true;
  if (json.is_array())
    return std::ranges::any_of(json, [&](const Json& item) { return HasKey(item, path); });
  return json.contains(path[0]) && HasKey(json[path[0]], path.subspan(1));
}

TEST(Stored, RuleFilesPassTheirTests) {
  for (const fs::path& path : Stored(".graft")) {
    const RunResult run = Folder().Run({"test", path});
    EXPECT_EQ(run.exit, 0) << run.out << run.err;
    EXPECT_FALSE(run.out.starts_with("0 passed")) << path;
  }
}

// The JSON is what the text gave when it was stored.
TEST(Stored, GraphsAreReadWhole) {
  for (const fs::path& text : Stored(".graph")) {
    const fs::path json = fs::path(text).replace_extension(".json");
    for (const fs::path& path : {text, json}) {
      const RunResult run = Folder().Run({"show", path, "--json"});
      ASSERT_EQ(run.exit, 0) << run.err;
      EXPECT_TRUE(Holds(Json::parse(run.out), Json::parse(Text(json)))) << path << run.out;
    }
  }
}

TEST(Stored, TracesAreReadWhole) {
  for (const fs::path& path : Stored(".jsonl")) {
    const RunResult run = Folder().Run({"show", path});
    ASSERT_EQ(run.exit, 0) << run.err;
    const Words events = Split(Text(path), "\n");
    const auto is_heading = [](const std::string& line) { return line[0] != ' '; };
    EXPECT_EQ(std::ranges::count_if(Split(run.out, "\n"), is_heading), events.size());
    for (const std::string& line : events) {
      for (const Json& node : Json::parse(line).value("added", Json::array()))
        EXPECT_THAT(run.out, HasSubstr(node["text"].get<std::string>()));
    }
  }
}

TEST(Stored, ATraceThatIsNewerOrDamagedIsRefused) {
  const Folder folder;
  const auto error = [&](const std::string& text) {
    const RunResult run = folder.Run({"show", folder.Write("run.jsonl", text)});
    EXPECT_EQ(run.exit, 2);
    return run.err;
  };
  EXPECT_THAT(error(R"({"event":"begin","version":99,"nodes":1})"), HasSubstr("has version 99"));
  EXPECT_THAT(error(R"({"event":"phase","number":1,"nodes":1})"
                    "\n{\"event\":\"rew"),
              HasSubstr("run.jsonl:2: this is no event"));
  EXPECT_THAT(error(R"({"event":)" + std::string(100000, '[') + std::string(100000, ']') + '}'),
              HasSubstr("run.jsonl:1: this is no event"));
}

// JSON, or lines of it, as a list.
Json Documents(const std::string& text) {
  if (Json::accept(text)) return Json::array({Json::parse(text)});
  Json documents = Json::array();
  for (const std::string& line : Split(text, "\n")) documents.push_back(Json::parse(line));
  return documents;
}

TEST(CommandLine, KeepsItsFlagsStatusesAndKeys) {
  const Folder folder;
  fs::copy(SourcePath("tests/compat/v1"), folder.Path(""));
  RunResult run;
  int commands = 0;
  for (const std::string& line : Split(Text(SourcePath("tests/compat/command_line.txt")), "\n")) {
    if (line[0] == '#') continue;
    SCOPED_TRACE(line);
    Words words = Split(line, " ");
    const std::string first = words[0];
    words.erase(words.begin());
    if (first == "keys" || first.ends_with(':')) {
      const Json json =
          Documents(first == "keys" ? run.out : folder.Read(first.substr(0, first.size() - 1)));
      for (const std::string& key : words) EXPECT_TRUE(HasKey(json, Split(key, "."))) << key;
      continue;
    }
    for (std::string& word : words) std::ranges::replace(word, '~', ' ');
    run = folder.Run(words);
    EXPECT_EQ(Cat(run.exit), first) << run.out << run.err;
    ++commands;
  }
  EXPECT_GT(commands, 0);
}

}  // namespace
}  // namespace graft::testing
