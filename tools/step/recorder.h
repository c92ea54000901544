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
    std::string name;  // The node's own name, or else its first output's.
    std::string text;  // "y = Relu(x)".

    // Returns a text such as "Relu `y`".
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
  // Counts the rewrites that stand, from 1. One that is taken back leaves its number to the next.
  size_t number;
  std::optional<Node> root;
  std::vector<Binding> bindings;
  std::vector<Node> kept;  // The matched nodes that are still there.
  std::vector<Node> removed;
  std::vector<std::string> constants;  // The new constants that `added` does not spell out.
  std::vector<Node> added;
  std::vector<Change> redirected;  // The uses of one value went to another, of another name.
  std::vector<Change> renamed;
  // The names of the nodes that it matched, removed or added, and of their outputs.
  std::vector<std::string> names;
};

// Returns a title such as "fold_pad at Conv `c`".
std::string Headline(const RewriteRecord& record);
// Returns the root's name up to its last `/`, if that is long. Exporters make paths of names.
std::string_view FolderOf(const RewriteRecord& record);
// Returns the rewrite's bindings and diff, indented. Long parts are cut short, and `…/` stands for
// its folder.
std::string DiffText(const RewriteRecord& record);
// Returns a reason such as "its phase did not lower the cost".
std::string_view WhyTakenBack(TakenBack why);

// Makes a record of each rewrite. It watches only one run, and must be destroyed before its graph.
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
  // Only Recorded may call this.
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
  std::vector<Redirect> redirects_;      // What the rewrite in hand redirected.
};

}  // namespace graft
