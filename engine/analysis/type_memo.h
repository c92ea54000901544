// The types that hooks have given, by all that they could see. A network repeats a few blocks many
// times, so most of its nodes are like an earlier one.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/ir/graph.h"

namespace graft {

// A node as a type hook sees it, but for the elements of some constants.
class TypeQuestion {
 public:
  TypeQuestion(const OpDef& op, int version, bool is_in_main_region);

  // `type` is none for an absent operand, and `constant` null for one that is not constant.
  void AddOperand(TypeId type, const Tensor* constant);
  // Returns false for a parameter that a question cannot hold, such as a subgraph.
  bool AddParam(const Datum& param);

  // Returns whether the elements of a constant are left out.
  bool lacks_elements() const { return lacks_elements_; }
  std::string_view key() const {
    return {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(uint64_t)};
  }

 private:
  void AddBytes(std::string_view bytes);

  absl::InlinedVector<uint64_t, 48> words_;
  bool lacks_elements_ = false;
};

class TypeMemo {
 public:
  // Returns the answer, or none.
  TypeId Find(const TypeQuestion& question) const;
  void Keep(const TypeQuestion& question, TypeId answer);
  void Clear() { answers_.clear(); }

 private:
  absl::flat_hash_map<std::string, TypeId> answers_;
};

}  // namespace graft
