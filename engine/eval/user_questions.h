// Answers `len`, `all`, `any` and `[i]` over the users of a value that has many.
//
// A rule may ask `all([user is MatMul(..) for user in users(v)])` at each of v's users, and replace
// that user. So the answer for each is kept, and only those that may have changed are asked again.
#pragma once

#include <optional>

#include "engine/eval/interpreter.h"
#include "engine/program/registry.h"

namespace graft {

// Returns what `call`, a reduction of one list, evaluates to. Returns nothing unless the list is
// `users(v)` or a comprehension over it, v has many users, and their answers can be kept.
// `context` has no arguments, and `frame` is the interpreter's.
std::optional<Datum> AskUsers(const HookExpr& call, const Call& context, Interpreter& interpreter,
                              Frame& frame);

// Returns what `pick` evaluates to, if it is `users(v)[i]`, v has many users, and i is a literal
// near either end of them.
std::optional<Datum> PickUser(const IndexExpr& pick, const Call& context, Frame& frame);

// Hears that `subject is pattern` is evaluated, which an answer that is being kept then depends on.
void NoteTest(Facts& facts, const Pattern& pattern, const Datum& subject);

}  // namespace graft
