// Each rewrite of a run as a small diff, in text that outlasts the graph.
#pragma once

#include <string>
#include <vector>

#include "engine/ir/graph.h"
#include "engine/run/observer.h"
#include "tools/draw/picture.h"

namespace graft {

struct RewriteRecord {
  struct Node {
    std::string op;
    std::string name;  // Its own, or else its first output's.
    std::string text;  // "y = Relu(x)".

    // "Relu `y`".
    std::string ToString() const { return name.empty() ? op : Cat(op, " `", name, '`'); }
  };
  struct Binding {
    std::string name;
    std::string text;
    ValueId value;  // What it is or names, if that is in the graph.
  };
  // Two labels of values; see ValueLabels.
  struct Change {
    std::string from;
    std::string to;
  };

  const Transform* transform;
  size_t number;  // Among those that stand, from 1. One that is taken back leaves it to another.
  std::optional<Node> root;
  std::vector<Binding> bindings;
  std::vector<Node> kept;  // Matched, and still there.
  std::vector<Node> removed;
  std::vector<std::string> constants;  // The new ones that `added` does not spell out.
  std::vector<Node> added;
  std::vector<Change> redirected;  // The uses of one value went to another, of another name.
  std::vector<Change> renamed;
  // Of the nodes that it matched, removed or added, and of their outputs.
  std::vector<std::string> names;
};

// "fold_pad at Conv `c`".
std::string Headline(const RewriteRecord& record);
// Exporters make paths of names. This is the root's, up to its last `/`, if that is long.
std::string_view FolderOf(const RewriteRecord& record);
// Its bindings and its diff, indented. Long parts are cut short, and `…/` stands for its folder.
std::string DiffText(const RewriteRecord& record);
// "its phase did not lower the cost".
std::string_view WhyTakenBack(TakenBack why);

// Must be destroyed before the graph of its run, and can watch only one.
class Recorder : public Observer, private GraphListener {
 public:
  Recorder() = default;
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() override;

  void RunBegins(Session& session) override;
  void Rewrote(Session& session, const RewriteEvent& event) final;
  void TookBack(Session& session, size_t kept, TakenBack why) override;

 protected:
  virtual void Recorded(Session& session, const RewriteEvent& event, RewriteRecord record) = 0;
  // For use within Recorded.
  Picture PictureOf(const RewriteEvent& event, const RewriteRecord& record) const;

 private:
  struct Redirect {
    NodeId user;
    Swap swap;
  };

  void OperandChanged(NodeId user, ValueId before, ValueId after) override;
  void Truncated() override { redirects_.clear(); }

  void LearnNames(uint32_t first);
  std::vector<Swap> Swaps(const RewriteEvent& event) const;
  RewriteRecord::Node Describe(NodeId node, bool as_it_was, RewriteRecord& record) const;
  void AddBindings(const RewriteEvent& event, RewriteRecord& record);

  Graph* graph_ = nullptr;
  std::vector<std::string_view> names_;  // By value, before the rewrite in hand.
  std::vector<Redirect> redirects_;      // By that rewrite.
};

}  // namespace graft
