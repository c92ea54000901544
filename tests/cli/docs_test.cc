// The rules and graphs in the manual load, and its tests pass. transcripts_test.cc runs its
// `console` blocks.
#include <filesystem>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include "driver/model.h"
#include "formats/file.h"
#include "tests/support/folder.h"
#include "tests/support/support.h"
#include "tools/test/run_test.h"

namespace graft::testing {
namespace {

// The fenced blocks of that language in every page, each with the page's name.
std::vector<std::pair<std::string, std::string>> Blocks(std::string_view language) {
  const std::string fence = Cat("```", language, '\n');
  std::vector<std::pair<std::string, std::string>> blocks;
  std::vector<std::filesystem::path> pages(std::filesystem::directory_iterator(SourcePath("docs")),
                                           {});
  pages.emplace_back(SourcePath("README.md"));
  for (const auto& page : pages) {
    const std::string text(Must(MappedFile::Open(page))->bytes());
    for (size_t at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
      at += fence.size();
      blocks.emplace_back(page.filename(), text.substr(at, text.find("```", at) - at));
    }
  }
  EXPECT_FALSE(blocks.empty());
  return blocks;
}

TEST(Manual, RulesLoadAndPassTheirTests) {
  for (const auto& [page, text] : Blocks("graft")) {
    const absl::StatusOr<Loaded> loaded = LoadTexts({{"main.graft", text}});
    ASSERT_TRUE(loaded.ok()) << page << ": " << loaded.status().message();
    for (const TestCase& test : loaded->tests) EXPECT_EQ(RunTest(test).failure, "") << page;
  }
}

TEST(Manual, GraphsLoad) {
  for (const char* language : {"graph", "json"}) {
    for (const auto& [page, text] : Blocks(language))
      EXPECT_EQ(ParseModel(text, BuiltIns()).status().message(), "") << page;
  }
}

// Those of the `sh` blocks that start with `graft` and have no placeholders, without redirections.
std::vector<std::vector<std::string>> Commands() {
  std::vector<std::vector<std::string>> commands;
  for (const auto& block : Blocks("sh")) {
    const std::string text = absl::StrReplaceAll(block.second, {{"\\\n", ""}});
    for (const std::string& line : std::vector<std::string>(absl::StrSplit(text, '\n'))) {
      if (!line.starts_with("graft ") || line.find("MODEL") != std::string::npos) continue;
      const std::string words = line.substr(0, line.find_first_of("#>")).substr(6);
      commands.emplace_back() = absl::StrSplit(words, ' ', absl::SkipEmpty());
    }
  }
  return commands;
}

TEST(Manual, CommandsRun) {
  const Folder folder;
  for (const auto& [name, target] :
       {std::pair("model.onnx", "onnx"), std::pair("frozen.pb", "tf"),
        std::pair("model.tflite", "tfl"), std::pair("model.circle", "tfl"),
        std::pair("in.circle", "tfl")}) {
    folder.Write("m.graph", Cat("target ", target, R"( graph (x: f32[1, 2, 3, 4]) {
        relu4 = Relu(x)  relu7 = Relu(Tanh(relu4))  return relu7 })"));
    ASSERT_EQ(folder.Run({"apply", "m.graph", "--pipeline", "none", "-o", name}).exit, 0);
  }
  const auto commands = Commands();
  EXPECT_GT(commands.size(), 10);
  for (const std::vector<std::string>& words : commands) {
    const RunResult run = folder.Run(words);
    EXPECT_THAT(run.exit, ::testing::AnyOf(0, 1)) << Join(words, " ") << '\n' << run.err;
  }
}

}  // namespace
}  // namespace graft::testing
