// Using wide vector instructions in a program that must also run where there are none.
#pragma once

#include <cstdint>

namespace graft {

// A loop of this fixed length over local arrays becomes vector instructions on any processor.
inline constexpr int64_t kLanes = 16;

#ifdef __x86_64__
template <typename F>
[[gnu::target("avx2"), gnu::flatten]] auto WithAvx2(F work) {
  return work();
}
#endif

// Calls `work`, compiled for the widest vectors that this processor has. Multiplications and
// additions are never fused, so all processors give the same bits.
template <typename F>
auto Vectorized(F work) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return WithAvx2(work);
#endif
  return work();
}

}  // namespace graft
