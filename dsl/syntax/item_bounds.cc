#include "dsl/syntax/item_bounds.h"

#include <algorithm>

#include <absl/strings/ascii.h>

namespace graft {
namespace {

struct Keyword {
  std::string_view word;
  std::string_view after_name;  // The marks that may follow the name, if a mark must.
  bool starts_item = true;
  bool starts_member = false;
};

constexpr Keyword kKeywords[] = {{"rule", "{("},
                                 {"pattern", "("},
                                 {"fn", "("},
                                 {"group", "{"},
                                 {"pipeline", "{"},
                                 {"dialect", "{("},
                                 {"extend", "{"},
                                 {"backend"},
                                 {"pass"},
                                 {"target"},
                                 {"extern"},
                                 {"test"},
                                 {"import"},
                                 {"ops", "=", true, true},
                                 {"op", "(", false, true},
                                 {"enum", "{", false, true},
                                 {"types", "=", false, true}};

const Keyword* FindKeyword(std::string_view word) {
  const auto* found = std::ranges::find(kKeywords, word, &Keyword::word);
  return found == std::end(kKeywords) ? nullptr : found;
}

bool InWord(char c) { return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c); }

bool IsOneOf(std::string_view mark, std::string_view marks) {
  return mark.size() == 1 && marks.find(mark) != std::string_view::npos;
}

// `rest` starts with a token.
size_t TokenLength(std::string_view rest) {
  if (InWord(rest[0])) return std::ranges::find_if_not(rest, InWord) - rest.begin();
  if (rest.starts_with("=>") || rest.starts_with("==")) return 2;
  if (rest[0] != '"' && rest[0] != '`') return 1;
  size_t length = 1;
  for (bool escaped = false; length < rest.size() && rest[length] != '\n'; ++length) {
    if (rest[length] == rest[0] && !escaped) return length + 1;
    escaped = !escaped && rest[length] == '\\';
  }
  return length;
}

}  // namespace

bool LooseToken::is_word() const { return InWord(text[0]); }

std::vector<LooseToken> LooseTokens(std::string_view text) {
  std::vector<LooseToken> tokens;
  size_t line_start = 0;
  int depth = 0;
  bool starts_line = true;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (rest[0] == '\n') {
      line_start = ++at;
      starts_line = true;
    } else if (absl::ascii_isspace(rest[0])) {
      ++at;
    } else if (rest.starts_with("//")) {
      at = text.find('\n', at);
    } else {
      const size_t length = TokenLength(rest);
      tokens.push_back(
          {rest.substr(0, length), static_cast<int>(at - line_start), depth, starts_line});
      depth += static_cast<int>(rest[0] == '{') - static_cast<int>(rest[0] == '}');
      starts_line = false;
      at += length;
    }
  }
  return tokens;
}

std::vector<std::string_view> NamesDeclaredIn(std::string_view broken) {
  const std::vector<LooseToken> tokens = LooseTokens(broken);
  std::vector<std::string_view> names;
  bool in_enum = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Keyword* keyword = FindKeyword(tokens[i].text);
    if (keyword != nullptr) in_enum = keyword->word == "enum";
    // The first word may be a misspelt keyword, or the name itself if the keyword is missing.
    const bool lacks_keyword = i == 0 && keyword == nullptr;
    if (lacks_keyword) in_enum = tokens.size() > 2 && tokens[2].text == "{";
    const bool follows_keyword = i == 1 || (i > 1 && FindKeyword(tokens[i - 1].text) != nullptr);
    const bool is_value = in_enum && std::ranges::none_of(tokens[i].text, absl::ascii_islower);
    if (tokens[i].is_word() && (lacks_keyword || follows_keyword || is_value))
      names.push_back(tokens[i].text);
  }
  return names;
}

ItemBounds::ItemBounds(std::string_view text) : text_(text), tokens_(LooseTokens(text)) {
  for (size_t i = 0; i < tokens_.size(); ++i) {
    const Keyword* keyword = FindKeyword(tokens_[i].text);
    if (keyword == nullptr || !IsHeader(i)) continue;
    if (keyword->starts_item) item_headers_.push_back(i);
    if (keyword->starts_member) member_headers_.push_back(i);
  }
}

size_t ItemBounds::IndexAt(const char* at) const {
  const auto start = [](const LooseToken& token) { return token.text.data(); };
  return std::ranges::lower_bound(tokens_, at, {}, start) - tokens_.begin();
}

