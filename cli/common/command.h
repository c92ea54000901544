// What a command is. Each lives in a file of its own, with its flags, and registers itself.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cli/common/file_uses.h"
#include "engine/base/status.h"
#include "graft/apply.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace graft::cli {

enum Exit : uint8_t { kSuccess = 0, kFinding = 1, kBadInput = 2 };

// Declares flags to CLI11, which is too slow to compile for each command to include it. A name
// without dashes is positional; `type` is the placeholder that the help shows.
class Flags {
 public:
  class Flag {
   public:
    explicit Flag(CLI::Option* option) : option_(option) {}
    Flag Required();
    Flag CommaSeparated();
    Flag Excludes(const char* earlier_flag);
    Flag OneOf(const std::vector<std::string>& words);

   private:
    CLI::Option* option_;
  };

  explicit Flags(CLI::App& app) : app_(app) {}

  Flag Add(const char* name, bool& value, const char* help);
  Flag Add(const char* name, std::string& value, const char* type, const char* help);
  // Takes a number that is not negative.
  Flag Add(const char* name, int64_t& value, const char* type, const char* help);
  // A flag takes one word each time it is given, so that it cannot swallow the model's name.
  Flag Add(const char* name, std::vector<std::string>& values, const char* type, const char* help);

 private:
  CLI::App& app_;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void Declare(Flags& flags) = 0;
  // Prints the results. An error is for main to print; kAborted is a finding, any other bad input.
  virtual absl::StatusOr<Exit> Run() = 0;

  FileUses& files() { return file_uses_; }

  // Adds a plugin's hooks to all the rules that the command compiles.
  absl::Status AddPlugin(const std::string& path);
  // Returns these rule files and folders as sources, with the hooks of the plugins.
  api::RuleSources Sources(const std::vector<std::string>& rule_files) const {
    return {.files = rule_files, .hooks = hooks_};
  }
  // With `run`, also leaves out the built-in rules that have no bearing on that run on `model`.
  // `adds_rules` tells whether the caller will add texts of rules.
  api::RuleSources SourcesFor(const std::string& model, const std::vector<std::string>& rule_files,
                              const api::ApplyOptions* run, bool adds_rules) const;
  // Compiles those for the model that a command line names. Both this and Load tell files() of what
  // they read.
  absl::StatusOr<api::RuleSet> CompileFor(const std::string& model,
                                          const std::vector<std::string>& rule_files,
                                          const api::ApplyOptions* run = nullptr);
  absl::StatusOr<api::Model> Load(const std::string& model, const api::RuleSet& rules);

 private:
  FileUses file_uses_;
  api::Hooks hooks_;
};

struct CommandInfo {
  int place;  // Its place in the list of `graft --help`.
  const char* name;
  const char* description;
  const char* examples;  // Lines, each indented by two spaces.
  std::unique_ptr<Command> (*make)();
};

std::vector<CommandInfo>& AllCommands();

// A constant of this type, at namespace scope, adds command T to the program.
template <typename T>
struct Registration {
  Registration(int place, const char* name, const char* description,
               const char* examples) noexcept {
    AllCommands().push_back({place, name, description, examples,
                             []() -> std::unique_ptr<Command> { return std::make_unique<T>(); }});
  }
};

// Parses the command line and runs its command. Returns the exit status.
int RunCommandLine(int argc, char** argv);

}  // namespace graft::cli
