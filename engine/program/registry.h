// The C++ hooks that rule files and dialect declarations can refer to.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/ir/datum.h"
#include "engine/ir/op_hooks.h"
#include "engine/program/static_type.h"

namespace graft {

class Builder;
class Facts;
class Session;
struct Pass;

// The arguments of one call of a function, and the graph that they belong to.
struct Call {
  std::span<const Datum> args;
  Facts& facts;
  int version;                 // The version of the dialect that the rule was compiled for.
  uint32_t first_new_node;     // Nodes from this id on were built by the rule, which may yet fail.
  Builder* builder = nullptr;  // It built those nodes. It is null where none can be built.

  const Datum& operator[](size_t i) const { return args[i]; }
};

// A function of the rule language. Operators are functions too, under their symbols.
struct Function {
  std::vector<StaticType> params;
  StaticType result;
  // Each argument is of a kind that its parameter allows; see Convert() in interpreter.cc.
  std::function<Datum(const Call&)> body;
  int optional_params = 0;  // A call may leave out so many of the last parameters.
  // The function works element by element: a list or tensor among the arguments makes the result
  // one.
  bool elementwise = false;
  bool is_extern = false;  // Rule files see it only if they declare it.

  // What lets a question about a value's many users be answered without a list of them all.
  enum class Role : uint8_t {
    kPlain,       // It reads only its arguments, their types, and the parameters of their nodes.
    kReadsGraph,  // It may read more of the graph, as an extern function may.
    kUsers,       // It lists a value's users.
    kLength,      // These three reduce a list, and are otherwise plain.
    kAll,
    kAny,
  } role = Role::kPlain;
};

// Work on a whole graph that no pattern can describe. A rule file names it with `pass`, and it
// makes its changes through the session, each as one rewrite of that pass.
struct PassHook {
  std::function<void(Session&, const Pass&)> run;
  int num_functions = 0;  // The rule file gives it so many `fn`s of one value.
  // If it is set, the pass can serve as a lowering. It tries one rewrite, and fails with kCancelled
  // if the node is not for it, or else with the reason for which it was refused.
  std::function<absl::Status(Session&, const Pass&, NodeId)> at_node = {};
  // If it is set, it tries one of the pass's rewrites at a node near which a rule has fired, and
  // returns whether it made one. That spares a turn over the whole graph for each such rewrite.
  std::function<bool(Session&, const Pass&, NodeId)> follow_up = {};
};

class Registry {
 public:
  // Returns the hooks of `op`, which is a qualified name such as "onnx.Conv", adding an empty entry
  // if there is none.
  OpHooks& ForOp(std::string_view op) { return ops_[std::string(op)]; }
  void AddFunction(std::string name, Function function) {
    functions_[std::move(name)] = std::move(function);
  }

  void AddPass(std::string name, PassHook hook) { passes_[std::move(name)] = std::move(hook); }

  // Each returns null if nothing is registered under the name.
  const PassHook* FindPass(std::string_view name) const { return Find(passes_, name); }
  const OpHooks* FindOp(std::string_view op) const { return Find(ops_, op); }
  const Function* FindFunction(std::string_view name) const { return Find(functions_, name); }

  template <typename T>
  using Table = std::map<std::string, T, std::less<>>;
  const Table<OpHooks>& ops() const { return ops_; }
  const Table<Function>& functions() const { return functions_; }

 private:
  template <typename T>
  static const T* Find(const Table<T>& table, std::string_view name) {
    const auto found = table.find(name);
    return found == table.end() ? nullptr : &found->second;
  }

  Table<OpHooks> ops_;
  Table<Function> functions_;
  Table<PassHook> passes_;
};

}  // namespace graft
