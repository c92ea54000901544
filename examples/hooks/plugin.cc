#include "graft/plugin.h"

#include "acme_hooks.h"

GRAFT_PLUGIN(hooks) { AddAcmeHooks(hooks); }
