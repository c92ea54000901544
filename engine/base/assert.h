// Assertions: what must hold whatever the input is, so that a failure is a fault of graft's own.
//
// They are checked in every build, since stopping is better than writing a wrong model. They do
// not belong where a check would cost as much as the work, as in a graph's accessors.
#pragma once

namespace graft {

// Prints the condition and its place, and aborts.
[[noreturn, gnu::cold]] void AssertionFailed(const char* condition, const char* file, int line);

}  // namespace graft

#define GRAFT_ASSERT(condition)                      \
  (__builtin_expect(static_cast<bool>(condition), 1) \
       ? void()                                      \
       : ::graft::AssertionFailed(#condition, __FILE_NAME__, __LINE__))
