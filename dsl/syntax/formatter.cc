// A statement has one right column. A line that continues one has a few: hanging, or under the
// start of something that it continues. It gets the one nearest to where its author put it, which
// is why a second formatting changes nothing.
#include "dsl/syntax/formatter.h"

#include <cstdlib>
#include <optional>

#include "dsl/syntax/tokens.h"

namespace graft {
namespace {

constexpr int kStep = 2;
constexpr int kCommentGap = 2;

bool Opens(const Token& token) {
  return token.text == "(" || token.text == "[" || token.text == "{";
}
bool Closes(const Token& token) {
  return token.text == ")" || token.text == "]" || token.text == "}";
}

class Layout {
 public:
  explicit Layout(const std::vector<Token>& tokens) : tokens_(tokens), placed_(tokens.size()) {
    for (int i = 0; i < tokens.size(); ++i) Place(i);
    if (!out.empty()) out += '\n';
  }

  std::string out;

 private:
  struct Placed {
    int column;
    int leader;  // The first token of its line.
  };
  struct Bracket {
    int opener = Token::kNone;
    int item = 0;                    // The first token of its latest item or statement.
    std::optional<int> item_column;  // That of all its items that start a line.
  };
  // So many columns to the right of a token.
  struct Choice {
    int token;
    int offset = 0;
  };

  int LineIndent(int token) const { return placed_[placed_[token].leader].column; }
  bool IsBlock(const Bracket& bracket) const {
    return bracket.opener == Token::kNone || tokens_[bracket.opener].block_of != Token::kNone;
  }

  void Place(int i) {
    const Token& token = tokens_[i];
    Bracket& bracket = brackets_.back();
    const std::string_view previous = i == 0 ? "" : tokens_[i - 1].text;
    if (IsBlock(bracket) ? token.starts_statement
                         : bracket.opener == i - 1 || previous == "," || previous == ";")
      bracket.item = i;

    const bool starts_line = i == 0 || token.breaks > 0 || token.text.empty();
    const int indent = starts_line ? Indent(i) : 0;
    after_opener_ = i > 0 && bracket.opener == i - 1;
    WriteComments(token, Closes(token) ? bracket.item_column.value_or(indent + kStep) : indent);
    if (token.text.empty()) return;
    if (starts_line) {
      StartLine(Closes(token) ? 1 : token.breaks, indent);
    } else if (!token.joins_previous && !tokens_[i - 1].joins_next) {
      // Statements that share a line may be set apart.
      Pad(token.starts_statement && !after_opener_ && token.gap > 1 ? 2 : 1);
    }
    placed_[i] = {column_, starts_line ? i : placed_[i - 1].leader};
    Write(token.text);

    if (Closes(token)) brackets_.pop_back();
    if (Opens(token)) brackets_.push_back({i, i});
  }

  int Indent(int i) {
    const Token& token = tokens_[i];
    Bracket& bracket = brackets_.back();
    if (token.text.empty()) return 0;
    if (token.block_of != Token::kNone) return LineIndent(token.block_of);
    if (IsBlock(bracket)) {
      if (bracket.item != i && !Closes(token)) return Nearest(i, WithinItem(i));
      if (bracket.opener == Token::kNone) return 0;
      return LineIndent(tokens_[bracket.opener].block_of) + (Closes(token) ? 0 : kStep);
    }
    if (Closes(token)) return LineIndent(bracket.opener);
    if (bracket.item != i) return Nearest(i, WithinItem(i));
    if (!bracket.item_column) {
      std::vector<Choice> choices = {Hanging(bracket.opener)};
      // A further step tells its items from those of a bracket that opened on the same line.
      const Bracket& outer = brackets_[brackets_.size() - 2];
      if (!IsBlock(outer) && outer.opener >= placed_[bracket.opener].leader)
        choices.push_back({choices[0].token, choices[0].offset + kStep});
      if (bracket.opener + 1 < i) choices.push_back({bracket.opener + 1});
      bracket.item_column = Nearest(i, choices);
    }
    return *bracket.item_column;
  }

