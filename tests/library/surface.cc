// The public interface, as programs that have been written use it. Lines are added here, and none
// is changed or removed: if one stops compiling or linking, so does somebody's compiler.
#include <type_traits>

#include "graft/graft.h"

// These functions are linked, and never called.
namespace pinned {

using namespace graft;
using absl::Status;
using absl::StatusOr;
using std::optional;
using std::string;
using std::string_view;
using std::vector;
using Strings = vector<string>;

// The expression compiles, links and has this type.
#define PIN(expression, ...)                                                             \
  static_assert(std::is_same_v<std::remove_cvref_t<decltype(expression)>, __VA_ARGS__>); \
  (void)(expression)

void Values(const Tensor& tensor, const Datum& datum, const Type& type, const Dim& dim) {
  for ([[maybe_unused]] const DType dtype :
       {DType::kUnknown, DType::kBool,     DType::kI8,         DType::kI16,    DType::kI32,
        DType::kI64,     DType::kU8,       DType::kU16,        DType::kU32,    DType::kU64,
        DType::kF16,     DType::kBF16,     DType::kF32,        DType::kF64,    DType::kString,
        DType::kC64,     DType::kC128,     DType::kI4,         DType::kU4,     DType::kI2,
        DType::kU2,      DType::kF8E4M3FN, DType::kF8E4M3FNUZ, DType::kF8E5M2, DType::kF8E5M2FNUZ,
        DType::kF8E8M0,  DType::kF4E2M1,   DType::kOther}) {
  }
  PIN(dim.size(), optional<int64_t>);
  PIN(dim.symbol() + dim.ToString() + type.ToString() + datum.ToString(), string);
  PIN(Type::Of(DType::kF32, {Dim(), 3, Dim::Symbol("n")}), Type);
  PIN((Type{.dtype = type.dtype,
            .shape = vector<Dim>(),
            .quantization = Quantization{.scales = {0.5}, .zero_points = {0}, .axis = 0}}),
      Type);
  PIN(type.ByteSize(), optional<int64_t>);

  PIN(Tensor::View(tensor.dtype(), tensor.shape(), tensor.bytes(), nullptr), StatusOr<Tensor>);
  PIN(Tensor::FromBytes(DType::kU8, Tensor::Shape{tensor.size()}, string()), StatusOr<Tensor>);
  PIN(Tensor::FromStrings({1}, {tensor.strings()[0]}), StatusOr<Tensor>);
  PIN(Tensor::FromDoubles(DType::kF32, {1}, {0.5}), StatusOr<Tensor>);
  PIN(Tensor::FromInts(DType::kI8, {1}, {1}), StatusOr<Tensor>);
  PIN(tensor.ToDoubles(), StatusOr<vector<double>>);
  PIN(tensor.ToInts(), StatusOr<vector<int64_t>>);

  using enum Datum::Kind;
  PIN((vector{datum.kind(), kNone, kUnknown, kBool, kInt, kFloat, kString, kEnum, kDType, kList,
              kTensor, kValue, kNode, kGraph, kOpaque}),
      vector<Datum::Kind>);
  PIN((Datum{Datum(), true, 1, 0.5, "s", string(), DType::kF32, tensor, Value(), Node(), Graph(),
             vector{1, 2}, Datum::Unknown("why")}),
      Datum);
  PIN((datum.As<bool>() && datum.As<int64_t>() && datum.As<double>() && datum.As<string>() &&
       datum.As<DType>() && datum.As<Tensor>() && datum.As<Value>() && datum.As<Node>() &&
       datum.As<Graph>() && datum.As<vector<Datum>>() && datum.As<vector<int64_t>>() &&
       datum.As<vector<double>>() && datum.As<Strings>()),
      bool);
}

void Walking(Value value, Node node, Graph graph) {
  PIN(value.name() + node.name() + node.op() + node.dialect() + graph.name(), string);
  PIN(value && value == Value() && node < Node() && node.declared() && node.removed(), bool);
  PIN(value.type(), Type);
  PIN(value.range(), Range);
  PIN(value.constant(), optional<Tensor>);
  PIN(value.producer(), Node);
  PIN((vector{value.users(), node.origins(), graph.nodes()}), vector<vector<Node>>);
  PIN((vector{node.operands(), node.results(), graph.inputs()}), vector<vector<Value>>);
  PIN((vector{node.operand(0), node.result(), node.result(1)}), vector<Value>);
  PIN(node.params(), vector<Named>);
  PIN(node.arg(Named{.name = "axis", .value = 1}.name), Datum);
  PIN(node.host_id(), optional<int64_t>);
  PIN(graph.outputs(), vector<Graph::Output>);
  PIN((Graph::Output{.name = "y", .value = value}), Graph::Output);
}

void Models(const RuleSet& rules, Model& model, Builder& builder, const Tensor& tensor,
            Strings* warnings) {
  PIN(Model::Load(rules, string()), StatusOr<Model>);
  PIN(Model::Parse(rules, string()), StatusOr<Model>);
  PIN(model.Save("a"), Status);
  PIN(model.Save("a", warnings), Status);
  PIN(model.Serialize(model.format()), StatusOr<string>);
  using enum Format;
  for (const Format format : {kOnnx, kGraphDef, kTflite, kCircle, kText, kJson}) {
    PIN(model.Serialize(format, warnings), StatusOr<string>);
  }
  PIN(model.graph(), Graph);
  PIN(model.functions(), vector<Graph>);

  PIN(Builder::Create(rules, "onnx"), StatusOr<Builder>);
  PIN(Builder::Create(rules, model.dialect(), model.version()), StatusOr<Builder>);
  PIN(builder.AddInput("x", Type()), StatusOr<Value>);
  PIN(builder.AddConstant(tensor), StatusOr<Value>);
  PIN(builder.AddConstant(tensor, "w", Quantization()), StatusOr<Value>);
  PIN(builder.AddNode(NodeSpec{.op = "Op",
                               .operands = {Value()},
                               .params = {{"axis", 1}},
                               .results = {Type()},
                               .name = "n",
                               .host_id = 1,
                               .undeclared = true}),
      StatusOr<Node>);
  PIN(builder.AddOutput("y", Value()), Status);
  PIN(builder.BeginSubgraph(), Status);
  PIN(builder.EndSubgraph(), StatusOr<Graph>);
  PIN(std::move(builder).Finish(), StatusOr<Model>);
}

void Rules(Hooks& hooks, const Operation& op, vector<Diagnostic>* errors) {
  PIN(op.version() + op.num_operands() + op.num_results() + op.has(0), int);
  PIN(op.type(0), Type);
  PIN(op.constant(0), optional<Tensor>);
  PIN(op.range(0), Range);
  PIN(op.arg("axis"), Datum);
  hooks
      .AddFunction("f", [](Value, Node, bool, int64_t, double, DType, const Tensor&, const string&,
                           const Datum&, const Strings&) { return vector<int64_t>(); })
      .AddKernel("a.B", [](const Operation&) -> StatusOr<vector<Tensor>> { return NoAnswer(""); })
      .AddShape("a.B", [](const Operation&) -> StatusOr<vector<Type>> { return IllTyped(""); })
      .AddRange("a.B", [](const Operation&) { return Range{.min = 0, .max = 1}; });
  hooks.AddKernel("", Hooks::Kernel())
      .AddShape("", Hooks::ShapeFunction())
      .AddRange("", Hooks::RangeFunction());

  const RuleSources sources = {.files = {"a"},
                               .texts = {RuleSources::Text{.name = "b", .text = ""}},
                               .hooks = hooks,
                               .dialects = {"onnx"},
                               .names = {{"default"}}};
  PIN(RuleSet::Compile(), StatusOr<RuleSet>);
  PIN(RuleSet::Compile(sources, errors), StatusOr<RuleSet>);
  PIN((Diagnostic{.file = "", .line = 1, .column = 1, .message = "", .excerpt = ""}), Diagnostic);
}

void Running(Model& model, const std::atomic<bool>& cancel, string* why_none) {
  const ApplyOptions run = {.pipeline = "p",
                            .only = {"a"},
                            .enable = {"b"},
                            .disable = {"c"},
                            .skip_nodes = {"*"},
                            .assumptions = {Assumption{.input = "x", .range = {0, 1}}},
                            .max_rewrites = 1,
                            .track_origins = true,
                            .on_rewrite = [](const Rewrite&) {},
                            .cancel = &cancel};
  PIN(Apply(model), StatusOr<Report>);
  PIN(Apply(model, run), StatusOr<Report>);
  PIN((Rewrite{.rule = "r", .matched = {Node()}, .added = {Node()}, .removed = {Node()}}), Rewrite);
  const Report::Rule count = {.name = "r", .rewrites = 1, .refusals = 1, .first_refusal = ""};
  PIN((Report{.nodes_before = 1,
              .nodes_after = 1,
              .rewrites = 1,
              .stopped_early = true,
              .rules = {count}}),
      Report);
  const Report::Undeclared undeclared = {.reason = "", .nodes = 1, .operators = {"Op"}};
  PIN(Report().undeclared = {undeclared}, std::vector<Report::Undeclared>);

  const MatchOptions match = {.shared = true,
                              .skip_nodes = run.skip_nodes,
                              .assumptions = run.assumptions,
                              .source_name = ""};
  PIN(FindMatches(model, string_view()), StatusOr<vector<Match>>);
  PIN(FindMatches(model, "", match, why_none), StatusOr<vector<Match>>);
  PIN((Match{.nodes = {Node()}, .bindings = {Match::Binding{.name = "x", .value = 1, .text = ""}}}),
      Match);

  PIN(Why(model, string_view()), StatusOr<Explanation>);
  PIN(Why(model, "r", WhyOptions{.run = run, .at = Node(), .limit = 1, .picture_radius = 1}),
      StatusOr<Explanation>);
  const Explanation::Place place = {.op = "", .name = ""};
  const Explanation::Source source = {.file = "", .line = 1, .column = 1, .text = ""};
  const Explanation::Note note = {.text = "", .source = source};
  const Explanation::Firing firing = {.rule = "", .root = place};
  const Explanation::Miss miss = {.rule = "",
                                  .reason = "",
                                  .source = source,
                                  .message = "",
                                  .notes = {note},
                                  .hint = "",
                                  .roots = {place}};
  PIN((Explanation{.ran = true,
                   .fired = {firing},
                   .misses = {miss},
                   .notes = {""},
                   .text = "",
                   .picture = ""}),
      Explanation);
}

void Editing(Model& model, Builder& builder, Editor& editor, PassContext& pass, Hooks& hooks,
             const Tensor& tensor) {
  PIN(builder.BeginFunction("domain", "Name"), Status);
  PIN(builder.EndFunction(), StatusOr<Graph>);
  PIN(Editor::Open(model), StatusOr<Editor>);
  for (GraphBuilder* any : std::initializer_list<GraphBuilder*>{&builder, &editor}) {
    PIN(any->AddInput("x", Type()), StatusOr<Value>);
    PIN(any->AddConstant(tensor), StatusOr<Value>);
    PIN(any->AddNode({.op = "Op", .result_names = {"y"}}), StatusOr<Node>);
    PIN(any->AddOutput("y", Value()), Status);
    PIN(any->BeginSubgraph(), Status);
    PIN(any->EndSubgraph(), StatusOr<Graph>);
  }
  PIN((vector{editor.SelectGraph(Graph()), editor.ReplaceUses(Value(), Value()),
              editor.SetOperand(Node(), 0, Value()), editor.Erase(Node()),
              std::move(editor).Commit()}),
      vector<Status>);

  const PassContext::Replacement same = [](GraphBuilder&) { return vector<Value>(); };
  PIN(pass.graphs(), vector<Graph>);
  PIN(pass.Replace(Node(), same) && pass.Replace(Node(), same, {Node()}) && pass.Erase(Node()) &&
          pass.stopped(),
      bool);
  hooks.AddPass("p", [](PassContext&) { return Status(); }).AddPass("", Hooks::PassFunction());
  PIN(hooks.AddPlugin("lib.so"), Status);
}

void AroundARun(Model& model, const RuleSet& rules, const Tensor& tensor, int64_t* bytes) {
  PIN(model.Save("a", nullptr, bytes), Status);
  PIN(model.FormatFor("a"), StatusOr<Format>);
  PIN(Model::MayStoreDataIn("a", "b") && HoldsDiagnostics(model.LabelNodes()), bool);
  PIN(model.ChangeInterface(
          InterfaceChange{.input_shapes = {"x=1"}, .outputs = {"y"}, .format = Format::kText}),
      Status);
  PIN(model.loaded_bytes() + model.node_count(), int64_t);
  PIN((vector{model.data_files(), rules.files(), DialectsToCompile("a"),
              DialectsToCompile("a", ApplyOptions())}),
      vector<Strings>);
  PIN(model.FindNode("n"), StatusOr<Node>);
  PIN(Node().label() + Node().ToString(), string);
  PIN(Datum().ToList(), Datum);
  PIN(rules.OptIns("p"), vector<RuleSet::OptIn>);
  PIN((RuleSet::OptIn{.name = "a", .needs = "b"}), RuleSet::OptIn);
  PIN(FindMatches(model, "", {.assume = {"names"}}), StatusOr<vector<Match>>);
  PIN(DrawMatches(model, {Match()}, 1), StatusOr<string>);

  const CheckOptions check = {.inputs = {{"x", tensor}},
                              .input_files = {"y=y.npy"},
                              .sizes = {"n=1"},
                              .tolerance = 0.5,
                              .allow_unchecked = true};
  const ApplyOptions run = {.assume = {"names"},
                            .forbid = {"Op"},
                            .check = check,
                            .trace = TraceOptions{.path = "a", .model_name = "m"},
                            .details = true,
                            .shuffle = 1,
                            .on_progress = [](string_view) {}};
  using enum ResultCheck::Outcome;
  const ResultCheck::Trial trial = {
      .outcome = kEqual, .signature = "", .sizes = {{"n", 1}}, .detail = ""};
  const Report::Rule rule = {
      .approximate = true, .attempts = 1, .matches = 1, .taken_back = 1, .seconds = 0.5};
  const Report report = {
      .rules = {rule},
      .forbidden = {Node()},
      .check = ResultCheck{.accepted = true,
                           .outcome = trial.sizes.empty() ? kDifferent : kNotEvaluated,
                           .detail = "",
                           .agreeing = {""},
                           .not_evaluated = {""},
                           .trials = {trial}},
      .origins = {Report::Origins{.node = Node(), .output = "y", .from = {"a"}}},
      .seconds = Report::Seconds{.planning = 1, .rewriting = 1, .checking = 1}};
}

void Checking(const RuleSources& sources, const TestReport& tests, const LintReport& lints) {
  PIN(RunTests(), StatusOr<TestReport>);
  PIN(RunTests(sources), StatusOr<TestReport>);
  PIN(UpdateExpectations(sources), StatusOr<vector<UpdatedTest>>);
  PIN(CheckRules(), StatusOr<LintReport>);
  PIN(CheckRules(sources), StatusOr<LintReport>);
  const SourceText source = {.file = "", .line = 1, .column = 1, .text = ""};
  PIN((vector<RuleFile>{{.path = "", .status = Status(), .errors = {lints.warnings[0]}},
                        tests.files[0],
                        lints.files[0]}),
      vector<RuleFile>);
  PIN(vector(tests.files[0].tests) = {(TestOutcome{.name = "",
                                                   .target = "",
                                                   .source = source,
                                                   .passed = tests.passed && lints.loads,
                                                   .failure = "",
                                                   .not_evaluated = ""})},
      vector<TestOutcome>);
  PIN((UpdatedTest{.file = "", .name = lints.warnings[0].lint}), UpdatedTest);
  PIN(lints.rules + lints.tests, int64_t);

  const VerifyOptions options = {.only = {"r"},
                                 .targets = {"onnx"},
                                 .instances = 1,
                                 .seed = 1,
                                 .threads = 1,
                                 .save = "folder",
                                 .samples = 1,
                                 .allow_unchecked = true,
                                 .on_verdict = [](const Verdict&) {},
                                 .on_progress = [](string_view) {}};
  PIN(Verify(), StatusOr<VerifyReport>);
  PIN(Verify(sources, options), StatusOr<VerifyReport>);
  const Counterexample::Tensors tensors = {{"x", "f32[](1)"}};
  const Counterexample example = {.difference = "",
                                  .test = "",
                                  .rewritten = "",
                                  .inputs = tensors,
                                  .before = tensors,
                                  .after = tensors,
                                  .saved = ""};
  using enum Verdict::Kind;
  for (const Verdict::Kind kind : {kPassed, kRefuted, kUntested}) {
    const Verdict verdict = {.rule = "",
                             .target = "",
                             .source = source,
                             .kind = kind,
                             .instances = 1,
                             .attempts = 1,
                             .unreached = {""},
                             .reason = "",
                             .counterexample = example};
    PIN((VerifyReport{.passed = true, .verdicts = {verdict}}), VerifyReport);
  }
}

}  // namespace pinned

GRAFT_PLUGIN(hooks) { hooks = graft::Hooks(); }

int main() {
  const std::string version = std::to_string(GRAFT_VERSION_MAJOR) + '.' +
                              std::to_string(GRAFT_VERSION_MINOR) + '.' +
                              std::to_string(GRAFT_VERSION_PATCH);
  return version == graft::Version() ? 0 : 1;
}
