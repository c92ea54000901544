// Compiles `dialect` blocks into the dialect tables.
#pragma once

#include <vector>

#include "dsl/sema/library.h"

namespace graft {

// Works in two steps, since a declaration's expressions may use any operator and any function.
class DialectChecker {
 public:
  explicit DialectChecker(Library& library) : library_(library) {}

  // Enters the dialects of every unit, with all but their expressions.
  void Declare();
  void CheckExpressions();

 private:
  struct Block {
    const Syntax* syntax;
    const Unit* unit;
    Dialect* dialect;
  };
  struct Declared {
    const Syntax* syntax;
    Context context;
    OpDef* op;
  };

  void DeclareBlock(const Syntax& syntax, const Unit& unit);
  void CheckOption(const Syntax& option, Dialect& dialect);
  void DeclareEnum(const Syntax& syntax, Dialect& dialect);
  void CheckExpressions(const Declared& declared);

  Library& library_;
  std::vector<Block> blocks_;
  std::vector<Declared> ops_;
};

}  // namespace graft
