// Asking for large blocks of memory in huge pages.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace graft {

inline constexpr size_t kHugePage = 2 << 20;

// Returns how far on the next huge page starts.
inline size_t BytesToHugePage(const char* at) {
  return -reinterpret_cast<uintptr_t>(at) % kHugePage;
}

// Faulting a large block in page by page takes longer than filling it. This is only a hint.
inline void PreferHugePages([[maybe_unused]] char* block, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  const size_t lead = BytesToHugePage(block);
  if (bytes >= lead + kHugePage)
    madvise(block + lead, (bytes - lead) / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace graft
