// What a command reads and writes, so that nothing that it writes replaces any of the rest.
//
// Files are compared as files, whatever links and spellings lead to them. A command tells of all
// that it reads, and then asks for each file that it will write, before it writes any.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/common/output.h"
#include "graft/model.h"

namespace graft::cli {

// Returns a name by which the file can be opened: `-` is standard output.
std::string OutputPath(const std::string& argument);
// Returns whether what is written there would be mixed with what the command prints.
bool IsStandardOutput(const std::string& argument);

class FileUses {
 public:
  // `role` completes "… would replace", as in "the plugin". Fails if standard input would be read
  // twice.
  absl::Status Reads(std::string_view role, const std::string& argument);
  // Does the same for the model and the rule files that the command line names.
  absl::Status ReadsModelAndRules(const std::string& model, std::span<const std::string> rules);
  // Adds the rule files that were found in folders or imported.
  void HasRead(const api::RuleSet& rules);
  // Adds the model's data files.
  void HasRead(const api::Model& model);

  // Fails, naming `flag`, if the file has another use. If it is standard output, Print turns to
  // standard error. An empty `argument` asks for nothing.
  absl::Status Writes(std::string_view flag, const std::string& argument);
  // Does the same for a model, which may have data files both now and when it is written. It may
  // take the place of the model that was read only if it is that model `rewritten`.
  enum class Content : uint8_t { kRewritten, kOther };
  absl::Status WritesModel(std::string_view flag, const std::string& argument, Content content,
                           const api::RuleSet& rules);

  // Fails as Writes and WritesModel do, but notes nothing, so the file can be written again.
  absl::Status MayWrite(std::string_view flag, const std::string& argument) const;
  absl::Status MayWriteModel(std::string_view flag, const std::string& argument,
                             Content content) const;

 private:
  struct Use {
    enum Kind : uint8_t { kModel, kModelData, kOtherInput, kOutput } kind;
    std::string role;
    std::string path;
  };

  absl::Status AddInput(Use::Kind kind, std::string_view role, const std::string& argument);
  absl::Status CheckUses(std::string_view flag, const std::string& argument,
                         bool may_replace_model) const;
  absl::Status CheckWrittenModelsData(std::string_view flag, const std::string& argument) const;
  void AddOutput(std::string_view flag, const std::string& argument);

  std::vector<Use> uses_;
  std::string standard_input_role_;
  std::string standard_output_flag_;
  std::string written_model_;
  std::optional<api::RuleSet> rules_;  // They can read the file that `written_model_` replaces.
};

}  // namespace graft::cli