  Choice Hanging(int token) const {
    return {placed_[token].leader, tokens_[token].opens_signature ? 2 * kStep : kStep};
  }

  std::vector<Choice> WithinItem(int i) const {
    const Bracket& bracket = brackets_.back();
    const int leader = placed_[bracket.item].leader;
    const bool in_block = IsBlock(bracket);
    std::vector<Choice> choices = {in_block || leader > bracket.opener ? Choice{leader, kStep}
                                                                       : Hanging(bracket.opener)};
    // Only a further alternative of a rule's pattern may stand under the start of its statement.
    const bool is_alternative = tokens_[i].text == "|" && bracket.item == bracket.opener + 1 &&
                                in_block && bracket.opener != Token::kNone &&
                                tokens_[tokens_[bracket.opener].block_of].text == "rule";
    for (const int anchor : tokens_[i].anchors) {
      if (anchor < bracket.item || (anchor == bracket.item && in_block && !is_alternative))
        continue;
      choices.push_back({anchor});
      if (placed_[anchor].leader == anchor) choices.push_back({anchor, kStep});
    }
    if (!in_block) choices.push_back({bracket.opener + 1});
    return choices;
  }

  // Of equally near ones, the first.
  int Nearest(int i, const std::vector<Choice>& choices) const {
    const Choice best = std::ranges::min(choices, {}, [&](const Choice& choice) {
      return std::abs(tokens_[choice.token].column + choice.offset - tokens_[i].column);
    });
    return placed_[best.token].column + best.offset;
  }

  // The lines right under a comment that follows code stay under it.
  void WriteComments(const Token& token, int indent) {
    std::optional<std::pair<int, int>> trailing;  // Its column as written, and now.
    for (const Written& comment : token.comments) {
      if (comment.breaks == 0 && !out.empty()) {
        Pad(std::max(comment.gap, kCommentGap));
        trailing = {comment.column, column_};
      } else {
        if (trailing && (comment.breaks > 1 || comment.column != trailing->first)) trailing.reset();
        StartLine(comment.breaks, trailing ? trailing->second : indent);
      }
      Write(comment.text);
    }
  }

  void StartLine(int breaks, int indent) {
    if (!out.empty()) out += breaks > 1 && !after_opener_ ? "\n\n" : "\n";
    after_opener_ = false;
    column_ = 0;
    Pad(indent);
  }

  void Pad(int spaces) {
    out.append(spaces, ' ');
    column_ += spaces;
  }

  void Write(std::string_view text) {
    out += text;
    column_ += CountCharacters(text);
  }

  const std::vector<Token>& tokens_;
  std::vector<Placed> placed_;
  std::vector<Bracket> brackets_ = {Bracket()};  // The file is the outermost.
  int column_ = 0;
  bool after_opener_ = false;
};

bool SameShape(const Syntax& a, const Syntax& b) {
  return a.tag == b.tag && std::ranges::equal(a.children, b.children, SameShape);
}

bool SameText(const Token& a, const Token& b) {
  return a.text == b.text &&
         std::ranges::equal(a.comments, b.comments, {}, &Written::text, &Written::text);
}

}  // namespace

absl::StatusOr<std::string> FormatSource(SourceFile file, Diagnostics& diagnostics) {
  const auto parse = file.path.ends_with(".graph") ? ParseGraph : ParseRules;
  file.text = WithoutBom(file.text);
  const SyntaxTree tree = parse(file, diagnostics);
  GRAFT_TRY(diagnostics.ToStatus());
  const std::vector<Token> tokens = TokensOf(tree);
  std::string text = Layout(tokens).out;

  // Taking a space away can join two tokens, as in `1 .min`.
  const SourceFile formatted = {file.path, text};
  Diagnostics errors;
  const SyntaxTree again = parse(formatted, errors);
  if (!errors.empty() || !SameShape(tree.root, again.root) ||
      !std::ranges::equal(tokens, TokensOf(again), SameText))
    return Invalid(file.path, ": formatting would change what the file says");
  return text;
}

}  // namespace graft
