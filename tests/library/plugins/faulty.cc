// A plugin with the fault that a macro names.
#ifndef NO_PLUGIN

#include <stdexcept>

#include "graft/plugin.h"

#ifdef OTHER_VERSION
#undef GRAFT_VERSION_MAJOR
#define GRAFT_VERSION_MAJOR 99
#endif

extern "C" bool FromAnotherVersion();

GRAFT_PLUGIN(hooks) {
#if defined(OTHER_VERSION) || defined(MISSING_SYMBOL)
  if (FromAnotherVersion()) return;
#elif defined(THROWS)
  throw std::runtime_error("no licence");
#endif
  hooks.AddFunction("fits", [](graft::Value) -> bool { throw std::runtime_error("no chip"); });
}

#endif
