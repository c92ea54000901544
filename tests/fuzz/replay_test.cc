// The fuzzer's targets, on their seeds and on each input that once found a fault. Those lie in
// findings/TARGET/, named after the fault. Some show only under scripts/sanitize.
#include <filesystem>

#include <gmock/gmock.h>

#include "formats/file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

namespace fs = std::filesystem;

TEST(Fuzz, SeedsPass) {
  for (const std::string_view target : fuzz::kTargets) {
    const std::vector<std::string> seeds = fuzz::Seeds(target);
    EXPECT_GT(seeds.size(), 50) << target;
    for (size_t i = 0; i < seeds.size(); ++i)
      EXPECT_EQ(fuzz::Run(target, seeds[i]).message(), "") << target << ", seed " << i;
  }
}

TEST(Fuzz, FindingsStayFixed) {
  int count = 0;
  for (const auto& folder : fs::directory_iterator(SourcePath("tests/fuzz/findings"))) {
    for (const auto& finding : fs::directory_iterator(folder)) {
      const auto file = Must(MappedFile::Open(finding.path()));
      EXPECT_EQ(fuzz::Run(folder.path().filename().string(), file->bytes()).message(), "")
          << finding;
      ++count;
    }
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace graft::testing
