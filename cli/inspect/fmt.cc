#include <nlohmann/json.hpp>

#include "api/sources.h"
#include "cli/common/file_errors.h"
#include "cli/common/flags.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "driver/rules.h"
#include "dsl/syntax/formatter.h"
#include "formats/file.h"

namespace graft::cli {
namespace {

int64_t FirstDifferentLine(std::string_view a, std::string_view b) {
  return 1 + std::count(a.begin(), std::ranges::mismatch(a, b).in1, '\n');
}

class Fmt final : public Command {
  void Declare(Flags& flags) override {
    flags.Add("FILE", paths_, "", "Rule files, their folders or .graph files; `-` is a filter")
        .Required();
    flags.Add("--check", check_, "Change nothing, and exit with 1 if a file is not formatted");
    AddJson(flags, json_);
  }

  absl::StatusOr<Exit> Run() override {
    if (std::ranges::count(paths_, kStandardStream) > 0 && !check_ && (json_ || paths_.size() > 1))
      return Invalid("`-` prints the formatted text, so it takes no other file and no --json");
    GRAFT_ASSIGN(const std::vector<std::string> found, RuleFilesIn(paths_));
    Json changed = Json::array();
    Json errors = Json::array();
    for (const std::string& path : found) {
      Diagnostics diagnostics;
      const absl::Status status = FormatFile(path, diagnostics, changed);
      ReportFileError({path, status, api::ErrorsOf(status, diagnostics)}, errors);
    }
    if (json_) {
      Print(Dump(
          {{"version", 1}, {"files", found.size()}, {"changed", changed}, {"errors", errors}}));
    }
    return !errors.empty() ? kBadInput : check_ && !changed.empty() ? kFinding : kSuccess;
  }

  absl::Status FormatFile(const std::string& path, Diagnostics& diagnostics, Json& changed) const {
    const bool filters = path == kStandardStream;
    GRAFT_ASSIGN(const auto file, OpenInput(path));
    GRAFT_ASSIGN(const std::string text, FormatSource({path, file->bytes()}, diagnostics));
    if (filters && !check_) {
      Print(text);
    } else if (text != file->bytes()) {
      const int64_t line = FirstDifferentLine(text, file->bytes());
      if (!check_) GRAFT_TRY(WriteFile(path, text));
      changed.push_back({{"file", path}, {"line", line}});
      if (!json_)
        Print(check_ ? Cat(path, ':', line, ": not formatted\n") : Cat(path, ": formatted\n"));
    }
    return absl::OkStatus();
  }

  std::vector<std::string> paths_;
  bool check_ = false;
  bool json_ = false;
};

const Registration<Fmt> kFmt(100, "fmt", "Format rule files, keeping comments and line breaks",
                             R"(  graft fmt my.graft
  graft fmt --check my-rules/
  graft fmt - < my.graft)");

}  // namespace
}  // namespace graft::cli
