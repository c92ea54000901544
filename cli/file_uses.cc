#include "cli/file_uses.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "cli/input.h"
#include "cli/output.h"
#include "formats/table/table.h"

namespace graft::cli {
namespace {

namespace fs = std::filesystem;

// Linux gives up after so many.
constexpr int kMaxLinks = 40;

// Follows links, even one to a file that is yet to be made.
fs::path RealPath(fs::path path) {
  std::error_code ignored;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, ignored); ++links)
    path = path.parent_path() / fs::read_symlink(path, ignored);
  const fs::path real = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  return real.empty() ? path : real;
}

// Devices, such as /dev/null or a terminal, take the writing of any number of flags.
bool AreOneFile(const std::string& a, const std::string& b) {
  std::error_code ignored;
  if (!fs::exists(a, ignored)) return RealPath(a) == RealPath(b);
  return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
}

bool MayGetData(const std::string& model, const std::string& file) {
  return MayPutDataIn(model, file) || MayPutDataIn(model, RealPath(file)) ||
         MayPutDataIn(RealPath(model), RealPath(file));
}

}  // namespace

std::string OutputPath(const std::string& argument) {
  return argument == kStandardStream ? "/dev/stdout" : argument;
}

bool IsStandardOutput(const std::string& argument) {
  if (OutputPath(argument) == "/dev/stdout") return true;
  struct stat named{};
  struct stat standard{};
  return stat(argument.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
         !S_ISCHR(named.st_mode) && named.st_dev == standard.st_dev &&
         named.st_ino == standard.st_ino;
}

absl::Status FileUses::AddInput(Use::Kind kind, std::string_view role,
                                const std::string& argument) {
  uses_.push_back({kind, std::string(role), InputPath(argument)});
  if (argument != kStandardStream) return absl::OkStatus();
  if (standard_input_role_.empty()) {
    standard_input_role_ = role;
    return absl::OkStatus();
  }
  return Invalid("standard input cannot give both ", standard_input_role_, " and ", role);
}

absl::Status FileUses::Reads(std::string_view role, const std::string& argument) {
  return AddInput(Use::kOtherInput, role, argument);
}

absl::Status FileUses::ReadsModelAndRules(const std::string& model,
                                          std::span<const std::string> rules) {
  GRAFT_TRY(AddInput(Use::kModel, "the model", model));
  for (const std::string& path : rules) GRAFT_TRY(Reads("a rule file", path));
  return absl::OkStatus();
}

void FileUses::HasRead(const Program& program) {
  for (const SourceFile& file : program.files) {
    if (!file.path.starts_with("<built-in>/"))
      uses_.push_back({Use::kOtherInput, "a rule file", InputPath(file.path)});
  }
}

void FileUses::HasRead(const Program& program, const Model& model) {
  HasRead(program);
  for (const ExternalFile& data : ExternalFilesOf(model))
    uses_.push_back({Use::kModelData, "the model's external data", data.path});
}

absl::Status FileUses::CheckUses(std::string_view flag, const std::string& argument,
                                 bool may_replace_model) const {
  const bool is_printed = IsStandardOutput(argument);
  if (is_printed && !standard_output_flag_.empty())
    return Invalid(flag, " and ", standard_output_flag_, " cannot both write to standard output");
  for (const Use& use : uses_) {
    // Standard output is appended to, where a model must be replaced whole.
    if (use.kind == Use::kModel && may_replace_model && !is_printed) continue;
    if (AreOneFile(OutputPath(argument), use.path))
      return Invalid(flag, ' ', argument, " would replace ", use.role);
  }
  return absl::OkStatus();
}

// The model that is there now must stay whole too, since the run may end without replacing it.
absl::Status FileUses::CheckWrittenModelsData(std::string_view flag,
                                              const std::string& argument) const {
  if (written_model_.empty()) return absl::OkStatus();
  const std::string path = OutputPath(argument);
  if (MayGetData(written_model_, path))
    return Invalid(flag, ' ', argument, " is where the external data of ", written_model_, " go");
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || !fs::is_regular_file(written_model_, ignored))
    return absl::OkStatus();
  const absl::StatusOr<Model> old = ReadModel(written_model_, program_);
  const auto is_replaced = [&path](const ExternalFile& data) {
    return AreOneFile(path, data.path);
  };
  if (old.ok() && std::ranges::any_of(ExternalFilesOf(*old), is_replaced))
    return Invalid(flag, ' ', argument, " would replace the external data of ", written_model_);
  return absl::OkStatus();
}

absl::Status FileUses::MayWrite(std::string_view flag, const std::string& argument) const {
  GRAFT_TRY(CheckUses(flag, argument, /*may_replace_model=*/false));
  return CheckWrittenModelsData(flag, argument);
}

absl::Status FileUses::MayWriteModel(std::string_view flag, const std::string& argument,
                                     Content content) const {
  GRAFT_TRY(CheckUses(flag, argument, content == Content::kRewritten));
  // The writer itself keeps clear of the model that it has read, and of that model's data.
  for (const Use& use : uses_) {
    if (use.kind != Use::kModel && use.kind != Use::kModelData && MayGetData(argument, use.path)) {
      return Invalid("the external data of ", flag, ' ', argument, " would replace ", use.path,
                     ", ", use.role);
    }
  }
  return absl::OkStatus();
}

void FileUses::AddOutput(std::string_view flag, const std::string& argument) {
  uses_.push_back({Use::kOutput, Cat("the file of ", flag), OutputPath(argument)});
  if (!IsStandardOutput(argument)) return;
  standard_output_flag_ = flag;
  PrintToStandardError();
}

absl::Status FileUses::Writes(std::string_view flag, const std::string& argument) {
  if (argument.empty()) return absl::OkStatus();
  GRAFT_TRY(MayWrite(flag, argument));
  AddOutput(flag, argument);
  return absl::OkStatus();
}

absl::Status FileUses::WritesModel(std::string_view flag, const std::string& argument,
                                   Content content, const std::shared_ptr<const Program>& program) {
  if (argument.empty()) return absl::OkStatus();
  GRAFT_TRY(MayWriteModel(flag, argument, content));
  AddOutput(flag, argument);
  if (!IsStandardOutput(argument)) written_model_ = argument;
  program_ = program;
  return absl::OkStatus();
}

}  // namespace graft::cli
