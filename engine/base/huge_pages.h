// Asking for large blocks of memory in huge pages.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace graft {

// Faulting a large block in page by page takes longer than filling it. This is only a hint.
inline void PreferHugePages([[maybe_unused]] char* block, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kHugePage = 2 << 20;
  const size_t lead = -reinterpret_cast<uintptr_t>(block) % kHugePage;
  if (bytes >= lead + kHugePage)
    madvise(block + lead, (bytes - lead) / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

}  // namespace graft
