#include "cli/common/input.h"

#include <filesystem>
#include <map>

namespace graft::cli {
namespace {

bool IsStream(const std::string& argument) {
  std::error_code ignored;
  return argument == kStandardStream || std::filesystem::is_other(argument, ignored);
}

}  // namespace

std::string InputPath(const std::string& argument) {
  return argument == kStandardStream ? "/dev/stdin" : argument;
}

absl::StatusOr<std::shared_ptr<const MappedFile>> OpenInput(const std::string& argument) {
  if (!IsStream(argument)) return MappedFile::Open(argument);
  static std::map<std::string, std::shared_ptr<const MappedFile>> streams;
  std::shared_ptr<const MappedFile>& kept = streams[argument];
  if (kept == nullptr) {
    GRAFT_ASSIGN(kept, MappedFile::Open(InputPath(argument)));
  }
  return kept;
}

absl::StatusOr<Model> LoadInputModel(const std::string& argument, const RuleSet& rules) {
  if (!IsStream(argument)) return Model::Load(rules, argument);
  GRAFT_ASSIGN(const auto file, OpenInput(argument));
  absl::StatusOr<Model> model = Model::Parse(rules, std::string(file->bytes()));
  if (model.ok() || HoldsDiagnostics(model.status())) return model;
  return InContext(argument == kStandardStream ? "standard input" : argument, model.status());
}

}  // namespace graft::cli
