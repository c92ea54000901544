#include "api/searches.h"

#include <filesystem>

#include "tools/verify/evidence.h"

namespace graft_v1 {

namespace verify = graft::verify;

Counterexample CounterexampleOf(const graft::Rule& rule, const verify::Case& instance) {
  const verify::Evidence evidence = verify::EvidenceOf(rule, instance);
  return {evidence.difference, evidence.test,   evidence.rewritten,
          evidence.inputs,     evidence.before, evidence.after};
}

absl::StatusOr<std::string> SaveInstances(const graft::Program& program, const graft::Rule& rule,
                                          const std::optional<verify::Case>& counterexample,
                                          std::span<const verify::Case> kept,
                                          const std::string& save) {
  const auto write = [&](const verify::Case& instance, const std::string& folder) {
    // The test of an earlier counterexample may by now be among the files that are verified.
    for (const std::string& file : OwnFiles(program)) {
      std::error_code absent;
      if (std::filesystem::equivalent(folder + "/test.graft", file, absent))
        return Invalid("--save ", folder, "/test.graft would replace a rule file");
    }
    return verify::Save(rule, instance, folder);
  };
  std::string stem = Cat(save, '/', rule.name, '.', TargetOf(rule));
  if (counterexample) GRAFT_TRY(write(*counterexample, stem));
  for (size_t i = 0; i < kept.size(); ++i) GRAFT_TRY(write(kept[i], Cat(stem, '.', i)));
  return stem;
}

}  // namespace graft_v1
