// Finds what is probably a mistake in rule files that load.
#pragma once

#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "dsl/syntax/syntax.h"
#include "engine/base/line_index.h"
#include "engine/program/program.h"

namespace graft {

struct Warning {
  std::string lint;  // "unused-name", "pre-empted" or "never-matches".
  Diagnostic diagnostic;
};

// Use one linter for all the files that are checked together, since one may use what another
// defines.
class Linter {
 public:
  // Looks at the program's file of that path, or at its built-in files if the path is empty.
  void Check(const std::shared_ptr<const Program>& program, const std::string& path);
  // Returns the warnings, by file and line.
  std::vector<Warning> Finish();

 private:
  void CheckNames(const Syntax& file, LineIndex& lines);

  std::vector<Warning> warnings_;
  std::vector<std::pair<std::string, Warning>>
      definitions_;  // Each name has the warning for when it is unused.
  absl::flat_hash_set<std::string> mentioned_;
  std::set<std::string> read_;  // The files whose names are in `mentioned_`.
};

}  // namespace graft
