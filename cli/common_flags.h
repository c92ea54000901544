// The flags that several commands share.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "driver/interface.h"
#include "driver/selection.h"

namespace graft::cli {

void AddJson(Flags& flags, bool& json);
void AddModel(Flags& flags, std::string& path);

// Which rules run.
struct RuleFlags {
  std::vector<std::string> files;  // And folders.

  void Declare(Flags& flags);
  Selection selection() const;

 private:
  Selection selection_;
};

// What the user says of the model.
struct ModelFlags {
  Interface interface;
  std::vector<std::string> skipped_nodes;
  std::vector<std::string> assumptions;

  void Declare(Flags& flags);
};

}  // namespace graft::cli
