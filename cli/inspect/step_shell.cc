#include "cli/inspect/step_shell.h"

#include <charconv>

#include "dsl/graph/graph_text.h"
#include "dsl/syntax/diagnostics.h"
#include "tools/explain/text.h"

namespace graft::cli {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

// The first word, and the rest, which may be a name with spaces.
std::pair<std::string_view, std::string_view> SplitWord(std::string_view text) {
  const size_t end = std::min(text.find_first_of(kSpaces), text.size());
  return {text.substr(0, end), Trimmed(text.substr(end))};
}

absl::StatusOr<size_t> Count(std::string_view text, size_t fallback) {
  if (text.empty()) return fallback;
  uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end()) return Invalid('`', text, "` is not a count");
  return count;
}

std::string BreakpointLine(const Stepper::Breakpoint& breakpoint) {
  return Cat("breakpoint ", breakpoint.on_node ? "at" : "on", " `", breakpoint.name,
             "`: ", Plural(breakpoint.positions.size(), "rewrite"), '\n');
}

}  // namespace

struct StepShell::Verb {
  std::string_view name;
  std::string_view argument;  // In brackets if it may be left out.
  std::string_view help;
  absl::Status (StepShell::*run)(std::string_view);
};

// Of those that begin alike, the first is meant.
std::span<const StepShell::Verb> StepShell::Verbs() {
  static constexpr Verb kVerbs[] = {
      {"next", "[N]", "make a rewrite, or N, and show each; so does an empty line",
       &StepShell::Next},
      {"back", "[N]", "undo a rewrite, or N", &StepShell::Back},
      {"continue", "", "go on to a breakpoint, or to the end", &StepShell::Continue},
      {"reverse", "", "go back to a breakpoint, or to the start", &StepShell::Reverse},
      {"goto", "N", "go to rewrite N; 0 is the start", &StepShell::GoTo},
      {"list", "[N]", "name the rewrites around this one", &StepShell::List},
      {"break", "[RULE | at NODE]", "stop at a rule, a group, or the nodes of a glob; or list them",
       &StepShell::Break},
      {"delete", "[NAME]", "remove a breakpoint, or all", &StepShell::Delete},
      {"print", "NAME", "tell of a binding, a value or a node", &StepShell::Print},
      {"why", "RULE [at NODE]", "tell where a rule would fire now, and why not elsewhere",
       &StepShell::Why},
      {"show", "", "print the graph as it is now", &StepShell::Show},
      {"picture", "FILE", "draw this rewrite into a .dot, .svg, .png or .pdf file",
       &StepShell::Picture},
      {"write", "FILE", "write the model as it is now", &StepShell::Write},
      {"help", "", "print this", &StepShell::ShowHelp},
      {"quit", "", "leave", &StepShell::Quit},
  };
  return kVerbs;
}

std::string StepShell::Help() {
  constexpr size_t kHelpColumn = 26;
  std::string text;
  for (const Verb& verb : Verbs()) {
    std::string usage = Cat("  ", verb.name, ' ', verb.argument);
    usage.resize(kHelpColumn, ' ');
    Append(text, usage, verb.help, '\n');
  }
  return text;
}

absl::Status StepShell::CheckIsFile(std::string_view flag, const std::string& path) {
  if (!IsStandardOutput(path)) return absl::OkStatus();
  return Invalid(flag, ' ', path, ": standard output has the replies of `step`; name a file");
}

absl::StatusOr<StepShell::Reply> StepShell::Execute(std::string_view line) {
  const auto [word, argument] = SplitWord(Trimmed(line));
  std::vector<std::string_view> names;
  for (const Verb& verb : Verbs()) {
    names.push_back(verb.name);
    if (!verb.name.starts_with(word)) continue;
    if (argument.empty() ? !verb.argument.empty() && verb.argument[0] != '['
                         : verb.argument.empty())
      return Invalid("write it as `", Trimmed(Cat(verb.name, ' ', verb.argument)), '`');
    reply_ = {};
    const size_t from = stepper_.position();
    GRAFT_TRY((this->*verb.run)(argument));
    if (picture_.wanted() && stepper_.position() != from && stepper_.position() > 0)
      GRAFT_TRY(Draw(picture_.path));
    return std::move(reply_);
  }
  const std::string suggestion = Suggestion(word, names);
  return Invalid("there is no command `", word, '`',
                 suggestion.empty() ? "; `help` lists them" : suggestion);
}

void StepShell::StopAt(size_t position) {
  stepper_.MoveTo(position);
  const Stepper::Step* step = stepper_.At(stepper_.position());
  if (step == nullptr) {
    reply_.text += "at the start of the run\n";
    return;
  }
  reply_.steps.push_back(step);
  Append(reply_.text, "rewrite ", step->number,
         step->taken_back ? " for a while" : Cat(" of ", recording_.kept.size()), ": ",
         Headline(*step), '\n', DiffText(*step));
  if (step->taken_back)
    Append(reply_.text, "  taken back later: ", WhyTakenBack(*step->taken_back), '\n');
}

void StepShell::TellOfEnd() {
  if (recording_.failure.ok()) {
    Append(reply_.text, "the run ends after ", Plural(recording_.kept.size(), "rewrite"), '\n');
  } else {
    Append(reply_.text, "the run fails here: ", recording_.failure.message(), '\n');
  }
}

