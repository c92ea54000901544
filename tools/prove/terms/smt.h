// Writes truths in SMT-LIB, with what is known of their atoms.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tools/prove/terms/terms.h"

namespace graft::prove {

// Each way forgets something, so that whatever has no solution in it has none at all.
struct Encoding {
  bool multiplies;     // Otherwise a product of unknowns is just a function of them.
  bool has_functions;  // Otherwise each use of a function is an unknown of its own.
};

struct Script {
  // Declares and asserts. Names are given in order of appearance, so that two questions which
  // differ only in their unknowns are the same text.
  std::string text;
  std::vector<std::pair<Term, std::string>> unknowns;
  bool has_products = false;
  bool has_functions = false;
  bool has_integers = false;
};

Script ToSmt(const Terms& terms, std::span<const Term> truths, Encoding encoding);

}  // namespace graft::prove
