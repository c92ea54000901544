#include "dsl/sema/built_in_items.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

namespace graft {
namespace {

bool InWord(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// Removes the first word from `text`, with all before it, and returns it. Comments have no words.
std::string_view TakeWord(std::string_view& text) {
  size_t begin = 0;
  while (begin < text.size() && !InWord(text[begin])) {
    const bool is_comment = text[begin] == '/' && text.substr(begin).starts_with("//");
    begin = is_comment ? std::min(text.find('\n', begin), text.size()) : begin + 1;
  }
  size_t end = begin;
  while (end < text.size() && InWord(text[end])) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return word;
}

struct Item {
  std::string_view text;  // With the comments above it, and the empty lines below.
  std::string_view keyword;
  std::string_view name;
  int lines = 0;
  int namesake = -1;  // The one before it that has its name, if any.
  bool is_kept = false;

  bool NamesTransforms() const {
    return keyword == "group" || keyword == "pipeline" || keyword == "backend";
  }
  bool IsTransform() const { return keyword == "rule" || keyword == "pass" || NamesTransforms(); }
  bool HasName() const {
    return keyword != "target" && keyword != "test" && keyword != "dialect" && keyword != "extend";
  }
};

// Removes the first item from `text`, and returns it.
Item TakeItem(std::string_view& text) {
  Item item;
  size_t at = 0;
  for (; at < text.size(); ++item.lines) {
    const bool is_keyword = absl::ascii_islower(text[at]);
    if (!item.keyword.empty() && (is_keyword || text[at] == '/')) break;
    if (is_keyword) {
      std::string_view rest = text.substr(at);
      item.keyword = TakeWord(rest);
      item.name = TakeWord(rest);
      if (item.keyword == "extern") item.name = TakeWord(rest);
    }
    at = std::min(text.find('\n', at), text.size() - 1) + 1;
  }
  item.text = text.substr(0, at);
  text.remove_prefix(at);
  return item;
}

// Which words of a text count. In a rule or a helper, one that names a transform is a variable.
enum class Words : uint8_t { kAll, kNoOptIns, kOfHelpers };

class Abridger {
 public:
  explicit Abridger(std::span<const NeededFile> files) {
    for (const NeededFile& needed : files) {
      const bool is_library = IsLibraryFile(*needed.file);
      for (std::string_view text = needed.file->text; !text.empty();) {
        const int index = static_cast<int>(items_.size());
        Item& item = items_.emplace_back(TakeItem(text));
        if (item.keyword.empty() || item.keyword == "test" || item.keyword == "target") continue;
        if (item.HasName())
          item.namesake =
              std::exchange(last_named_.try_emplace(item.name, -1).first->second, index);
        if (is_library || !item.HasName()) Keep(item);
      }
      file_ends_.push_back(items_.size());
    }
  }

  bool IsPipeline(std::string_view name) const {
    const auto found = last_named_.find(name);
    return found != last_named_.end() && items_[found->second].keyword == "pipeline";
  }

  void Reach(std::string_view name, Words words = Words::kAll) {
    const auto found = last_named_.find(name);
    for (int i = found != last_named_.end() ? found->second : -1; i >= 0; i = items_[i].namesake) {
      if (words != Words::kOfHelpers || !items_[i].IsTransform()) Keep(items_[i]);
    }
  }

  void ReachWordsOf(std::string_view text, Words words) {
    while (!text.empty()) {
      const std::string_view word = TakeWord(text);
      if (words != Words::kNoOptIns || !text.starts_with('?')) Reach(word, words);
    }
  }

  // Reaches all that the items kept so far name.
  void Spread(bool skips_opt_ins) {
    while (!unread_.empty()) {
      const Item& item = items_[unread_.back()];
      unread_.pop_back();
      ReachWordsOf(item.text, !item.NamesTransforms() ? Words::kOfHelpers
                              : skips_opt_ins         ? Words::kNoOptIns
                                                      : Words::kAll);
    }
  }

  std::vector<std::string> Texts() const {
    std::vector<std::string> texts;
    size_t begin = 0;
    for (const size_t end : file_ends_) {
      const std::span<const Item> items = std::span(items_).subspan(begin, end - begin);
      begin = end;
      std::string& text = texts.emplace_back();
      if (std::ranges::none_of(items, &Item::is_kept)) continue;
      for (const Item& item : items) {
        if (item.is_kept || item.keyword == "target") {
          text += item.text;
        } else {
          text.append(item.lines, '\n');
        }
      }
    }
    return texts;
  }

 private:
  void Keep(Item& item) {
    if (!std::exchange(item.is_kept, true)) unread_.push_back(&item - items_.data());
  }

  std::vector<Item> items_;
  std::vector<size_t> file_ends_;  // Where each file's items end.
  absl::flat_hash_map<std::string_view, int> last_named_;
  std::vector<size_t> unread_;  // The items that are kept, and whose words have not been reached.
};

}  // namespace

std::vector<std::string> AbridgedTexts(std::span<const NeededFile> files,
                                       std::span<const std::string> names,
                                       std::span<const std::string_view> own_texts) {
  Abridger abridger(files);
  for (const std::string_view text : own_texts) abridger.ReachWordsOf(text, Words::kAll);
  // Enabling a group also enables its opt-in members, whereas enabling a pipeline does not.
  for (const bool pipelines : {false, true}) {
    for (const std::string& name : names) {
      if (abridger.IsPipeline(name) == pipelines) abridger.Reach(name);
    }
    abridger.Spread(/*skips_opt_ins=*/pipelines);
  }
  return abridger.Texts();
}

}  // namespace graft
