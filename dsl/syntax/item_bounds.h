// Where the items of a rule file begin, told from its words alone, for a file that does not parse.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace graft {

// What the parser can go on after.
enum class Part : uint8_t {
  kItem,
  kDialectHead,  // From after a dialect's name to its `{`.
  kMember,       // Of a dialect.
};

// A word, a string or a mark. Unlike the grammar, this takes any text.
struct LooseToken {
  std::string_view text;
  int column = 0;  // In bytes, from 0.
  int depth = 0;   // The `{` before it, less the `}`.
  bool starts_line = false;

  bool is_word() const;
};

// Returns the tokens of `text`, without its comments. A string that is not closed ends with its
// line.
std::vector<LooseToken> LooseTokens(std::string_view text);

// Returns the names that a piece of text which does not parse was probably meant to declare.
std::vector<std::string_view> NamesDeclaredIn(std::string_view broken);

// Keywords are not reserved, so a part that lacks its end would run on into the next. This tells
// the parser where to stop. All pointers point into the text.
class ItemBounds {
 public:
  explicit ItemBounds(std::string_view text);

  // Returns where the next part surely starts after the one at `begin`, or else `end`.
  const char* Limit(Part part, const char* begin, const char* end) const;
  // Returns where to go on after an error at `error`, in the part from `begin` to its `limit`.
  const char* Resume(Part part, const char* begin, const char* error, const char* limit) const;
  // Returns whether the token at `at` shares a line with the one before it, or is indented further
  // than the one at `begin`.
  bool HangsFrom(const char* begin, const char* at) const;
  // Returns the end of the last token before `at`.
  const char* EndOfTokenBefore(const char* at) const;

 private:
  size_t IndexAt(const char* at) const;
  std::string_view TextAt(size_t i) const { return i < tokens_.size() ? tokens_[i].text : ""; }
  bool IsNameAt(size_t i) const { return i < tokens_.size() && tokens_[i].is_word(); }
  bool IsHeader(size_t i) const;
  bool EndsItem(size_t header, size_t first) const;
  bool EndsMember(size_t header, int depth) const;
  bool MayStartPart(Part part, size_t i) const;

  std::string_view text_;
  std::vector<LooseToken> tokens_;
  std::vector<size_t> item_headers_;    // The tokens that start one, as `rule NAME {` does.
  std::vector<size_t> member_headers_;  // Likewise, as in `op NAME (`.
};

}  // namespace graft
