#include "cli/common/output.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

#include "graft/rules.h"

namespace graft::cli {
namespace {

bool prints_to_standard_error = false;

}  // namespace

void Print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), prints_to_standard_error ? stderr : stdout);
}

void PrintToStandardError() { prints_to_standard_error = true; }

std::string Dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string DumpLine(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

void PrintWarnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings)
    std::fputs(Cat("graft: warning: ", warning, '\n').c_str(), stderr);
}

void PrintError(const absl::Status& status) {
  std::string text = Cat(HoldsDiagnostics(status) ? "" : "graft: error: ", status.message(), '\n');
  const char* no_color = std::getenv("NO_COLOR");
  if (isatty(STDERR_FILENO) != 0 && (no_color == nullptr || *no_color == '\0')) {
    absl::StrReplaceAll({{": error: ", ": \033[1;31merror:\033[0m "}}, &text);
  }
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

std::string Indented(std::string_view text, int spaces) {
  std::string out;
  for (const char c : text) {
    if ((out.empty() || out.back() == '\n') && c != '\n') out.append(spaces, ' ');
    out += c;
  }
  return out;
}

}  // namespace graft::cli
