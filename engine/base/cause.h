// The causes of errors that a caller tells apart, so that none has to read a message.
#pragma once

#include <cstdint>
#include <string>

#include <absl/strings/cord.h>

#include "engine/base/status.h"

namespace graft {

enum class Cause : uint8_t {
  kOverflow,          // A number does not fit its type, or its computation is undefined.
  kUnmetRequirement,  // A node does not provably meet its operator's `requires` clauses.
  kMeaning,           // A node that an operator's `means` clause builds is invalid.
};

inline std::string PayloadName(Cause cause) { return Cat("graft/cause/", static_cast<int>(cause)); }

// Returns the error `status`, marked with its cause. InContext keeps the mark.
inline absl::Status WithCause(Cause cause, absl::Status status) {
  status.SetPayload(PayloadName(cause), absl::Cord("1"));
  return status;
}

inline bool HasCause(const absl::Status& status, Cause cause) {
  return status.GetPayload(PayloadName(cause)).has_value();
}

}  // namespace graft
