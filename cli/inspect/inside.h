// What lies behind the public rule sets and models, for the commands that look inside them.
#pragma once

#include <memory>

#include "api/bridge.h"

namespace graft::cli {

inline LoadedModel& Inside(const api::Model& model) { return api::Bridge::Private(model).model; }

inline const std::shared_ptr<const Program>& Inside(const api::RuleSet& rules) {
  return api::Bridge::Private(rules).program;
}

}  // namespace graft::cli
