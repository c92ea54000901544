#pragma once

#include "graft/hooks.h"

// Adds what acme.graft needs.
void AddAcmeHooks(graft::Hooks& hooks);
