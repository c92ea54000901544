// The libFuzzer program, which scripts/fuzz runs. `--target=NAME` chooses the target, and
// `--seeds=DIR` only writes its seeds.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "formats/file.h"
#include "tests/fuzz/targets.h"

namespace {

std::string_view target;

void Require(const absl::Status& status) {
  if (status.ok()) return;
  std::fputs(graft::Cat("FAULT: ", status.message(), '\n').c_str(), stderr);
  std::abort();
}

std::string_view Flag(std::span<char*> words, std::string_view prefix) {
  for (const std::string_view word : words) {
    if (word.starts_with(prefix)) return word.substr(prefix.size());
  }
  return "";
}

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer declares it.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::span words(*argv, *argc);
  target = Flag(words, "--target=");
  if (std::ranges::count(graft::fuzz::kTargets, target) == 0)
    Require(graft::Invalid("--target must be one of ", graft::Join(graft::fuzz::kTargets)));
  const std::string_view folder = Flag(words, "--seeds=");
  if (folder.empty()) return 0;
  int count = 0;
  for (const std::string& seed : graft::fuzz::Seeds(target))
    Require(graft::WriteFile(graft::Cat(folder, "/seed", count++), seed));
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Require(graft::fuzz::Run(target, {reinterpret_cast<const char*>(data), size}));
  return 0;
}
