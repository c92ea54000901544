#include "cli/input.h"

#include <filesystem>
#include <map>

#include "dsl/syntax/diagnostics.h"

namespace graft::cli {
namespace {

bool IsStream(const std::string& argument) {
  std::error_code ignored;
  return argument == kStandardStream || std::filesystem::is_other(argument, ignored);
}

// Returns what `parse` makes of the stream's bytes, or an error that names the stream.
template <typename Parse>
auto ParseStream(const std::string& argument, Parse parse) -> decltype(parse("")) {
  GRAFT_ASSIGN(const auto file, OpenInput(argument));
  auto model = parse(std::string(file->bytes()));
  if (model.ok() || HasDiagnostics(model.status())) return model;
  return InContext(argument == kStandardStream ? "standard input" : argument, model.status());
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

absl::StatusOr<Model> ReadInputModel(const std::string& argument,
                                     const std::shared_ptr<const Program>& program) {
  if (!IsStream(argument)) return ReadModel(argument, program);
  return ParseStream(argument,
                     [&](std::string bytes) { return ParseModel(std::move(bytes), program); });
}

absl::StatusOr<graft_v1::Model> LoadInputModel(const std::string& argument,
                                               const graft_v1::RuleSet& rules) {
  if (!IsStream(argument)) return graft_v1::Model::Load(rules, argument);
  return ParseStream(
      argument, [&](std::string bytes) { return graft_v1::Model::Parse(rules, std::move(bytes)); });
}

}  // namespace graft::cli
