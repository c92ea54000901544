#include "tools/prove/prove.h"

#include <exception>
#include <mutex>
#include <thread>

#include "tools/prove/proof.h"
#include "tools/verify/choose_rules.h"

namespace graft::prove {

void Prove(const Loaded& loaded, std::span<const Rule* const> rules, const Options& options,
           const Listener& listener) {
  const std::shared_ptr<const Catalog> catalog = CatalogOf(loaded.program);
  const std::vector<std::vector<verify::Sample>> tests = verify::TestsOf(rules, loaded.tests);
  std::vector<std::optional<Outcome>> outcomes(rules.size());
  std::mutex mutex;
  std::exception_ptr failure;  // An exception, such as a plugin's, ends the work of all threads.
  size_t started = 0;
  size_t reported = 0;
  const auto tell_progress = [&] {
    const std::scoped_lock lock(mutex);
    if (failure) std::rethrow_exception(failure);
    if (listener.progress) listener.progress(*rules[reported]);
  };
  const auto work = [&] {
    try {
      std::unique_lock lock(mutex);
      while (started < rules.size() && !failure) {
        const size_t index = started++;
        lock.unlock();
        Outcome outcome = Proof(catalog, *rules[index], tests[index], options, tell_progress).Run();
        lock.lock();
        outcomes[index] = std::move(outcome);
        for (; reported < rules.size() && outcomes[reported]; ++reported)
          listener.verdict(*outcomes[reported]);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!failure) failure = std::current_exception();
    }
  };
  const int64_t count = options.threads > 0 ? options.threads : std::thread::hardware_concurrency();
  std::vector<std::jthread> helpers;
  for (int64_t i = 1; i < std::min({count, std::ssize(rules), int64_t{256}}); ++i)
    helpers.emplace_back(work);
  work();
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace graft::prove
