// Loading the shared objects that graft/plugin.h describes.
#pragma once

#include <span>
#include <string>

#include <absl/status/status.h>

#include "graft/hooks.h"

namespace graft_v1 {

// Adds their hooks to all the rules that this process loads from now on. It is for the program,
// which exports the public interface to them, to call once, before it loads any rules.
absl::Status LoadPlugins(std::span<const std::string> paths);

// What that has added.
const Hooks& PluginHooks();

}  // namespace graft_v1
