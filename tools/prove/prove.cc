#include "tools/prove/prove.h"

#include <mutex>
#include <stdexcept>

#include "tools/prove/proof.h"
#include "tools/verify/choose_rules.h"
#include "tools/verify/threads.h"

namespace graft::prove {

void Prove(const Loaded& loaded, std::span<const Rule* const> rules, const Options& options,
           const Listener& listener) {
  const std::shared_ptr<const Catalog> catalog = CatalogOf(loaded.program);
  const std::vector<std::vector<verify::Sample>> tests = verify::TestsOf(rules, loaded.tests);
  std::vector<std::optional<Outcome>> outcomes(rules.size());
  std::mutex mutex;
  size_t started = 0;
  size_t reported = 0;
  verify::OnThreads(options.threads, [&](const std::stop_token& stop) {
    const auto tell_progress = [&] {
      if (stop.stop_requested()) throw std::runtime_error("another thread has failed");
      const std::scoped_lock lock(mutex);
      if (listener.progress) listener.progress(*rules[reported]);
    };
    std::unique_lock lock(mutex);
    while (started < rules.size() && !stop.stop_requested()) {
      const size_t index = started++;
      lock.unlock();
      Outcome outcome = Proof(catalog, *rules[index], tests[index], options, tell_progress).Run();
      lock.lock();
      outcomes[index] = std::move(outcome);
      for (; reported < rules.size() && outcomes[reported]; ++reported)
        listener.verdict(*outcomes[reported]);
    }
  });
}

}  // namespace graft::prove
