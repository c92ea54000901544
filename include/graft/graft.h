// All of graft's interface. The following holds for every header.
//
// Errors are absl::Status values, whose message is fit to show to a user. Nothing throws but
// std::bad_alloc.
//
//   kInvalidArgument  A file, rule, graph, option or call is at fault.
//   kUnimplemented    The input may be fine, but graft cannot handle it.
//   kAborted          Rules undo each other, or grow the graph without end.
//   kCancelled        The run was cancelled.
//   kInternal         A hook or a listener failed.
//
// Unless a class says otherwise, it owns what it holds, and threads may call its const methods at
// once. Later versions add fields at the end of structs and values to enums: name the fields that
// you set, and give each `switch` a default.
#pragma once

#include "graft/apply.h"
#include "graft/builder.h"
#include "graft/conditions.h"
#include "graft/datum.h"
#include "graft/diff.h"
#include "graft/dynamic_function.h"
#include "graft/editor.h"
#include "graft/extract.h"
#include "graft/graph.h"
#include "graft/hooks.h"
#include "graft/model.h"
#include "graft/pass.h"
#include "graft/picture.h"
#include "graft/plugin.h"
#include "graft/prove.h"
#include "graft/query.h"
#include "graft/result_check.h"
#include "graft/rule_files.h"
#include "graft/rules.h"
#include "graft/tensor.h"
#include "graft/text.h"
#include "graft/verify.h"
#include "graft/version.h"
