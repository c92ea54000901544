// The rules and graphs in the manual load, and its tests pass.
#include <filesystem>

#include <gmock/gmock.h>

#include "debug/run_test.h"
#include "formats/file.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

// The fenced blocks of that language in every page, each with the page's name.
std::vector<std::pair<std::string, std::string>> Blocks(std::string_view language) {
  const std::string fence = Cat("```", language, '\n');
  std::vector<std::pair<std::string, std::string>> blocks;
  for (const auto& page : std::filesystem::directory_iterator(SourcePath("docs"))) {
    const std::string text(Must(MappedFile::Open(page.path()))->bytes());
    for (size_t at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
      at += fence.size();
      blocks.emplace_back(page.path().filename(), text.substr(at, text.find("```", at) - at));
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
  for (const auto& block : Blocks("graph")) EXPECT_NO_THROW(GraphFrom(block.second)) << block.first;
}

}  // namespace
}  // namespace graft::testing
