// Editing a loaded model by hand.
#pragma once

#include <absl/status/statusor.h>

#include "graft/builder.h"

namespace graft_v1 {

// One edit, which takes effect whole or not at all:
//
//   graft::Editor editor = graft::Editor::Open(model).value();
//   const graft::Node relu = editor.AddNode({.op = "Relu", .operands = {x}}).value();
//   absl::Status status = editor.ReplaceUses(x, relu.result());
//   if (status.ok()) status = std::move(editor).Commit();
//
// A call that fails changes nothing, and editing can go on. An editor that is destroyed without
// Commit takes all its changes back, and the handles of what it added then mean nothing. While it
// is open the model can be walked, but not run, queried, saved or edited by another.
//
// An edit may change what the model computes. It cannot make a graph that has a cycle, or give a
// value that stays a provably different type. AddInput and AddOutput change the main graph. A
// TFLite signature keeps the inputs and outputs that it has, so a model with one takes no input.
class Editor : public GraphBuilder {
 public:
  static absl::StatusOr<Editor> Open(Model& model);

  // Makes AddConstant and AddNode add to this subgraph or function, or to the main graph again.
  absl::Status SelectGraph(Graph graph);

  // Gives each use of `value`, outputs included, to `replacement`. The added nodes that compute
  // `replacement` keep theirs, so this also inserts nodes after a value.
  absl::Status ReplaceUses(Value value, Value replacement);
  // Replaces one operand, which must be present.
  absl::Status SetOperand(Node node, int index, Value value);
  // Removes a node whose results have no uses.
  absl::Status Erase(Node node);

  // Keeps the changes, and drops the constants that they left unused. Fails, and takes all back, if
  // a subgraph is still open or belongs to no node.
  absl::Status Commit() &&;

 private:
  using GraphBuilder::GraphBuilder;
};

}  // namespace graft_v1
