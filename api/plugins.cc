// Loading the shared objects that graft/plugin.h describes.
#include <dlfcn.h>

#include "api/bridge.h"

namespace graft_v1 {
namespace {

absl::Status CheckVersion(void* library) {
  const auto* parts = static_cast<const int*>(dlsym(library, "graft_plugin_version"));
  if (parts == nullptr) return Invalid("this is no plugin: it does not use GRAFT_PLUGIN");
  const std::string version = graft::Join(std::span(parts, 3), ".");
  if (version == Version()) return absl::OkStatus();
  return Invalid("this plugin was built for graft ", version, ", but the program is ", Version(),
                 "; build it again with this version's headers");
}

absl::Status Load(const std::string& path, Hooks& hooks) {
  // Without a slash, dlopen would search the system's folders.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    std::string_view why = dlerror();
    if (why.starts_with(file + ": ")) why.remove_prefix(file.size() + 2);
    absl::Status error = Invalid("cannot load the plugin: ", why);
    // One for another version may call functions that this one lacks. Its version says more.
    if (void* lazy = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL)) GRAFT_TRY(CheckVersion(lazy));
    return error;
  }
  GRAFT_TRY(CheckVersion(library));
  auto* add = reinterpret_cast<void (*)(Hooks&)>(dlsym(library, "graft_plugin_register"));
  if (add == nullptr) return Invalid("the plugin has no entry point");
  try {
    add(hooks);
  } catch (const std::exception& error) {
    return Invalid("the plugin threw: ", error.what());
  } catch (...) {
    return Invalid("the plugin threw an exception");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Hooks::AddPlugin(const std::string& path) {
  Hooks extended = *this;
  GRAFT_TRY(graft::InContext(path, Load(path, extended)));
  *this = std::move(extended);
  return absl::OkStatus();
}

}  // namespace graft_v1