absl::Status StepShell::Next(std::string_view count) {
  GRAFT_ASSIGN(size_t left, Count(count, 1));
  for (; left > 0 && stepper_.position() < stepper_.size(); --left) StopAt(stepper_.position() + 1);
  if (left > 0) TellOfEnd();
  return absl::OkStatus();
}

absl::Status StepShell::Back(std::string_view count) {
  GRAFT_ASSIGN(const size_t steps, Count(count, 1));
  StopAt(stepper_.position() - std::min(steps, stepper_.position()));
  return absl::OkStatus();
}

absl::Status StepShell::Continue(std::string_view /*nothing*/) {
  if (const std::optional<size_t> position = stepper_.NextBreak(true)) {
    StopAt(*position);
  } else {
    stepper_.MoveTo(stepper_.size());
    TellOfEnd();
  }
  return absl::OkStatus();
}

absl::Status StepShell::Reverse(std::string_view /*nothing*/) {
  StopAt(stepper_.NextBreak(false).value_or(0));
  return absl::OkStatus();
}

absl::Status StepShell::GoTo(std::string_view number) {
  GRAFT_ASSIGN(const size_t wanted, Count(number, 0));
  GRAFT_ASSIGN(const size_t position, stepper_.PositionOf(wanted));
  StopAt(position);
  return absl::OkStatus();
}

absl::Status StepShell::List(std::string_view count) {
  GRAFT_ASSIGN(const size_t lines, Count(count, 12));
  const size_t here = stepper_.position();
  const size_t last = std::min(std::max(here + lines - lines / 3, lines), stepper_.size());
  for (size_t position = last - std::min(lines, last) + 1; position <= last; ++position) {
    const Stepper::Step& step = *stepper_.At(position);
    reply_.steps.push_back(&step);
    Append(reply_.text, position == here ? "> " : "  ", step.number, ": ", Headline(step),
           step.taken_back ? " (taken back)\n" : "\n");
  }
  return absl::OkStatus();
}

absl::Status StepShell::Break(std::string_view name) {
  if (name.empty()) {
    reply_.text = stepper_.breakpoints().empty() ? "there are no breakpoints\n"
                                                 : Join(stepper_.breakpoints(), "", BreakpointLine);
    return absl::OkStatus();
  }
  const auto [word, node] = SplitWord(name);
  const bool on_node = word == "at" && !node.empty();
  GRAFT_ASSIGN(const Stepper::Breakpoint breakpoint,
               stepper_.Break(std::string(on_node ? node : name), on_node));
  reply_.text = BreakpointLine(breakpoint);
  return absl::OkStatus();
}

absl::Status StepShell::Delete(std::string_view name) { return stepper_.Delete(name); }

absl::Status StepShell::Print(std::string_view name) {
  GRAFT_ASSIGN(reply_.text, stepper_.Print(name));
  return absl::OkStatus();
}

absl::Status StepShell::Why(std::string_view rule_and_node) {
  const auto [rule, rest] = SplitWord(rule_and_node);
  const auto [word, node] = SplitWord(rest);
  const bool says_at = (word == "at" || word == "--at") && !node.empty();
  GRAFT_ASSIGN(const WhyReport explanation, stepper_.Why(std::string(rule), says_at ? node : rest));
  reply_.text = ExplanationText(explanation);
  return absl::OkStatus();
}

absl::Status StepShell::Show(std::string_view /*nothing*/) {
  GRAFT_ASSIGN(const LoadedModel model, stepper_.ModelNow());
  reply_.text = PrintGraph(model.graph, {.brief = true});
  return absl::OkStatus();
}

absl::Status StepShell::Draw(const std::string& path) {
  GRAFT_ASSIGN(const std::string dot, stepper_.Draw(picture_.radius));
  return WritePicture(path, dot);
}

absl::Status StepShell::Picture(std::string_view path) {
  GRAFT_TRY(CheckIsFile("picture", std::string(path)));
  GRAFT_TRY(uses_.MayWrite("picture", std::string(path)));
  reply_.text = Cat("drew ", path, '\n');
  return Draw(std::string(path));
}

absl::Status StepShell::Write(std::string_view path) {
  GRAFT_TRY(CheckIsFile("write", std::string(path)));
  // Each move reads the model again, so it must stay as it is.
  GRAFT_TRY(uses_.MayWriteModel("write", std::string(path), FileUses::Content::kOther));
  GRAFT_ASSIGN(LoadedModel model, stepper_.ModelNow());
  GRAFT_ASSIGN(const FormatId format, OutputFormat(model, std::string(path)));
  std::vector<std::string> warnings;
  GRAFT_TRY(WriteModel(model.graph, format, std::string(path), &warnings).status());
  for (const std::string& warning : warnings) Append(reply_.text, "warning: ", warning, '\n');
  Append(reply_.text, "wrote ", path, ": ", Plural(model.graph.node_count(), "node"), '\n');
  return absl::OkStatus();
}

absl::Status StepShell::ShowHelp(std::string_view /*nothing*/) {
  reply_.text = Help();
  return absl::OkStatus();
}

absl::Status StepShell::Quit(std::string_view /*nothing*/) {
  has_quit_ = true;
  return absl::OkStatus();
}

}  // namespace graft::cli
