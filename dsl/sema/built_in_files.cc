#include "dsl/sema/built_in_files.h"

#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>

namespace graft {
namespace {

using Names = std::set<std::string_view>;
constexpr size_t kNowhere = std::string_view::npos;

bool InWord(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// Removes the first line from `text`, and returns it with its line end.
std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

// Returns the words after `keyword` on the first line that starts with it, if there is such a line.
std::vector<std::string_view> WordsAfter(std::string_view keyword, std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = TakeLine(text);
    if (!line.starts_with(keyword)) continue;
    std::vector<std::string_view> words;
    for (const char* at = line.begin() + keyword.size();
         (at = std::find_if(at, line.end(), InWord)) != line.end();) {
      const char* end = std::find_if_not(at, line.end(), InWord);
      words.emplace_back(std::exchange(at, end), end);
    }
    return words;
  }
  return {};
}

bool Mentions(std::string_view text, std::string_view word) {
  for (size_t at = text.find(word); at != kNowhere; at = text.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !InWord(text[at - 1])) && (end == text.size() || !InWord(text[end])))
      return true;
  }
  return false;
}

}  // namespace

std::vector<NeededFile> NeededFiles(std::span<const SourceFile> built_in,
                                    std::span<const std::string> dialects,
                                    std::span<const std::string_view> own_texts,
                                    bool may_stand_alone) {
  std::vector<std::string_view> declared(built_in.size());  // Each file's dialect, if it has one.
  Names targets(dialects.begin(), dialects.end());
  Names with_domain;
  for (size_t i = 0; i < built_in.size(); ++i) {
    if (built_in[i].path.find("/dialects/") == kNowhere) continue;
    const std::vector<std::string_view> words = WordsAfter("dialect ", built_in[i].text);
    if (words.empty()) continue;
    declared[i] = words[0];
    if (std::ranges::count(words, "domain") > 0) with_domain.insert(words[0]);
  }
  const auto is_mentioned = [&](std::string_view word) {
    return std::ranges::any_of(own_texts,
                               [word](std::string_view text) { return Mentions(text, word); });
  };
  bool stands_alone = may_stand_alone && !is_mentioned("domain");
  for (const std::string_view name : Names(declared.begin(), declared.end())) {
    if (name.empty() || (!targets.contains(name) && !is_mentioned(name))) continue;
    targets.insert(name);
    stands_alone = false;
  }
  if (stands_alone) with_domain.clear();

  std::vector<NeededFile> files;
  for (size_t i = 0; i < built_in.size(); ++i) {
    if (!declared[i].empty()) {
      if (targets.contains(declared[i]) || with_domain.contains(declared[i]))
        files.push_back({&built_in[i]});
      continue;
    }
    std::vector<std::string_view> idle = WordsAfter("target ", built_in[i].text);
    const auto is_wanted = [&](std::string_view name) {
      return name == "any" || targets.contains(name);
    };
    if (idle.empty() || std::erase_if(idle, is_wanted) > 0)
      files.push_back({&built_in[i], std::move(idle)});
  }
  return files;
}

bool IsLibraryFile(const SourceFile& built_in) { return built_in.path.find("/lib/") != kNowhere; }

std::string WithoutTests(std::string_view text) {
  std::string rest;
  rest.reserve(text.size());
  for (bool in_test = false; !text.empty();) {
    const std::string_view line = TakeLine(text);
    in_test =
        line.starts_with("test ") || (in_test && (absl::ascii_isspace(line[0]) || line[0] == '}'));
    rest += in_test ? "\n" : line;
  }
  return rest;
}

}  // namespace graft
