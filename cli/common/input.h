// Reading the models and traces that a command line names. `-` stands for standard input.
#pragma once

#include <memory>
#include <string>

#include "cli/common/output.h"
#include "formats/file.h"
#include "graft/model.h"

namespace graft::cli {

// The name of standard input or output on a command line.
inline constexpr std::string_view kStandardStream = "-";

// Returns a name by which the file can be opened.
std::string InputPath(const std::string& argument);

// What a pipe gave is kept, so each of these can be called any number of times.
absl::StatusOr<std::shared_ptr<const MappedFile>> OpenInput(const std::string& argument);
absl::StatusOr<api::Model> LoadInputModel(const std::string& argument, const api::RuleSet& rules);

}  // namespace graft::cli
