// No other file includes CLI11.
#include "cli/common/command.h"

#include <CLI/CLI.hpp>

#include "cli/common/flag_list.h"
#include "cli/common/input.h"
#include "cli/common/output.h"

namespace graft::cli {
namespace {

// Every command has this flag.
void AddPlugins(Flags& flags, std::vector<std::string>& paths) {
  flags.Add("--plugin", paths, "LIB.so", "Load this library's C++ hooks, for rules to use");
}

// Returns the value for RuleSources::names.
std::optional<std::vector<std::string>> BuiltInNamesOf(const ApplyOptions& run,
                                                       bool has_own_rules) {
  if (!run.backend.empty() || run.opset || run.float16) return std::nullopt;
  std::vector<std::string> names = run.only;
  if (run.only.empty() && run.pipeline.empty() && !has_own_rules) names.emplace_back("default");
  if (!run.pipeline.empty() && run.pipeline != "none") names.push_back(run.pipeline);
  names.insert(names.end(), run.enable.begin(), run.enable.end());
  names.insert(names.end(), run.disable.begin(), run.disable.end());
  return names;
}

}  // namespace

Flags::Flag Flags::Flag::Required() { return Flag(option_->required()); }
Flags::Flag Flags::Flag::CommaSeparated() { return Flag(option_->delimiter(',')); }
Flags::Flag Flags::Flag::Excludes(const char* earlier_flag) {
  return Flag(option_->excludes(std::string(earlier_flag)));
}
Flags::Flag Flags::Flag::OneOf(const std::vector<std::string>& words) {
  return Flag(option_->check(CLI::IsMember(words).description("")));
}

Flags::Flag Flags::Add(const char* name, bool& value, const char* help) {
  return Flag(app_.add_flag(name, value, help));
}

Flags::Flag Flags::Add(const char* name, std::string& value, const char* type, const char* help) {
  return Flag(app_.add_option(name, value, help)->type_name(type));
}

Flags::Flag Flags::Add(const char* name, int64_t& value, const char* type, const char* help) {
  return Flag(app_.add_option(name, value, help)
                  ->type_name(type)
                  ->check(CLI::Range(int64_t{0}, INT64_MAX).description("")));
}

Flags::Flag Flags::Add(const char* name, std::vector<std::string>& values, const char* type,
                       const char* help) {
  return Flag(
      app_.add_option(name, values, help)->type_name(type)->allow_extra_args(name[0] != '-'));
}

absl::Status Command::AddPlugin(const std::string& path) {
  GRAFT_TRY(hooks_.AddPlugin(path));
  return files().Reads("a plugin", path);
}

RuleSources Command::SourcesFor(const std::string& model,
                                const std::vector<std::string>& rule_files, const ApplyOptions* run,
                                bool adds_rules) const {
  RuleSources sources = Sources(rule_files);
  if (run == nullptr || model == kStandardStream) return sources;
  sources.names = BuiltInNamesOf(*run, adds_rules || !rule_files.empty());
  // A name that is not for the model's dialect brings in all others by itself.
  sources.dialects = DialectsToCompile(model, sources.names ? ApplyOptions() : *run);
  return sources;
}

absl::StatusOr<RuleSet> Command::CompileFor(const std::string& model,
                                            const std::vector<std::string>& rule_files,
                                            const ApplyOptions* run) {
  GRAFT_TRY(files().ReadsModelAndRules(model, rule_files));
  GRAFT_ASSIGN(RuleSet rules, RuleSet::Compile(SourcesFor(model, rule_files, run, false)));
  files().HasRead(rules);
  return rules;
}

absl::StatusOr<Model> Command::Load(const std::string& model, const RuleSet& rules) {
  GRAFT_ASSIGN(Model loaded, LoadInputModel(model, rules));
  files().HasRead(loaded);
  return loaded;
}

std::vector<CommandInfo>& AllCommands() {
  static std::vector<CommandInfo> commands;
  return commands;
}

std::vector<FlagInfo> FlagsOf(const CommandInfo& command) {
  CLI::App app;
  Flags flags(app);
  const std::unique_ptr<Command> declarer = command.make();
  declarer->Declare(flags);
  std::vector<std::string> plugins;
  AddPlugins(flags, plugins);
  std::vector<FlagInfo> list;
  for (const CLI::Option* option : app.get_options()) {
    FlagInfo& flag = list.emplace_back();
    for (const std::string& name : option->get_snames()) flag.names.push_back('-' + name);
    for (const std::string& name : option->get_lnames()) flag.names.push_back("--" + name);
    if (option->get_expected_min() > 0)
      flag.placeholder = flag.names.empty() ? option->get_name() : option->get_type_name();
    flag.repeats = option->get_expected_max() > 1;
  }
  return list;
}

int RunCommandLine(int argc, char** argv) {
  CLI::App app("Rewrites machine-learning graphs by rules.", "graft");
  app.set_version_flag("--version", Cat("graft ", api::Version()));
  app.require_subcommand(0, 1);
  app.footer(R"(Examples:
  graft apply model.onnx -o out.onnx                    the built-in default pipeline
  graft apply model.onnx --rules my.graft -o out.onnx   your own rules
  graft test my.graft                                   their test blocks

`graft COMMAND --help` tells more. The exit status is 0 for success, 1 for a finding
(a failed test, runaway rules) and 2 for bad input or usage.)");

  std::unique_ptr<Command> command;
  std::vector<std::string> plugins;
  std::ranges::sort(AllCommands(), {}, &CommandInfo::place);
  for (const CommandInfo& info : AllCommands()) {
    CLI::App* sub = app.add_subcommand(info.name, info.description);
    sub->footer(Cat("Examples:\n", info.examples));
    // Only the command that was named declares its flags.
    sub->preparse_callback([&command, &plugins, &info, sub](size_t /*arguments*/) {
      command = info.make();
      Flags flags(*sub);
      command->Declare(flags);
      AddPlugins(flags, plugins);
    });
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::string name =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    PrintError(Invalid(error.what(), "\nSee `graft ", name, "--help`."));
    return kBadInput;
  }
  if (command == nullptr) {
    std::fputs(app.help().c_str(), stderr);
    return kBadInput;
  }
  absl::Status loaded;
  for (size_t i = 0; i < plugins.size() && loaded.ok(); ++i)
    loaded = command->AddPlugin(plugins[i]);
  const absl::StatusOr<Exit> exit = loaded.ok() ? command->Run() : loaded;
  if (exit.ok()) return *exit;
  PrintError(exit.status());
  return absl::IsAborted(exit.status()) ? kFinding : kBadInput;
}

}  // namespace graft::cli
