// The variables of one rule, function or declaration.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "engine/base/source.h"
#include "engine/ir/dialect.h"
#include "engine/program/static_type.h"

namespace graft {

struct Variable {
  std::string_view name;
  Span span;  // Covers its first mention.
  int slot = -1;
  StaticType type;
  int list_depth = 0;             // The number of repetitions that make it a list.
  bool names_node = false;        // It stands before an `@`.
  bool under_shared = false;      // That node is at or under a `shared`.
  std::vector<const OpDef*> ops;  // The operators that the node may have.
};

class Scope {
 public:
  Variable* Find(std::string_view name) {
    const auto found = std::ranges::find(variables_, name, &Variable::name);
    return found == variables_.end() ? nullptr : &*found;
  }
  // Returns the added variable, which is valid until the next Add.
  Variable& Add(Variable variable) { return variables_.emplace_back(std::move(variable)); }
  int NewSlot() { return frame_size_++; }
  int frame_size() const { return frame_size_; }

  const std::vector<Variable>& variables() const { return variables_; }

  // Names go out of scope in the reverse of the order in which they came.
  size_t size() const { return variables_.size(); }
  void Truncate(size_t size) { variables_.resize(size); }

  std::vector<std::string_view> Names() const {
    std::vector<std::string_view> names;
    for (const Variable& variable : variables_) names.push_back(variable.name);
    return names;
  }

 private:
  std::vector<Variable> variables_;
  int frame_size_ = 0;
};

}  // namespace graft
