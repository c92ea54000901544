// A plugin whose hooks never return. One also prints what would spoil a message.
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "graft/plugin.h"

GRAFT_PLUGIN(hooks) {
  hooks.AddFunction("hangs", [](graft::Value) {
    std::puts("Content-Length: 1000000\r\n\r");
    std::fflush(stdout);
    return pause() == 0;
  });
  hooks.AddFunction("dies", [](graft::Value) { return std::raise(SIGKILL) == 0; });
}