// Whether the keyword at `i` goes on in a way that no expression, pattern or graph does.
bool ItemBounds::IsHeader(size_t i) const {
  const Keyword& keyword = *FindKeyword(tokens_[i].text);
  if (i + 1 == tokens_.size() || tokens_[i + 1].starts_line) return false;
  if (keyword.word == "test" || keyword.word == "import") return TextAt(i + 1).starts_with('"');
  if (keyword.word == "extern") return TextAt(i + 1) == "fn";
  // These are the reserved words that an opening mark can follow.
  constexpr std::string_view kOperators[] = {"and", "or",   "in", "is",    "not", "then",
                                             "if",  "else", "as", "where", "also"};
  if (!IsNameAt(i + 1) || std::ranges::count(kOperators, TextAt(i + 1)) > 0) return false;
  if (keyword.word == "fn" && i > 0 && TextAt(i - 1) == "extern") return false;
  if (!keyword.after_name.empty()) return IsOneOf(TextAt(i + 2), keyword.after_name);
  if (keyword.word == "backend") return TextAt(i + 2) == "{" || TextAt(i + 2) == "extends";
  if (keyword.word == "target") return tokens_[i].depth <= 0 && tokens_[i].starts_line;
  return tokens_[i].starts_line &&
         (i + 2 == tokens_.size() || tokens_[i + 2].starts_line || TextAt(i + 2) == "=");
}

// A test may hold a `target`, and a dialect `ops`.
bool ItemBounds::EndsItem(size_t header, size_t first) const {
  const LooseToken& token = tokens_[header];
  const Keyword* own = FindKeyword(tokens_[first].text);
  if (token.text == "target") return own != nullptr && own->word != "test";
  // It is probably `extern fn` with a slip.
  if (token.text == "fn" && header == first + 1 && !token.starts_line && own == nullptr)
    return !tokens_[first].is_word();
  const bool may_be_dialect =
      own == nullptr || !own->starts_item || own->word == "dialect" || own->word == "extend";
  return token.text != "ops" || !may_be_dialect ||
         (token.column == 0 && token.depth <= tokens_[first].depth);
}

// An operator's block may hold `types`. The dialect's members are at `depth`.
bool ItemBounds::EndsMember(size_t header, int depth) const {
  return tokens_[header].text != "types" || tokens_[header].depth <= depth;
}

const char* ItemBounds::Limit(Part part, const char* begin, const char* end) const {
  const size_t first = IndexAt(begin);
  if (first == tokens_.size()) return end;
  const bool is_head = part == Part::kDialectHead;
  const std::vector<size_t>& headers = part == Part::kItem ? item_headers_ : member_headers_;
  for (auto at = std::ranges::lower_bound(headers, is_head ? first : first + 1);
       at != headers.end() && tokens_[*at].text.data() < end; ++at) {
    if (part == Part::kItem ? EndsItem(*at, first)
                            : is_head || EndsMember(*at, tokens_[first].depth))
      return tokens_[*at].text.data();
  }
  return end;
}

// Whether the line that starts at `i` looks like a part whose own start has an error.
bool ItemBounds::MayStartPart(Part part, size_t i) const {
  if (const Keyword* keyword = FindKeyword(tokens_[i].text)) {
    const bool fits = part == Part::kItem ? keyword->starts_item : keyword->starts_member;
    return fits && !IsOneOf(TextAt(i + 1), "=,:)]") && keyword->word != "target";
  }
  // Its keyword is misspelt. A clause cannot be told from that, unless a block has just ended.
  return TextAt(i - 1) == "}" && IsNameAt(i) &&
         (TextAt(i + 1).starts_with('"') || (IsNameAt(i + 1) && IsOneOf(TextAt(i + 2), "{(=")));
}

const char* ItemBounds::Resume(Part part, const char* begin, const char* error,
                               const char* limit) const {
  const size_t first = IndexAt(begin);
  const size_t last = IndexAt(limit);
  if (first >= last) return limit;
  const bool is_head = part == Part::kDialectHead;
  const int depth = tokens_[first].depth + static_cast<int>(is_head);
  for (size_t i = std::max(is_head ? first : first + 1, IndexAt(error)); i < last; ++i) {
    const LooseToken& token = tokens_[i];
    if (part != Part::kItem && token.text == "}" && token.depth <= depth) {
      // If the dialect goes on after it, it belongs to a block that lacks its `{`.
      const Keyword* next = FindKeyword(TextAt(i + 1));
      const bool goes_on =
          TextAt(i + 1) == "}" || (next != nullptr && next->starts_member &&
                                   (!next->starts_item || tokens_[i + 1].column > 0));
      if (!goes_on) return token.text.data();
    }
    const bool in_block = token.depth > depth && (token.text == "types" || token.text == "ops");
    if (token.starts_line && token.column <= tokens_[first].column && !in_block &&
        MayStartPart(part, i))
      return token.text.data();
  }
  return limit;
}

bool ItemBounds::HangsFrom(const char* begin, const char* at) const {
  const size_t i = IndexAt(at);
  return i < tokens_.size() &&
         (!tokens_[i].starts_line || tokens_[i].column > tokens_[IndexAt(begin)].column);
}

const char* ItemBounds::EndOfTokenBefore(const char* at) const {
  const size_t next = IndexAt(at);
  if (next == 0) return text_.data();
  return std::min(at, tokens_[next - 1].text.data() + tokens_[next - 1].text.size());
}

}  // namespace graft
