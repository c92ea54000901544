// What sets a host's hooks apart from the built-in ones.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "engine/base/text.h"

namespace graft {

// Returns the name under which the registry holds what `extern fn name` declares. It is no
// built-in's name, so a new built-in breaks no host.
inline std::string ExternKey(std::string_view name) { return Cat("extern ", name); }

// This is thrown for a hook that fails. An error that it returned would only make a fact unknown,
// and the run would go on as if the rule did not apply. Whoever holds a transaction open across a
// call of a hook closes it on the way out. Facts that it has passed through are of no further use.
class HookFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace graft
