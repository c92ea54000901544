// The shells' scripts only hand the line back to `graft completion --line`, so they never go out
// of date. What a word can be follows from the placeholder that its flag shows in the help.
#include <set>

#include <absl/strings/str_split.h>

#include "cli/common/flag_list.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "driver/model.h"
#include "driver/rules.h"
#include "dsl/syntax/excerpt.h"
#include "tools/describe/find_node.h"

namespace graft::cli {
namespace {

// Bash completes only what follows the last `=` or `:`, and quotes nothing by itself.
constexpr char kBash[] = R"(_graft() {
  local line=${COMP_LINE:0:COMP_POINT} candidate
  local word=${line##* }
  local typed=${word%"$2"}
  COMPREPLY=()
  while IFS= read -r candidate; do
    printf -v candidate %q "${candidate#"$typed"}"
    COMPREPLY+=("${candidate//\\,/,}")
  done < <("$1" completion --line "$line" 2>/dev/null)
}
complete -o default -F _graft graft
)";

constexpr char kZsh[] = R"sh(#compdef graft
_graft() {
  local -a candidates
  candidates=(${(f)"$($words[1] completion --line "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  if (( $#candidates )); then compadd -a candidates; else _files; fi
}
if [[ $funcstack[1] == _graft ]]; then _graft; else compdef _graft graft; fi
)sh";

constexpr char kFish[] = R"sh(function __graft_complete
  set -l candidates (graft completion --line "$(commandline -cp)" 2>/dev/null)
  if set -q candidates[1]
    printf '%s\n' $candidates
  else
    __fish_complete_path (commandline -ct)
  end
end
complete -c graft -f -a '(__graft_complete)'
)sh";

constexpr std::pair<const char*, const char*> kShells[] = {
    {"bash", kBash}, {"zsh", kZsh}, {"fish", kFish}};

using Words = std::set<std::string>;

// The words of a command line before the one that is being typed.
class Line {
 public:
  Line(const CommandInfo& command, std::span<const std::string> words) : flags_(FlagsOf(command)) {
    for (const std::string& word : words) {
      if (pending_ == nullptr && word.starts_with('-') && word != kStandardStream)
        ReadFlag(word);
      else
        ReadValue(word);
    }
  }

  bool expects_value() const { return pending_ != nullptr; }

  // `--flag`, `--flag=` or `--flag=value`.
  void ReadFlag(const std::string& word) {
    const size_t equals = word.find('=');
    for (const FlagInfo& flag : flags_) {
      if (!flag.placeholder.empty() && std::ranges::count(flag.names, word.substr(0, equals)) > 0)
        pending_ = &flag;
    }
    if (expects_value() && equals < word.size() - 1) ReadValue(word.substr(equals + 1));
  }

  Words FlagNames() const {
    Words names;
    for (const FlagInfo& flag : flags_) names.insert(flag.names.begin(), flag.names.end());
    return names;
  }

  // Null if the command takes no more words.
  const FlagInfo* Next() const {
    if (expects_value()) return pending_;
    int skipped = positionals_;
    for (const FlagInfo& flag : flags_) {
      if (flag.names.empty() && (flag.repeats || skipped-- == 0)) return &flag;
    }
    return nullptr;
  }

  // None leave it to the shell, which offers files.
  Words Values(const FlagInfo& flag) const {
    const std::string kind = flag.placeholder.substr(0, flag.placeholder.find(','));
    Words words;
    for (const auto& shell : kShells) {
      if (kind == "SHELL") words.insert(shell.first);
    }
    if (kind != "NAME" && kind != "RULE" && kind != "OP" && kind != "DIALECT" && kind != "NODE")
      return words;
    absl::StatusOr<Loaded> loaded = LoadRules(rules_);
    if (!loaded.ok()) loaded = LoadRules({});
    if (!loaded.ok()) return words;
    const std::string name = flag.names.empty() ? "" : flag.names.back();
    if (kind == "NODE" || name == "--output") return NamesInModel(loaded->program, kind == "NODE");

    for (const Dialect& dialect : loaded->program->catalog.dialects()) {
      if (kind == "DIALECT") words.insert(dialect.name);
      for (const OpDef* op : dialect.ops) {
        if (kind == "OP" || (kind == "NAME" && name.empty())) words.insert(op->name);
      }
    }
    if (name == "--pipeline") words.insert("none");
    for (const Transform& transform : loaded->program->transforms) {
      const bool suits = name != "--pipeline" || transform.kind == Transform::Kind::kPipeline;
      if (suits && (kind == "NAME" || kind == "RULE")) words.insert(transform.name);
    }
    return words;
  }

 private:
  void ReadValue(const std::string& word) {
    const FlagInfo* flag = Next();
    positionals_ += !expects_value();
    pending_ = nullptr;
    // Standard input is the terminal on which the line is being typed.
    if (flag == nullptr || word == kStandardStream) return;
    if (flag->placeholder == "MODEL") model_ = word;
    if (flag->placeholder == "FILE_OR_DIR") rules_.push_back(word);
  }

  Words NamesInModel(const std::shared_ptr<const Program>& program, bool of_nodes) const {
    Words names;
    const absl::StatusOr<LoadedModel> model = ReadModel(model_, program);
    if (!model.ok()) return names;
    const Graph& graph = model->graph;
    for (const NodeId node : graph.Nodes()) {
      if (of_nodes) {
        names.emplace(NodeName(graph, node));
      } else {
        for (const ValueId output : graph.outputs(node)) names.emplace(graph.name(output));
      }
    }
    return names;
  }

  std::vector<FlagInfo> flags_;
  const FlagInfo* pending_ = nullptr;  // The flag whose value comes next.
  int positionals_ = 0;
  std::string model_;
  std::vector<std::string> rules_;
};

// What the line's last word can become, one a line.
std::string Complete(const std::string& text) {
  std::vector<std::string> words = absl::StrSplit(text, ' ', absl::SkipEmpty());
  if (words.empty() || text.ends_with(' ')) words.emplace_back();
  const std::string& typed = words.back();
  Words candidates;
  size_t kept = 0;  // Of the word: `--flag=`, and the earlier items of a list.
  if (words.size() == 2) candidates = {"--help", "--version"};
  for (const CommandInfo& command : AllCommands()) {
    if (words.size() == 2) candidates.insert(command.name);
    if (words.size() <= 2 || words[1] != command.name) continue;
    Line line(command, std::span(words).subspan(2, words.size() - 3));
    if (!line.expects_value() && typed.starts_with('-')) {
      kept = typed.find('=') + 1;
      if (kept > 0) line.ReadFlag(typed.substr(0, kept));
      if (kept == 0) candidates = line.FlagNames();
      if (!line.expects_value()) break;
    }
    if (const FlagInfo* flag = line.Next()) {
      if (flag->placeholder.ends_with(",...")) kept = std::max(kept, typed.rfind(',') + 1);
      candidates = line.Values(*flag);
    }
  }
  std::string out;
  for (const std::string& candidate : candidates) {
    const bool fits = !candidate.empty() && candidate.starts_with(typed.substr(kept));
    if (fits && Printable(candidate) == candidate)
      Append(out, typed.substr(0, kept), candidate, '\n');
  }
  return out;
}

class Completion final : public Command {
  void Declare(Flags& flags) override {
    flags.Add("SHELL", shell_, "", "bash, zsh or fish");
    flags.Add("--line", line_, "TEXT", "For the scripts: print what this line's last word can be")
        .Excludes("SHELL");
  }

  absl::StatusOr<Exit> Run() override {
    if (!line_.empty()) {
      Print(Complete(line_));
      return kSuccess;
    }
    for (const auto& [shell, script] : kShells) {
      if (shell_ != shell) continue;
      Print(script);
      return kSuccess;
    }
    return Invalid("name a shell: bash, zsh or fish");
  }

  std::string shell_;
  std::string line_;
};

const Registration<Completion> kCompletion(
    200, "completion", "Print a script that completes commands, flags, rules and nodes",
    R"(  graft completion bash > ~/.local/share/bash-completion/completions/graft
  graft completion zsh > "${fpath[1]}/_graft"
  graft completion fish > ~/.config/fish/completions/graft.fish)");

}  // namespace
}  // namespace graft::cli
