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

std::vector<std::string_view> Words(std::string_view line) {
  line = line.substr(0, line.find("//"));
  std::vector<std::string_view> words;
  for (const char* at = line.begin(); (at = std::find_if(at, line.end(), InWord)) != line.end();) {
    const char* end = std::find_if_not(at, line.end(), InWord);
    words.emplace_back(std::exchange(at, end), end);
  }
  return words;
}

bool Mentions(std::string_view text, std::string_view word) {
  for (size_t at = text.find(word); at != kNowhere; at = text.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !InWord(text[at - 1])) && (end == text.size() || !InWord(text[end])))
      return true;
  }
  return false;
}

struct Outline {
  std::vector<std::string_view> targets;  // Empty if it serves all.
  Names declared;
  bool has_domain = false;  // Models of another dialect may hold its operators.
  bool needed = false;
};

Outline OutlineOf(std::string_view text) {
  Outline outline;
  while (!text.empty()) {
    const std::string_view line = TakeLine(text);
    if (line.starts_with("target ")) outline.targets = Words(line.substr(line.find(' ')));
    if (!line.starts_with("dialect ")) continue;
    outline.declared.insert(Words(line)[1]);
    outline.has_domain |= Mentions(line, "domain");
  }
  std::erase(outline.targets, "any");
  return outline;
}

// Adds those of `all` that qualify an operator in `text`.
void AddQualifiers(std::string_view text, const Names& all, Names& names) {
  for (size_t dot = text.find('.'); dot < text.size() - 1 && dot != kNowhere;
       dot = text.find('.', dot + 1)) {
    if (!absl::ascii_isupper(text[dot + 1])) continue;
    size_t start = dot;
    while (start > 0 && InWord(text[start - 1])) --start;
    if (const auto found = all.find(text.substr(start, dot - start)); found != all.end())
      names.insert(*found);
  }
}

}  // namespace

std::vector<NeededFile> NeededFiles(std::span<const SourceFile> built_in,
                                    std::span<const std::string> dialects,
                                    std::span<const std::string_view> own_texts) {
  std::vector<Outline> outlines;
  Names all;
  Names declared;
  for (const SourceFile& file : built_in) {
    const Outline& outline = outlines.emplace_back(OutlineOf(file.text));
    all.insert(outline.declared.begin(), outline.declared.end());
    if (outline.has_domain) declared.insert(outline.declared.begin(), outline.declared.end());
  }
  Names targets(dialects.begin(), dialects.end());
  for (const std::string_view name : all) {
    if (std::ranges::any_of(own_texts, [name](auto text) { return Mentions(text, name); }))
      targets.insert(name);
  }
  declared.insert(targets.begin(), targets.end());

  const auto meets = [](const auto& some, const Names& others) {
    return std::ranges::any_of(some, [&](std::string_view name) { return others.contains(name); });
  };
  for (size_t known = 0; std::exchange(known, declared.size()) < declared.size();) {
    for (size_t i = 0; i < outlines.size(); ++i) {
      Outline& outline = outlines[i];
      if (outline.needed) continue;
      outline.needed = !outline.declared.empty()
                           ? meets(outline.declared, declared)
                           : outline.targets.empty() || meets(outline.targets, targets);
      if (outline.needed) AddQualifiers(built_in[i].text, all, declared);
    }
  }

  std::vector<NeededFile> files;
  for (size_t i = 0; i < outlines.size(); ++i) {
    if (!outlines[i].needed) continue;
    const Names& busy = outlines[i].declared.empty() ? targets : declared;
    std::erase_if(outlines[i].targets, [&](std::string_view name) { return busy.contains(name); });
    files.push_back({&built_in[i], std::move(outlines[i].targets)});
  }
  return files;
}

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
