#include "tools/lsp/language/surroundings.h"

#include <absl/strings/ascii.h>

#include "dsl/sema/library.h"

namespace graft::lsp {
namespace {

using Place = Surroundings::Place;
using Names = Surroundings::Names;
using enum Surroundings::Place;

constexpr size_t kNowhere = std::string_view::npos;

constexpr std::string_view kItemWords =
    "rule pattern fn extern ops group pipeline pass test dialect extend backend import target";
constexpr std::string_view kMemberWords =
    "op ops enum types since until commutative associative broadcasts moves_data identity effects "
    "random stays_unfolded quantizes";
constexpr std::string_view kClauseWords =
    "types requires converts outputs dtype shape range means quantized demands";
constexpr std::string_view kReserved =
    "also and const else false for from if in inf is let none not or shared then true where";

bool InWord(char c) { return absl::ascii_isalnum(c) || c == '_'; }
bool IsName(std::string_view token) {
  return !token.empty() && InWord(token[0]) && !absl::ascii_isdigit(token[0]);
}

// Returns whether the token is one of the words, which have spaces between them.
bool Among(std::string_view token, std::string_view words) {
  return !token.empty() && Cat(' ', words, ' ').find(Cat(' ', token, ' ')) != kNowhere;
}

// Returns the length of the token or comment that the text starts with. A qualified name is one
// token, and a string that is not closed ends with its line.
size_t TokenLength(std::string_view text) {
  const size_t line = std::min(text.size(), text.find('\n'));
  if (text.starts_with("//")) return line;
  if (text[0] == '"' || text[0] == '`') {
    size_t end = 1;
    while (end < line && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, line);
  }
  if (InWord(text[0])) {
    size_t end = 1;
    while (end < line &&
           (InWord(text[end]) || (text[end] == '.' && end + 1 < line && InWord(text[end + 1]))))
      ++end;
    return end;
  }
  for (const std::string_view mark : {"...", "..", "=>", "->", "==", "!=", "<=", ">="}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 1;
}

Names TokensIn(std::string_view text) {
  Names tokens;
  for (size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != kNowhere;) {
    tokens.push_back(text.substr(at, TokenLength(text.substr(at))));
    at += tokens.back().size();
  }
  return tokens;
}

// Follows an item from its first token on.
class Scanner {
 public:
  Scanner(Names tokens, Surroundings& around) : tokens_(std::move(tokens)), around_(around) {}

  void ReadUpTo(size_t end) {
    for (at_ = 0; at_ < end; ++at_) Read(tokens_[at_]);
    const Frame& frame = frames_.back();
    around_.place = binds_ ? kKeywords : frame.place;
    around_.keywords = binds_ ? "" : Keywords(frame);
    if (Before(1) == "for" && !binds_) {
      around_.place = kKeywords;
      around_.keywords = "cost precision runtime";
    }
    for (size_t i = frames_.size(); i-- > 0;) {
      if (around_.call || frames_[i].opener == '{') break;
      if (frames_[i].call.callees.empty()) continue;
      around_.call = frames_[i].call;
      around_.call->at_start = i + 1 == frames_.size() && Among(Before(1), "( ,");
    }
    BindAhead();
  }

 private:
  // The item itself, or a bracket that is open.
  struct Frame {
    char opener = 0;
    Place place = kKeywords;
    std::string_view keywords;  // For a place that has none of its own.
    Surroundings::Call call;
    size_t locals = 0;      // How many there were at the bracket.
    bool declares = false;  // Each of its entries starts with a new name.
    bool in_is = false;     // The pattern is part of an expression.
  };

  std::string_view Before(size_t steps) const { return at_ >= steps ? tokens_[at_ - steps] : ""; }
  std::string_view After(size_t steps) const {
    return at_ + steps < tokens_.size() ? tokens_[at_ + steps] : "";
  }
  bool In(std::string_view items) const { return Among(item_, items); }

  void Read(std::string_view token) {
    if (item_.empty() && frames_.size() == 1 && Among(token, kItemWords)) return StartItem(token);
    if (Among(token, "( [ {")) return Open(token[0]);
    if (Among(token, ") ] }")) return Close();
    if (ReadKeyword(token)) return;
    if (IsName(token)) return ReadName(token);
    Frame& frame = frames_.back();
    if (token == "," || token == ";") {
      ++frame.call.position;
      frame.call.labels.push_back(std::exchange(frame.call.label, {}));
      if (frame.declares) frame.place = kKeywords;
      if (std::exchange(frame.in_is, false)) frame.place = kExpression;
    } else if (token == ":" || token == "->") {
      if (token == ":" && Among(Before(2), "( ,")) frame.call.label = Before(1);
      if (In("dialect extend") && (frame.declares || token == "->")) frame.place = kType;
      if (In("extern")) frame.keywords = "value node tensor bool int float string dtype list any";
    } else if (token == "=") {
      ReadEquals(frame);
    } else if (token == "=>") {
      binds_ = false;
      frame.place = In("rule") ? kExpression : kOperator;
    }
  }

  void StartItem(std::string_view keyword) {
    item_ = keyword;
    member_ = {};
    binds_ = false;
    around_.locals.clear();
    around_.dialects.clear();
    frames_[0] = {.place = In("target extend") ? kDialect : kKeywords,
                  .keywords = In("backend") ? "extends" : ""};
    if (In("dialect extend")) around_.dialects = {After(1)};
  }

  void ReadEquals(Frame& frame) {
    binds_ = false;
    if (In("test") || frame.place == kGraph) return;
    const std::string_view owner = In("dialect extend") ? member_ : item_;
    frame.place = owner == "pattern" ? kPattern
                  : owner == "ops"   ? kOperator
                  : owner == "types" ? kType
                                     : kExpression;
    if (Before(2) == "let" && After(2) == "(" && !around_.locals.empty())
      around_.locals.back().callees = {After(1)};
  }

  bool ReadKeyword(std::string_view token) {
    Frame& frame = frames_.back();
    const bool in_block = frame.opener == '{';
    const auto go = [&](Place place) {
      frame.place = place;
      frame.in_is = false;
      return true;
    };
    if (After(1) == ":" && Among(Before(1), "( , ;")) return false;
    if (In("dialect extend") && in_block) {
      const bool in_op = frames_.size() == 3 && member_ != "enum";
      if (frames_.size() == 2 && Among(token, "op ops enum types")) {
        member_ = token;
        around_.locals.clear();
        return go(kKeywords);
      }
      if (in_op && Among(token, kClauseWords)) {
        member_ = token == "types" ? token : "op";
        return go(token == "types" ? kKeywords : kExpression);
      }
    }
    if (frame.declares && token == "as") return go(kType);
    if (In("test target") && Among(token, "graph expect")) return go(kGraph);
    if (In("test") && frames_.size() == 2 && frame.place != kGraph && Among(token, "target apply"))
      return go(token == "target" ? kDialect : kRunnable);
    if (In("pipeline") && Among(token, "phase keep if fewer"))
      return go(token == "phase" ? kRunnable : token == "fewer" ? kOperator : kKeywords);
    if (In("backend") && frames_.size() <= 2) {
      if (token == "extends") return go(kBackend);
      if (token == "cost") return go(kExpression);
      if (Among(token, "allow tensors lower run opset")) {
        around_.locals.clear();
        binds_ = token == "tensors";
        return go(token == "allow" ? kPattern : Among(token, "lower run") ? kRunnable : kKeywords);
      }
    }
    if (frame.place == kGraph || !Among(token, kReserved)) return false;
    binds_ = token == "let" || (frame.opener == '[' && Among(token, "for from"));
    if (Among(token, "also is")) {
      go(kPattern);
      frame.in_is = token == "is";
    } else if (!Among(token, "const shared none true false inf")) {
      go(kExpression);
    }
    return true;
  }

  void ReadName(std::string_view name) {
    const Frame& frame = frames_.back();
    if (In("test") && frame.place == kDialect) around_.dialects.push_back(name);
    const bool starts_entry = Among(Before(1), "( , ;");
    const bool binds =
        binds_ || (frame.declares && starts_entry) ||
        (frame.place == kPattern && !IsOperatorName(name) && !Among(After(1), "( :")) ||
        (frame.place == kGraph && frame.opener == '{' && Among(After(1), "= , :"));
    if (!binds || name == "_" || around_.FindLocal(name) != nullptr) return;
    Surroundings::Local& local = around_.locals.emplace_back(Surroundings::Local{name});
    if (After(1) != "@") return;
    for (size_t i = 2; Among(After(i), "shared ( |") || IsName(After(i)); ++i) {
      if (!IsName(After(i)) || After(i) == "shared") continue;
      local.callees.push_back(After(i));
      if (After(i + 1) != "|") break;
    }
  }

  // Returns the names before the `(` at hand.
  Names Callees() const {
    size_t steps = Among(Before(1), "? * +") && frames_.back().place == kPattern ? 2 : 1;
    if (Before(steps) != ")") {
      const bool is_callee = IsName(Before(steps)) && !Among(Before(steps), kReserved);
      return is_callee ? Names{Before(steps)} : Names();
    }
    Names names;
    for (++steps; IsName(Before(steps)); steps += 2) {
      names.insert(names.begin(), Before(steps));
      if (Before(steps + 1) != "|") break;
    }
    return names;
  }

  void Open(char opener) {
    const Frame& outer = frames_.back();
    Frame frame = {.opener = opener, .place = outer.place, .locals = around_.locals.size()};
    const bool in_heading = frames_.size() == 1 && outer.place != kPattern &&
                            outer.place != kExpression && outer.place != kGraph;
    const bool in_dialect = In("dialect extend") && frames_.size() == 2;
    if (opener == '{' && (in_heading || in_dialect)) {
      frame.place = In("rule") ? kPattern : In("group") ? kRunnable : kKeywords;
      frame.keywords = BlockKeywords(in_dialect);
    } else if (opener == '(' && in_heading && In("rule dialect")) {
      frame.keywords = In("rule") ? "priority shared once quantized approximate as_written"
                                  : "domain newest oldest_target calls_by_name wide_indices";
    } else if (opener == '(' && (in_heading || in_dialect || Before(1) == "graph")) {
      frame.declares = true;
      frame.place = kKeywords;
      if (in_dialect)
        frame.keywords = "as since until explicit fused nonempty moved vector attribute default";
    } else if (opener == '(') {
      if (outer.place == kType) frame.place = kExpression;
      frame.call.callees = Callees();
    }
    frames_.push_back(std::move(frame));
  }

  std::string_view BlockKeywords(bool of_member) const {
    if (of_member) return member_ == "enum" ? "" : kClauseWords;
    return In("dialect extend") ? kMemberWords
           : In("backend")      ? "allow tensors lower run opset where let cost"
           : In("pipeline")     ? "phase keep if fewer"
           : In("test")         ? "target apply graph expect unchanged"
           : In("rule")         ? "where let also"
                                : "";
  }

  void Close() {
    if (frames_.size() == 1) return;
    const Frame& frame = frames_.back();
    if (frame.opener == '[' && frame.place == kExpression && !binds_)
      around_.locals.resize(std::min(around_.locals.size(), frame.locals));
    const bool ends_block = frame.opener == '{' && frame.place != kPattern;
    frames_.pop_back();
    if (!ends_block) return;
    if (frames_.size() == 1) StartItem("");
    if (In("dialect extend")) frames_.back().place = kKeywords;
  }

  // In `[f(a) for a in xs]` a name is used before it is bound.
  void BindAhead() {
    size_t open = frames_.size() - 1;
    size_t deeper = 0;
    for (bool binds = false; at_ < tokens_.size() && frames_[open].place == kExpression; ++at_) {
      const std::string_view token = tokens_[at_];
      if (Among(token, "( [ {")) {
        ++deeper;
      } else if (Among(token, ") ] }")) {
        if (deeper == 0 && open == 0) return;
        --(deeper > 0 ? deeper : open);
      } else if (Among(token, "for from in =")) {
        binds = deeper == 0 && frames_[open].opener == '[' && Among(token, "for from");
      } else if (binds && IsName(token) && token != "_") {
        around_.locals.push_back({token});
      }
    }
  }

  std::string_view Keywords(const Frame& frame) const {
    if (item_.empty()) return kItemWords;
    // After a whole operand, only an operator or the next clause can come.
    const std::string_view last = Before(1);
    const bool after_operand = Among(last, ") ] } none true false") || last.starts_with('"') ||
                               (!last.empty() && InWord(last[0]) && !Among(last, kReserved) &&
                                !Among(last, kClauseWords) && !Among(last, "allow cost"));
    if (frames_.size() == 1 && after_operand && !In("rule backend")) return kItemWords;
    if (frame.place == kGraph)
      return frames_.size() == 2 && In("test") ? "expect unchanged opset" : "return none graph";
    if (frame.place != kPattern && frame.place != kExpression) return frame.keywords;
    if (!after_operand)
      return frame.place == kPattern ? "const shared none" : "if not none true false inf";
    if (frame.place == kPattern && !frame.in_is) return frame.keywords;
    return !frame.keywords.empty() && !In("rule") ? frame.keywords
           : frame.opener == '{'                  ? "and or not in is then else for where let also"
                                                  : "and or not in is then else for from if";
  }

  Names tokens_;
  Surroundings& around_;
  size_t at_ = 0;
  std::vector<Frame> frames_ = {{}};
  std::string_view item_;    // Its keyword, or empty between items.
  std::string_view member_;  // The keyword of a dialect's member.
  bool binds_ = false;       // The names up to the next `=` or keyword are new.
};

}  // namespace

const Surroundings::Local* Surroundings::FindLocal(std::string_view name) const {
  const auto found = std::ranges::find(locals, name, &Local::name);
  return found == locals.end() ? nullptr : &*found;
}

Surroundings SurroundingsAt(const File& file, size_t offset) {
  const std::string_view text = file.text;
  const auto span = [&](size_t begin, size_t end) {
    return Span{&file.source, static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
  };
  size_t begin = offset;
  size_t end = offset;
  while (begin > 0 && InWord(text[begin - 1])) --begin;
  while (end < text.size() && InWord(text[end])) ++end;
  Surroundings around = {.word = span(begin, end)};

  // An item that does not parse may seem to end before it does.
  const Syntax* item = begin > 0 ? file.ItemFrom(begin - 1) : nullptr;
  const bool starts_line = begin == 0 || text[begin - 1] == '\n';
  const Syntax* own = file.ItemFrom(begin);
  const size_t start = own != item && starts_line ? begin : item != nullptr ? item->span.begin : 0;
  const bool has_next = own != nullptr && own != &file.items().back();
  const size_t limit = std::max<size_t>(end, has_next ? own[1].span.begin : text.size());

  Names tokens = TokensIn(text.substr(start, begin - start));
  const std::string_view last = tokens.empty() ? "" : tokens.back();
  const bool touches = !last.empty() && last.data() + last.size() == text.data() + begin;
  const bool is_quoted = touches && (last[0] == '"' || last[0] == '`');
  if (is_quoted && (last.size() == 1 || last.back() != last[0])) {
    if (tokens.size() < 2 || tokens[tokens.size() - 2] != "import") return around;
    const std::string_view path = text.substr(begin - last.size() + 1, last.size() - 1);
    around.place = kImportPath;
    around.qualifier = path.substr(0, path.rfind('/') + 1);
    around.word = span(begin - path.size() + around.qualifier.size(),
                       std::min(text.size(), text.find_first_of("/\"\r\n", offset)));
    return around;
  }
  if (touches && (last.starts_with("//") || last == "..")) return around;
  if (begin < end && absl::ascii_isdigit(text[begin])) return around;
  if (touches && last == ".") {
    tokens.pop_back();
    if (tokens.empty() || absl::ascii_isdigit(tokens.back()[0])) return around;
    around.qualifier = tokens.back();
    if (IsName(around.qualifier)) tokens.pop_back();
  }

  const auto is_comment = [](std::string_view token) { return token.starts_with("//"); };
  std::erase_if(tokens, is_comment);
  const size_t before = tokens.size();
  tokens.emplace_back("_");  // It stands for the word.
  std::ranges::remove_copy_if(TokensIn(text.substr(end, limit - end)), std::back_inserter(tokens),
                              is_comment);
  Scanner(std::move(tokens), around).ReadUpTo(before);
  return around;
}

Symbols OperatorsOf(const Sight& sight, const Surroundings& around, const Names& names) {
  Symbols callees;
  for (const std::string_view name : names) {
    const Surroundings::Local* node = around.FindLocal(name);
    for (const std::string_view callee : node != nullptr ? node->callees : Names{name})
      std::ranges::copy(sight.Callees(callee), std::back_inserter(callees));
  }
  return sight.Operators(callees);
}

}  // namespace graft::lsp
