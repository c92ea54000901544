// The flags of each command. No other file includes CLI11, which is slow to compile.
#include <cerrno>
#include <csignal>
#include <cstring>

#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "cli/output.h"

namespace graft::cli {
namespace {

using Command = absl::StatusOr<Exit> (*)(const Flags&);

class Parser {
 public:
  Parser() {
    app_.name("graft");
    app_.description("Rewrites machine-learning graphs by rules.");
    app_.set_version_flag("--version", "graft " GRAFT_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(R"(Examples:
  graft apply model.onnx -o out.onnx                    the built-in default pipeline
  graft apply model.onnx --rules my.graft -o out.onnx   your own rules
  graft test my.graft                                   their test blocks

`graft COMMAND --help` tells more. The exit status is 0 for success, 1 for a finding
(a failed test, runaway rules) and 2 for bad input or usage.)");
    AddApply();
    AddTestAndCheck();
    AddList();
    AddShow();
  }

  int Run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      const std::string command =
          app_.get_subcommands().empty() ? "" : app_.get_subcommands()[0]->get_name() + " ";
      PrintError(Invalid(error.what(), "\nSee `graft ", command, "--help`."));
      return kBadInput;
    }
    if (command_ == nullptr) {
      std::fputs(app_.help().c_str(), stderr);
      return kBadInput;
    }
    flags_.selection.has_own_files = !flags_.rules.empty();
    const absl::StatusOr<Exit> exit = command_(flags_);
    if (exit.ok()) return *exit;
    PrintError(exit.status());
    return absl::IsAborted(exit.status()) ? kFinding : kBadInput;
  }

 private:
  CLI::App& Add(const char* name, Command command, const char* description, const char* examples) {
    CLI::App& sub = *app_.add_subcommand(name, description);
    sub.footer(Cat("Examples:\n", examples));
    sub.callback([this, command] { command_ = command; });
    sub.add_flag("--json", flags_.json, "Print JSON");
    return sub;
  }

  // Repeatable, with one word each time, so that it cannot swallow the model's name.
  static CLI::Option* AddRepeated(CLI::App& sub, const char* name, std::vector<std::string>& values,
                                  const char* type, const char* help) {
    return sub.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  }
  void AddModel(CLI::App& sub) {
    sub.add_option("MODEL", flags_.model, "An ONNX, .graph or graph JSON file")
        ->type_name("")
        ->required();
  }

  void AddApply() {
    CLI::App& sub = Add("apply", Apply, "Rewrite a model, and print what changed",
                        R"(  graft apply model.onnx -o out.onnx
  graft apply model.onnx -o out.onnx --rules my.graft
  graft apply model.onnx -o out.onnx --only fold_constants,transposes
  graft apply model.onnx -o out.onnx --disable fold_batch_norm
  graft apply model.onnx -o out.onnx --input-shape image=1,3,224,224 --forbid Shape
  graft apply model.onnx -o model.graph --pipeline none)");
    Selection& selection = flags_.selection;
    AddModel(sub);
    sub.add_option("-o,--out", flags_.output, "Where to write; .graph and .json give text and JSON")
        ->type_name("FILE")
        ->required();
    AddRepeated(sub, "--rules", flags_.rules, "FILE_OR_DIR",
                "Run these files' `default` pipeline, or else all their rules");
    CLI::Option* pipeline = sub.add_option("--pipeline", selection.pipeline,
                                           "Run this pipeline; `none` only reads and writes")
                                ->type_name("NAME");
    AddRepeated(sub, "--only", selection.only, "NAME,...",
                "Run these rules, groups and pipelines as one phase")
        ->delimiter(',')
        ->excludes(pipeline);
    AddRepeated(sub, "--enable", selection.enable, "NAME,...", "Run this too")->delimiter(',');
    AddRepeated(sub, "--disable", selection.disable, "NAME,...", "Leave this out")->delimiter(',');
    sub.add_option("--report", flags_.report, "Write counts and times as JSON")->type_name("FILE");
    sub.add_option("--max-rewrites", flags_.max_rewrites, "Stop after so many rewrites")
        ->type_name("N")
        ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""));
    AddModelFlags(sub);
  }

  void AddModelFlags(CLI::App& sub) {
    AddRepeated(sub, "--input-shape", flags_.interface.input_shapes, "NAME=1,3,224,224",
                "Give an input this shape; a word is a dynamic size");
    AddRepeated(sub, "--output", flags_.interface.outputs, "NAME",
                "Keep this output, or cut the model at this tensor; the others go");
    AddRepeated(sub, "--skip-node", flags_.skipped_nodes, "GLOB",
                "Let no rewrite match the nodes of these names");
    AddRepeated(sub, "--assume", flags_.assumptions, "'NAME in 0..9'",
                "Promise that an input stays within these bounds");
    AddRepeated(sub, "--forbid", flags_.forbidden, "OP,...",
                "Name each such node that is left, and exit with 1")
        ->delimiter(',');
  }

  void AddTestAndCheck() {
    CLI::App& test = Add("test", Test, "Run the `test` blocks of rule files",
                         "  graft test my.graft\n  graft test my-rules/");
    CLI::App& check =
        Add("check", Check, "Load rule files, and report their errors", "  graft check my.graft");
    for (CLI::App* sub : {&test, &check})
      sub->add_option("FILE", flags_.rules,
                      "Rule files or folders; without any, the built-in rules")
          ->type_name("");
  }

  void AddList() {
    CLI::App& sub =
        Add("list", List, "List the rules, groups and pipelines, or a dialect's operators",
            "  graft list\n  graft list --rules my.graft\n  graft list --operators onnx");
    AddRepeated(sub, "--rules", flags_.rules, "FILE_OR_DIR", "Include these files");
    sub.add_option("--operators", flags_.operators, "Print this dialect's declarations")
        ->type_name("DIALECT");
  }

  void AddShow() {
    CLI::App& sub = Add("show", Show, "Print a model as text or JSON, both of which read back",
                        "  graft show model.onnx --brief --types | less\n  graft show model.onnx > "
                        "model.graph\n  graft show model.onnx --json");
    AddModel(sub);
    AddRepeated(sub, "--rules", flags_.rules, "FILE_OR_DIR",
                "Files that declare the model's dialects");
    sub.add_flag("--brief", flags_.brief, "Leave out weights and metadata; this does not read back")
        ->excludes("--json");
    sub.add_flag("--types", flags_.types, "Give every value its inferred type");
  }

  CLI::App app_;
  Flags flags_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace graft::cli

int main(int argc, char** argv) {
  using graft::cli::PrintError;
  // A closed pipe and a limit on file size become errors of the call that writes.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = graft::cli::Parser().Run(argc, argv);
    if ((std::fflush(stdout) == 0 && std::ferror(stdout) == 0) || errno == EPIPE) return status;
    PrintError(graft::Invalid("cannot write to standard output: ", std::strerror(errno)));
  } catch (const std::bad_alloc&) {
    PrintError(graft::Invalid("out of memory"));
  } catch (const std::exception& error) {
    PrintError(graft::Invalid("internal error: ", error.what()));
  }
  return graft::cli::kBadInput;
}
