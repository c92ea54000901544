// The manual's guides and the pages in tests/why/ are run, from top to bottom, in an empty folder.
//
// A fenced block with a name after its language is written to that file. In a `console` block, each
// line after `$ ` is a command, and what follows is its output and then, unless that is 0, its exit
// status in brackets. GRAFT_UPDATE=1 rewrites the outputs, but not the statuses.
#include <cstdlib>
#include <filesystem>

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include "formats/file.h"
#include "tests/support/folder.h"
#include "tests/support/support.h"
#include "tools/explain/why.h"

namespace graft::testing {
namespace {

namespace fs = std::filesystem;
using Lines = std::span<const std::string>;
using Words = std::vector<std::string>;

// As a shell would, if single quotes were all that it knew.
Words SplitWords(std::string_view command) {
  Words words(1);
  bool quoted = false;
  for (const char c : command) {
    if (c == '\'') {
      quoted = !quoted;
    } else if (c != ' ' || quoted) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

// Without what is bound to change: a run's time, and places in the built-in files.
std::string Steady(std::string text) {
  if (const size_t end = text.find(" ms\n"); end != std::string::npos) {
    const size_t begin = text.rfind(' ', end - 1) + 1;
    text.replace(begin, end - begin, "…");
  }
  constexpr std::string_view kBuiltIn = "(<built-in>/";
  for (size_t at = text.find(kBuiltIn); at != std::string::npos; at = text.find(kBuiltIn, at)) {
    at += kBuiltIn.size();
    text.replace(at, text.find(')', at) - at, "…");
  }
  return text;
}

class Transcript {
 public:
  explicit Transcript(const std::string& path) {
    fs::create_directory_symlink(SourcePath("examples"), folder_.Path("examples"));
    const std::string text(Must(MappedFile::Open(path))->bytes());
    const Words lines = absl::StrSplit(text.substr(0, text.size() - 1), '\n');
    for (auto line = lines.begin(); line != lines.end(); ++line) {
      Append(seen_, *line, '\n');
      if (!line->starts_with("```")) continue;
      const auto end = std::find(line + 1, lines.end(), "```");
      if (end == lines.end()) throw std::runtime_error("a block has no end");
      RunBlock(SplitWords(line->substr(3)), {line + 1, end});
      seen_ += "```\n";
      line = end;
    }
    if (std::getenv("GRAFT_UPDATE") != nullptr) {
      EXPECT_TRUE(WriteFile(path, seen_).ok());
    } else {
      EXPECT_EQ(text, seen_);
    }
  }

  // For each `graft why`, what it prints with --json.
  const Words& explanations() const { return explanations_; }
  int commands() const { return commands_; }

 private:
  void RunBlock(const Words& info, Lines lines) {
    if (info[0] == "console") {
      while (!lines.empty()) lines = lines.subspan(RunFirstCommand(lines));
      return;
    }
    const std::string content = Join(lines, "\n") + '\n';
    if (info.size() > 1) folder_.Write(info[1], content);
    seen_ += content;
  }

  // Returns how many lines it and its output have.
  size_t RunFirstCommand(Lines lines) {
    std::string command;
    size_t next = 0;
    do {
      if (!command.empty()) command.pop_back();
      command += lines[next];
      Append(seen_, lines[next++], '\n');
    } while (command.ends_with('\\'));
    while (next < lines.size() && !lines[next].starts_with("$ ")) ++next;

    const RunResult run = Run(SplitWords(command.substr(2)));
    const std::string& last = lines[next - 1];
    const bool has_status = last.size() == 3 && last.starts_with('[');
    EXPECT_EQ(run.exit, has_status ? last[1] - '0' : 0) << command << '\n' << run.out << run.err;
    Append(seen_, Steady(run.out), run.err, has_status ? last + '\n' : "");
    return next;
  }

  // `cat FILE`, or `graft ...` with an optional `>> FILE`.
  RunResult Run(Words words) {
    ++commands_;
    if (words[0] == "cat") return {0, folder_.Read(words.at(1))};
    EXPECT_EQ(words[0], "graft");
    words.erase(words.begin());
    if (words.size() > 2 && words.end()[-2] == ">>") {
      RunResult run = folder_.Run({words.begin(), words.end() - 2});
      folder_.Write(words.back(), folder_.Read(words.back()) + std::exchange(run.out, ""));
      return run;
    }
    if (words.at(0) == "why") {
      Words with_json = words;
      with_json.emplace_back("--json");
      explanations_.push_back(folder_.Run(with_json).out);
    }
    return folder_.Run(words);
  }

  Folder folder_;
  std::string seen_;
  Words explanations_;
  int commands_ = 0;
};

Words PageNames() {
  Words names;
  for (const auto& page : fs::directory_iterator(SourcePath("tests/why")))
    names.push_back(page.path().stem());
  std::ranges::sort(names);
  return names;
}

Words ReasonNames() {
  Words names;
  for (int i = 0; i <= static_cast<int>(Reason::kTooEarly); ++i)
    names.emplace_back(ReasonName(static_cast<Reason>(i)));
  return names;
}

class WhyPage : public ::testing::TestWithParam<std::string> {};

// An update cannot bless another reason than the one after which the page is named.
TEST_P(WhyPage, PrintsWhatItShows) {
  const Transcript page(SourcePath(Cat("tests/why/", GetParam(), ".md")));
  EXPECT_GT(page.commands(), 0);
  if (std::ranges::count(ReasonNames(), GetParam()) == 0) return;
  EXPECT_THAT(page.explanations(),
              ::testing::Contains(::testing::HasSubstr(Cat(R"("reason": ")", GetParam(), '"'))));
}

INSTANTIATE_TEST_SUITE_P(Pages, WhyPage, ::testing::ValuesIn(PageNames()),
                         [](const auto& info) { return info.param; });

TEST(Why, HasAPageForEachReason) {
  EXPECT_THAT(PageNames(), ::testing::IsSupersetOf(ReasonNames()));
}

TEST(Why, DrawsTheGraphThatTheRuleMet) {
  const Folder folder;
  folder.Write("r.graft", R"(target onnx
    rule cancel { Neg(Neg(x)) => x }
    rule r { Log(Exp(x)) => x })");
  folder.Write("m.graph", R"(target onnx
    graph (x: f32[2]) { `<t>` = Tanh(x)  y = Log(Neg(Neg(`<t>`)))  return y })");
  const auto with = [](std::string_view op, std::string_view mark) {
    return ::testing::ContainsRegex(Cat("<b>", op, "</b>[^\n]*<i>", mark));
  };
  EXPECT_EQ(folder.Run({"why", "r", "m.graph", "--rules", "r.graft", "--picture", "a.dot"}).exit,
            1);
  EXPECT_THAT(folder.Read("a.dot"),
              ::testing::AllOf(with("Log", "matched"), with("Tanh", "failing"),
                               ::testing::Not(::testing::HasSubstr("Neg")),
                               ::testing::Not(::testing::HasSubstr("<t>"))));
  EXPECT_EQ(folder.Run({"match", "m.graph", "-e", "Neg(Neg(x))", "--picture", "b.dot"}).exit, 0);
  EXPECT_THAT(folder.Read("b.dot"),
              ::testing::AllOf(with("Neg", "matched"), ::testing::Not(with("Tanh", "matched"))));
}

TEST(Manual, PrintsWhatItShows) {
  int commands = 0;
  for (const auto& page : fs::directory_iterator(SourcePath("docs"))) {
    SCOPED_TRACE(page.path().string());
    commands += Transcript(page.path()).commands();
  }
  EXPECT_GT(commands, 0);
}

}  // namespace
}  // namespace graft::testing
