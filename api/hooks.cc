// A host's hooks as the engine's. Nothing that one returns is trusted.
#include "graft/hooks.h"

#include <absl/strings/cord.h>

#include "api/bridge.h"
#include "dsl/syntax/diagnostics.h"

namespace graft_v1 {

struct Hooks::Entry {
  std::string op;  // It is empty for a function or a pass.
  std::function<void(graft::Registry&)> add_to;
};

namespace {

using graft::HookFailure;
using graft::OpView;
using Held = graft::Datum::Kind;

// Marks the statuses that are answers, so that an error which happens to have their code is not
// taken for one.
constexpr char kAnswer[] = "graft/answer";

absl::Status AsAnswer(absl::Status status) {
  status.SetPayload(kAnswer, absl::Cord("1"));
  return status;
}

// Returns the hook's result, or its NoAnswer or IllTyped. `who` is what messages call it.
template <typename Hook, typename Argument>
auto Call(const std::string& who, const Hook& hook, const Argument& argument) {
  auto result = CallHook(who, [&] { return hook(argument); });
  if (!result.ok() && !IsAnswer(result.status()))
    throw HookFailure(Cat(who, " failed: ", result.status().message()));
  return result;
}

void CheckCount(const std::string& who, size_t given, size_t needed) {
  if (given != needed)
    throw HookFailure(Cat(who, " gave ", graft::Plural(given, "result"), ", not ", needed));
}

bool HoldsRemoved(const Context& context, const graft::Datum& datum) {
  if (datum.Is(Held::kList)) {
    return std::ranges::any_of(datum.list(),
                               [&](const auto& item) { return HoldsRemoved(context, item); });
  }
  if (datum.Is(Held::kNode)) return !context.IsLive(datum.node());
  return datum.Is(Held::kValue) && !context.IsLive(datum.value());
}

graft::StaticType TypeOf(std::optional<Datum::Kind> declared) {
  namespace types = graft::types;
  using enum Datum::Kind;
  constexpr std::pair<Datum::Kind, graft::StaticType> kTypes[] = {
      {kValue, types::kValue},   {kNode, types::kNode},   {kTensor, types::kTensor},
      {kBool, types::kBool},     {kInt, types::kInt},     {kFloat, types::kFloat},
      {kString, types::kString}, {kDType, types::kDType}, {kList, types::kList}};
  for (const auto& [kind, type] : kTypes) {
    if (kind == declared) return type;
  }
  return types::kAny;
}

const OpView& ViewOf(const void* rep) { return *static_cast<const OpView*>(rep); }

}  // namespace

bool IsAnswer(const absl::Status& status) { return status.GetPayload(kAnswer).has_value(); }
absl::Status NoAnswer(std::string_view why) { return AsAnswer(graft::Unsupported(why)); }
absl::Status IllTyped(std::string_view why) { return AsAnswer(Invalid(why)); }

int Operation::version() const { return ViewOf(rep_).version(); }
int Operation::num_operands() const { return ViewOf(rep_).num_operands(); }
int Operation::num_results() const { return ViewOf(rep_).num_outputs(); }
bool Operation::has(int operand) const { return operand >= 0 && ViewOf(rep_).has(operand); }

Type Operation::type(int operand) const {
  return has(operand) ? Bridge::Public(ViewOf(rep_).type(operand)) : Type();
}

std::optional<Tensor> Operation::constant(int operand) const {
  const graft::Tensor* tensor = has(operand) ? ViewOf(rep_).constant(operand) : nullptr;
  return tensor != nullptr ? std::optional(Bridge::Public(*tensor)) : std::nullopt;
}

Range Operation::range(int operand) const {
  if (!knows_ranges_ || !has(operand)) return {};
  const graft::Range range = ViewOf(rep_).range(operand);
  return {range.min, range.max};
}

Datum Operation::arg(std::string_view name) const {
  const OpView& view = ViewOf(rep_);
  if (view.op().FindArg(name) < 0)
    return Datum::Unknown(Cat(view.op().name, " has no `", name, '`'));
  const graft::Datum arg = view.arg(name);
  if (arg.Is(Held::kRegion)) return Datum::Unknown("an operator's hooks cannot see subgraphs");
  if (arg.is_none() && arg.unresolved()) return Datum::Unknown("its default needs the rank");
  return Bridge::Public(nullptr, arg);
}

Hooks& Hooks::AddBody(std::string name, const std::vector<Declared>& params, Declared result,
                      Body body) {
  graft::Function function = {.result = TypeOf(result), .is_extern = true};
  for (const Declared param : params) function.params.push_back(TypeOf(param));
  function.body = [who = Cat("the hook `", name, '`'),
                   body = std::make_shared<const Body>(std::move(body))](const graft::Call& call) {
    const Context::HookCall scope(call.facts);
    std::vector<Datum> args;
    for (const graft::Datum& arg : call.args) args.push_back(Bridge::Public(&scope.context(), arg));
    const absl::StatusOr<Datum> answer = Call(who, *body, args);
    if (!answer.ok())
      return graft::Datum::UnknownBecause(Cat(who, " cannot tell: ", answer.status().message()));
    const Context* owner = Bridge::ContextOf(*answer);
    if (owner != nullptr &&
        (owner != &scope.context() || HoldsRemoved(*owner, Bridge::Private(*answer))))
      throw HookFailure(Cat(who, " gave a node or value that is not in the graph"));
    return Bridge::Private(*answer);
  };
  return Add({"", [name = std::move(name), function](graft::Registry& registry) {
                registry.AddFunction(graft::ExternKey(name), function);
              }});
}

Hooks& Hooks::AddPass(std::string name, PassFunction pass) {
  return Add(
      {"", [name = std::move(name), pass = std::make_shared<const PassFunction>(std::move(pass))](
               graft::Registry& registry) { AddHostPass(registry, name, pass); }});
}

Hooks& Hooks::AddKernel(std::string op, Kernel kernel) {
  const auto run =
      [who = Cat("the kernel of ", op), kernel = std::make_shared<const Kernel>(std::move(kernel))](
          const OpView& view,
          std::span<const graft::Type> foreseen) -> absl::StatusOr<std::vector<graft::Tensor>> {
    GRAFT_ASSIGN(const std::vector<Tensor> given, Call(who, *kernel, Bridge::Public(view, false)));
    CheckCount(who, given.size(), foreseen.size());
    std::vector<graft::Tensor> results;
    for (size_t i = 0; i < given.size(); ++i) {
      const graft::Type type = results.emplace_back(Bridge::Private(given[i])).type();
      if (graft::ProvablyDiffer(type, {foreseen[i].dtype, foreseen[i].shape}))
        throw HookFailure(Cat(who, " gave ", type.ToString(), ", not ", foreseen[i].ToString()));
    }
    return results;
  };
  return Add({op, [op = std::move(op), run](graft::Registry& registry) {
                registry.ForOp(op).kernel = run;
              }});
}

Hooks& Hooks::AddShape(std::string op, ShapeFunction function) {
  const auto infer = [who = Cat("the shape function of ", op),
                      function = std::make_shared<const ShapeFunction>(std::move(function))](
                         const OpView& view, std::vector<graft::Type>& types) {
    const absl::StatusOr<std::vector<Type>> given =
        Call(who, *function, Bridge::Public(view, false));
    if (!given.ok())
      return absl::IsUnimplemented(given.status()) ? absl::OkStatus() : given.status();
    CheckCount(who, given->size(), types.size());
    for (size_t i = 0; i < types.size(); ++i) {
      graft::Type type = Bridge::Private((*given)[i]);
      if (graft::ProvablyDiffer({type.dtype}, {types[i].dtype})) {
        throw HookFailure(Cat(who, " gave ", type.ToString(), ", but the declaration says ",
                              graft::DTypeName(types[i].dtype)));
      }
      if (type.dtype != graft::DType::kUnknown) types[i].dtype = type.dtype;
      types[i].shape = std::move(type.shape);
    }
    return absl::OkStatus();
  };
  return Add({op, [op = std::move(op), infer](graft::Registry& registry) {
                graft::OpHooks& hooks = registry.ForOp(op);
                hooks.infer = infer;
                hooks.infer_is_pure = false;
              }});
}

Hooks& Hooks::AddRange(std::string op, RangeFunction function) {
  const auto bound =
      [who = Cat("the range function of ", op),
       function = std::make_shared<const RangeFunction>(std::move(function))](const OpView& view) {
        const Range range = Call(who, *function, Bridge::Public(view, true)).value_or(Range());
        if (range.min > range.max)
          throw HookFailure(Cat(who, " gave the empty range ", range.min, "..", range.max));
        return graft::Range{range.min, range.max};
      };
  return Add({op, [op = std::move(op), bound](graft::Registry& registry) {
                registry.ForOp(op).range = bound;
              }});
}

Hooks& Hooks::Add(Entry entry) {
  entries_.push_back(std::make_shared<const Entry>(std::move(entry)));
  return *this;
}

std::shared_ptr<const graft::Registry> Bridge::Extend(std::shared_ptr<const graft::Registry> base,
                                                      const Hooks& hooks) {
  if (hooks.entries_.empty()) return base;
  auto registry = std::make_shared<graft::Registry>(*base);
  for (const auto& entry : hooks.entries_) entry->add_to(*registry);
  return registry;
}

absl::Status Bridge::CheckOperators(const Hooks& hooks, const graft::Catalog& catalog) {
  for (const auto& entry : hooks.entries_) {
    const std::string& op = entry->op;
    if (op.empty()) continue;
    const size_t dot = op.find('.');
    if (dot == std::string::npos)
      return Invalid("the hook for `", op, "` must name its dialect too, as in `onnx.Conv`");
    const graft::Dialect* dialect = catalog.FindDialect(op.substr(0, dot));
    if (dialect == nullptr || dialect->FindOp(op.substr(dot + 1)) != nullptr) continue;
    std::vector<std::string_view> names;
    for (const graft::OpDef* known : dialect->ops) names.push_back(known->name);
    return Invalid("there is a hook for `", op, "`, but ", dialect->name, " has no such operator",
                   graft::Suggestion(op.substr(dot + 1), names));
  }
  return absl::OkStatus();
}

}  // namespace graft_v1
