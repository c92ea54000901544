// The language server for rule files (docs/editors.md).
//
//   base/      Positions, the open documents, framing, and jobs in child processes.
//   language/  What follows from syntax alone: names, completions and signatures.
//   analysis/  What needs a loaded program: errors, lints, the model, tests and verdicts.
//   protocol/  All of that as JSON, and the state behind diagnostics and lenses.
#pragma once

#include <memory>

#include "engine/program/registry.h"

namespace graft::lsp {

// Speaks LSP 3.17 on the two descriptors until the editor says `exit` or goes away. Returns whether
// it had asked for a `shutdown`. The process must have no other thread, and must ignore SIGPIPE.
bool Serve(int input, int output, std::shared_ptr<const Registry> registry);

}  // namespace graft::lsp
