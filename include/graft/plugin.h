// Hooks for the `graft` program, which loads them with `--plugin LIB.so`.
#pragma once

#include "graft/hooks.h"
#include "graft/version.h"

// Defines a plugin's entry point, in one of its files and outside any namespace:
//
//   GRAFT_PLUGIN(hooks) { hooks.AddFunction("is_odd", [](int64_t n) { return n % 2 != 0; }); }
//
// Build the files as a module that links the CMake target graft::plugin: it takes the library from
// the program. The program calls the entry point once, never unloads the plugin, and refuses one
// that was built with the headers of another version. NOLINTBEGIN(bugprone-macro-parentheses):
// `hooks` is a declaration.
#define GRAFT_PLUGIN(hooks)                                                               \
  extern "C" __attribute__((visibility("default"))) const int graft_plugin_version[3] = { \
      GRAFT_VERSION_MAJOR, GRAFT_VERSION_MINOR, GRAFT_VERSION_PATCH};                     \
  extern "C" __attribute__((visibility("default"))) void graft_plugin_register(           \
      ::graft_v1::Hooks& hooks)
// NOLINTEND(bugprone-macro-parentheses)
