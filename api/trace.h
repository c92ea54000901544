// A run as JSON lines, one for each event (docs/cli.md).
#pragma once

#include <memory>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "formats/file.h"
#include "tools/step/recorder.h"

namespace graft {

inline constexpr int kTraceVersion = 1;

nlohmann::ordered_json RewriteJson(const RewriteRecord& record);
// Returns the reason as a trace spells it.
std::string_view NameOf(TakenBack why);

class TraceWriter final : public Recorder {
 public:
  TraceWriter(std::unique_ptr<OutputFile> file, std::string model)
      : file_(std::move(file)), model_(std::move(model)) {}

  // Puts the file in place. A run that failed has a trace too, which shows how.
  absl::Status Finish(const Graph& graph, const absl::Status& run);

 private:
  void RunBegins(Session& session) override;
  void PhaseBegins(Session& session, const Plan::Phase& phase) override;
  void PhaseEnds(Session& /*session*/, const Plan::Phase& /*phase*/) override { --depth_; }
  void Recorded(Session& session, const RewriteEvent& event, RewriteRecord record) override;
  void Missed(Session& session, const Transform& rule, NodeId root,
              const absl::Status& refusal) override;
  void TookBack(Session& session, size_t kept, TakenBack why) override;
  void Write(Session& session, const nlohmann::ordered_json& event);

  std::unique_ptr<OutputFile> file_;
  std::string model_;
  int depth_ = 0;
  int phases_ = 0;
  size_t rewrites_ = 0;
  absl::Status status_;
};

}  // namespace graft
