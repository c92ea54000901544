#include "api/trace.h"

#include <nlohmann/json.hpp>

#include "engine/run/session.h"
#include "tools/describe/find_node.h"

namespace graft {
namespace {

using Json = nlohmann::ordered_json;

Json ToJson(const std::vector<RewriteRecord::Node>& nodes) {
  Json list = Json::array();
  for (const RewriteRecord::Node& node : nodes)
    list.push_back({{"op", node.op}, {"name", node.name}, {"text", node.text}});
  return list;
}

Json ToJson(const std::vector<RewriteRecord::Change>& changes) {
  Json list = Json::array();
  for (const RewriteRecord::Change& change : changes)
    list.push_back({{"from", change.from}, {"to", change.to}});
  return list;
}

std::string DumpLine(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

Json RewriteJson(const RewriteRecord& record) {
  Json bindings = Json::object();
  for (const RewriteRecord::Binding& binding : record.bindings)
    bindings[binding.name] = binding.text;
  return {
      {"number", record.number},
      {"rule", record.transform->name},
      {"node", record.root ? Json{{"op", record.root->op}, {"name", record.root->name}} : Json()},
      {"bindings", bindings},
      {"kept", ToJson(record.kept)},
      {"removed", ToJson(record.removed)},
      {"added", ToJson(record.added)},
      {"constants", record.constants},
      {"redirected", ToJson(record.redirected)},
      {"renamed", ToJson(record.renamed)}};
}

std::string_view NameOf(TakenBack why) {
  return why == TakenBack::kNotCheaper   ? "not_cheaper"
         : why == TakenBack::kToBeRedone ? "to_be_redone"
                                         : "no_net_change";
}

void TraceWriter::Write(Session& session, const Json& event) {
  if (status_.ok()) status_ = file_->Write(DumpLine(event));
  if (!status_.ok()) session.Stop(status_);
}

void TraceWriter::RunBegins(Session& session) {
  Recorder::RunBegins(session);
  Write(session, {{"event", "begin"},
                  {"version", kTraceVersion},
                  {"model", model_},
                  {"nodes", session.graph().node_count()}});
}

void TraceWriter::PhaseBegins(Session& session, const Plan::Phase& /*phase*/) {
  if (depth_++ > 0) return;
  Write(session,
        {{"event", "phase"}, {"number", ++phases_}, {"nodes", session.graph().node_count()}});
}

void TraceWriter::Recorded(Session& session, const RewriteEvent& /*event*/, RewriteRecord record) {
  rewrites_ = record.number;
  Json event = {{"event", "rewrite"}};
  event.update(RewriteJson(record));
  Write(session, event);
}

void TraceWriter::Missed(Session& session, const Transform& rule, NodeId root,
                         const absl::Status& refusal) {
  if (refusal.ok()) return;
  const Graph& graph = session.graph();
  Write(session, {{"event", "refusal"},
                  {"rule", rule.name},
                  {"node", {{"op", graph.op(root).name}, {"name", NodeName(graph, root)}}},
                  {"reason", Cat(refusal.message())}});
}

void TraceWriter::TookBack(Session& session, size_t kept, TakenBack why) {
  Recorder::TookBack(session, kept, why);
  rewrites_ = kept;
  Write(session, {{"event", "take_back"}, {"kept", kept}, {"reason", NameOf(why)}});
}

absl::Status TraceWriter::Finish(const Graph& graph, const absl::Status& run) {
  GRAFT_TRY(status_);
  Json end = {{"event", "end"}, {"rewrites", rewrites_}, {"nodes", graph.node_count()}};
  if (!run.ok()) end["error"] = Cat(run.message());
  GRAFT_TRY(file_->Write(DumpLine(end)));
  return file_->Commit();
}

}  // namespace graft
