// A parsed file as a list of tokens, each with its comments and what the syntax says of its place.
#pragma once

#include <string_view>
#include <vector>

#include "dsl/syntax/syntax.h"

namespace graft {

// A token or a comment, and where the author put it.
struct Written {
  std::string_view text;
  int breaks = 0;  // The line ends before it.
  int column = 0;  // From 0.
  int gap = 0;     // The columns between it and what precedes it on its line.
};

struct Token : Written {
  static constexpr int kNone = -1;

  std::vector<Written> comments;  // The comments before the token.
  bool joins_previous = false;    // No space belongs before it.
  bool joins_next = false;
  bool starts_statement = false;  // An item, a clause or a line of a graph.
  bool opens_signature = false;   // A `(` whose lines must stand out from the block that follows.
  int block_of = kNone;  // For a `{` of statements: the first token of what they belong to.
  // If it starts a line: the first token of each construct that it continues.
  std::vector<int> anchors;
};

// Returns the tokens. The last is empty, and holds the comments at the end. The tree must have no
// errors.
std::vector<Token> TokensOf(const SyntaxTree& tree);

}  // namespace graft
