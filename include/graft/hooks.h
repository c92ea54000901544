// C++ that rules call: a host's own functions and passes, and what it knows about its operators.
//
// A hook is called any number of times, in any order, and from every thread that uses the rule set,
// so its answer must follow from its arguments alone. It must not keep them. If it returns an error
// or throws, the run ends with kInternal and a message that names the hook and the rule. The
// rewrite in hand is then taken back, those before it stay, and the model is valid.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>

#include "graft/graph.h"

namespace graft_v1 {

class PassContext;

// Two statuses that a hook can return without ending the run.

// The hook cannot tell. What needs its answer is not known, so the rule does not fire.
absl::Status NoAnswer(std::string_view why);
// From an operator's hook: no runtime would accept this node. A rewrite that builds it is refused.
absl::Status IllTyped(std::string_view why);

// One node, as its operator's hooks see it. It has the operands and parameters that the declaration
// requires, but their shapes and values come from a file, so check what you rely on.
class Operation {
 public:
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

  // Returns the version of the operator's dialect in the model.
  int version() const;
  int num_operands() const;
  int num_results() const;

  // These four tell of an operand. Nothing is known of one that is absent.
  bool has(int operand) const;
  Type type(int operand) const;
  // Returns nothing unless the operand is constant, which in a kernel each is.
  std::optional<Tensor> constant(int operand) const;
  // Only a range function is told any bounds.
  Range range(int operand) const;

  // Returns an argument by name, as Node::arg does.
  Datum arg(std::string_view name) const;

 private:
  friend Bridge;
  Operation(const void* rep, bool knows_ranges) : rep_(rep), knows_ranges_(knows_ranges) {}
  const void* rep_;
  bool knows_ranges_;
};

// Hooks by name, for RuleSources. Of two with one name and kind, the later counts. Copies share the
// callables, and a rule set keeps them alive.
class Hooks {
 public:
  // Adds the function that a rule file declares with `extern fn name(…) -> …`. Loading the file
  // fails unless the declared types are those of `function`, whose parameters cannot be `auto`:
  //
  //   value  Value     bool   bool       string  std::string    any  Datum
  //   node   Node      int    int64_t    dtype   DType
  //   tensor Tensor    float  double     list    std::vector of Datum, int64_t, double or
  //   std::string
  //
  // The result may be inside an absl::StatusOr. With an argument that is not known, the function is
  // not called, and its result is not known either.
  template <typename F>
  Hooks& AddFunction(std::string name, F function) {
    return AddTyped(std::move(name), std::function(std::move(function)));
  }

  // Adds the pass that a rule file declares with `pass name`; see graft/pass.h. It should do all
  // that it can, since its phase calls it again only after another member has changed the graph.
  using PassFunction = std::function<absl::Status(PassContext&)>;
  Hooks& AddPass(std::string name, PassFunction pass);

  // Adds the hooks of a plugin (graft/plugin.h), which is never unloaded. The running program must
  // export this library's symbols, as `graft` does. After a failure the hooks are as they were.
  absl::Status AddPlugin(const std::string& path);

  // The rest take a qualified operator, such as "npu.Clamp", and come before the clauses of its
  // declaration. Compiling fails if the dialect is there and the operator is not.

  // Computes one tensor for each result. Folding, `graft test` and `--check` use it.
  using Kernel = std::function<absl::StatusOr<std::vector<Tensor>>(const Operation&)>;
  Hooks& AddKernel(std::string op, Kernel kernel);

  // Gives one type for each result, which says no more than is certain.
  using ShapeFunction = std::function<absl::StatusOr<std::vector<Type>>(const Operation&)>;
  Hooks& AddShape(std::string op, ShapeFunction function);

  // Gives bounds that the first result never leaves, rounding included.
  using RangeFunction = std::function<absl::StatusOr<Range>(const Operation&)>;
  Hooks& AddRange(std::string op, RangeFunction function);

 private:
  friend Bridge;
  struct Entry;
  using Declared = std::optional<Datum::Kind>;  // Nothing for `any`.
  using Body = std::function<absl::StatusOr<Datum>(std::span<const Datum>)>;

  template <typename T>
  static constexpr Declared DeclaredAs() {
    using enum Datum::Kind;
    if constexpr (std::same_as<T, Datum>) {
      return std::nullopt;
    } else if constexpr (requires(T result) { result.status(); }) {
      return DeclaredAs<typename T::value_type>();
    } else {
      static_assert(DatumType<T> && !std::same_as<T, Graph>,
                    "a hook takes and gives only the types that Hooks::AddFunction lists");
      return std::same_as<T, Value>         ? kValue
             : std::same_as<T, Node>        ? kNode
             : std::same_as<T, Tensor>      ? kTensor
             : std::same_as<T, bool>        ? kBool
             : std::same_as<T, int64_t>     ? kInt
             : std::same_as<T, double>      ? kFloat
             : std::same_as<T, std::string> ? kString
             : std::same_as<T, DType>       ? kDType
                                            : kList;
    }
  }

  template <typename T>
  static std::optional<T> Read(const Datum& datum) {
    if constexpr (std::same_as<T, Datum>) {
      return datum;
    } else {
      return datum.As<T>();
    }
  }

  template <typename Result, typename... Params>
  Hooks& AddTyped(std::string name, std::function<Result(Params...)> function) {
    auto call = [function = std::move(function)](auto... args) -> absl::StatusOr<Datum> {
      if (!(args && ...)) return NoAnswer("an item of a list is unknown, or of another kind");
      return absl::StatusOr<Datum>(function(*std::move(args)...));
    };
    return AddBody(
        std::move(name), {DeclaredAs<std::decay_t<Params>>()...}, DeclaredAs<Result>(),
        Reading<std::decay_t<Params>...>(std::move(call), std::index_sequence_for<Params...>()));
  }

  template <typename... Params, typename Call, size_t... kIndex>
  static Body Reading(Call call, std::index_sequence<kIndex...> /*indices*/) {
    return [call = std::move(call)]([[maybe_unused]] std::span<const Datum> args) {
      return call(Read<Params>(args[kIndex])...);
    };
  }

  Hooks& AddBody(std::string name, const std::vector<Declared>& params, Declared result, Body body);
  Hooks& Add(Entry entry);

  std::vector<std::shared_ptr<const Entry>> entries_;
};

}  // namespace graft_v1
