#include "tools/step/rerun.h"

#include "engine/run/session.h"

namespace graft {
namespace {

class Collector final : public Recorder {
 public:
  Recording recording;

 private:
  void Recorded(Session& /*session*/, const RewriteEvent& /*event*/,
                RewriteRecord record) override {
    recording.kept.push_back(recording.steps.size());
    recording.steps.push_back({std::move(record)});
  }

  void TookBack(Session& session, size_t kept, TakenBack why) override {
    Recorder::TookBack(session, kept, why);
    for (; recording.kept.size() > kept; recording.kept.pop_back())
      recording.steps[recording.kept.back()].taken_back = why;
  }
};

// A rewrite that is tried may be taken back, so a limit on those that stand would stop too early.
class Stopper final : public Observer {
 public:
  explicit Stopper(size_t steps) : left(steps) {}

  void Rewrote(Session& session, const RewriteEvent& /*event*/) override {
    if (--left == 0) session.Stop();
  }

  size_t left;
};

// Draws at once, while erased constants still have their content.
class StepPainter final : public Recorder {
 public:
  StepPainter(size_t steps, int64_t radius, std::string& dot)
      : left_(steps), radius_(radius), dot_(dot) {}

 private:
  void Recorded(Session& session, const RewriteEvent& event, RewriteRecord record) override {
    if (--left_ > 0) return;
    Picture picture = PictureOf(event, record);
    picture.radius = radius_;
    dot_ = DrawPicture(session.graph(), picture);
  }

  size_t left_;
  int64_t radius_;
  std::string& dot_;
};

}  // namespace

absl::StatusOr<Recording> Record(const Rerun& run) {
  GRAFT_ASSIGN(LoadedModel model, run.read());
  Collector collector;
  RewriteOptions options = run.options;
  options.observers.push_back(&collector);
  const absl::Status status = Rewrite(model.graph, *run.plan, options).status();
  collector.recording.failure = status;
  return std::move(collector.recording);
}

absl::StatusOr<ModelAtStep> RunUntil(const Rerun& run, size_t steps,
                                     std::optional<int64_t> radius) {
  GRAFT_ASSIGN(LoadedModel model, run.read());
  std::string picture;
  MatchedNodes matched;
  if (steps > 0) {
    Stopper stopper(steps);
    StepPainter painter(steps, radius.value_or(0), picture);
    RewriteOptions options = run.options;
    options.observers.insert(options.observers.end(), {&matched, &stopper});
    if (radius) options.observers.push_back(&painter);
    GRAFT_TRY(Rewrite(model.graph, *run.plan, options).status());
    if (stopper.left > 0)
      return Invalid("the run did not repeat itself; has the model's file changed?");
  }
  return ModelAtStep{std::move(model), std::move(matched.nodes), std::move(picture)};
}

}  // namespace graft
