// Whatever goes wrong while the program writes, the old files are whole or the new ones are.
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include <absl/cleanup/cleanup.h>
#include <gmock/gmock.h>

#include "tests/formats/onnx_fixture.h"

namespace graft::onnx {
namespace {

namespace fs = std::filesystem;
using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Faults : public OnnxFixture {
 protected:
  // Writing moves the weights to the start of their file, so a mixed pair gives others, or none.
  void WriteModel(const std::string& name, const std::string& data, float weight) {
    folder_.Write(data, RawFloats({9, weight, weight}));
    folder_.Write(name, ModelXy(Op("Add", {"x", "w"}, {"y"}) +
                                Initializer(ExternalVector("w", 2, data, "4"))));
  }
  std::string WeightsOf(const std::string& name) {
    const Graph graph = testing::Must(Open(name));
    return Cat(graph.constant(graph.region(Graph::kMain).constants.at(0))->bytes());
  }
  testing::RunResult Apply(const std::string& in, const std::string& out) {
    return folder_.Run({"apply", in, "-o", out, "--pipeline", "none"});
  }

  // Nothing if the run has fewer calls than that.
  std::optional<testing::RunResult> ApplyWithFault(const std::string& in, const std::string& out,
                                                   int call, int signal) {
    const std::pair<const char*, std::string> settings[] = {{"LD_PRELOAD", GRAFT_FAULT_LIBRARY},
                                                            {"FAULT_AT", Cat(call)},
                                                            {"FAULT_SIGNAL", Cat(signal)},
                                                            {"FAULT_MARK", "../fault"}};
    // A shell starts background jobs with this one ignored.
    std::signal(SIGINT, SIG_DFL);
    for (const auto& [name, value] : settings) setenv(name, value.c_str(), 1);
    const testing::RunResult result = Apply(in, out);
    for (const auto& [name, value] : settings) unsetenv(name);
    return fs::remove(folder_.Path("../fault")) ? std::optional(result) : std::nullopt;
  }

  testing::RunResult ApplyWithLimit(const std::string& in, int resource, rlim_t limit) {
    rlimit before{};
    getrlimit(resource, &before);
    const absl::Cleanup restore = [&] { setrlimit(resource, &before); };
    const rlimit lowered = {limit, before.rlim_max};
    setrlimit(resource, &lowered);
    return Apply(in, "out.onnx");
  }
};

TEST_F(Faults, AtAnyCallLeaveAModelWithItsOwnData) {
  for (const int signal : {0, SIGINT, SIGTERM, SIGKILL}) {
    for (const std::string in : {"in.onnx", "out.onnx"}) {
      int call = 1;
      for (;; ++call) {
        SCOPED_TRACE(Cat("signal ", signal, " at call ", call, " from ", in));
        for (const std::string& name : folder_.Names()) fs::remove(folder_.Path(name));
        WriteModel("out.onnx", "out.onnx.data", 1);
        WriteModel(in, in + ".data", 2);
        const std::vector<std::string> names = folder_.Names();
        const std::string old = WeightsOf("out.onnx");
        const std::optional<testing::RunResult> result =
            ApplyWithFault(in, "out.onnx", call, signal);
        if (!result || result->exit == 0) {
          EXPECT_EQ(WeightsOf("out.onnx"), RawFloats({2, 2}));
        } else if (signal == 0) {
          EXPECT_THAT(result->err, HasSubstr("No space left"));
          EXPECT_EQ(WeightsOf("out.onnx"), old);
          EXPECT_EQ(folder_.Names(), names);
        } else {
          EXPECT_EQ(result->exit, -signal);
          EXPECT_THAT(WeightsOf("out.onnx"), AnyOf(old, RawFloats({2, 2})));
        }
        if (result) continue;
        EXPECT_EQ(folder_.Names(), names);
        break;
      }
      EXPECT_GT(call, 6);
    }
  }
}

TEST_F(Faults, DataThatAnotherModelSharesStays) {
  WriteModel("a.onnx", "a.onnx.data", 1);
  WriteModel("b.onnx", "a.onnx.data", 1);
  WriteModel("c.onnx", "c.bin", 2);
  ASSERT_EQ(Apply("a.onnx", "a.onnx").exit, 0);
  ASSERT_EQ(Apply("c.onnx", "a.onnx").exit, 0);
  EXPECT_EQ(WeightsOf("a.onnx"), RawFloats({2, 2}));
  EXPECT_EQ(WeightsOf("b.onnx"), RawFloats({1, 1}));
  EXPECT_THAT(folder_.Names(),
              ElementsAre("a.onnx", "a.onnx.1.data", "a.onnx.data", "b.onnx", "c.bin", "c.onnx"));
}

TEST_F(Faults, ALimitOnFileSizeIsAnError) {
  folder_.Write("in.graph",
                "target onnx graph (x: f32[9000]) { y = Add(x, f32[9000](random)) return y }");
  folder_.Write("out.onnx", "old");
  EXPECT_THAT(ApplyWithLimit("in.graph", RLIMIT_FSIZE, 4096).err,
              HasSubstr("out.onnx: File too large"));
  EXPECT_EQ(folder_.Read("out.onnx"), "old");
  EXPECT_THAT(folder_.Names(), ElementsAre("in.graph", "out.onnx"));
}

TEST_F(Faults, RunningOutOfMemoryIsAnError) {
  if (std::getenv("ASAN_OPTIONS") != nullptr) GTEST_SKIP() << "the sanitizer reserves terabytes";
  std::string text = "target onnx graph (x: f32[1]) { y = Sum(x";
  for (int i = 0; i < 40; ++i) text += ", f32[8000000](0)";
  folder_.Write("in.graph", text + ") return y }");
  const testing::RunResult result = ApplyWithLimit("in.graph", RLIMIT_AS, 128 << 20);
  EXPECT_EQ(result.exit, 2);
  EXPECT_THAT(result.err, HasSubstr("out of memory"));
  EXPECT_THAT(folder_.Names(), ElementsAre("in.graph"));
}

}  // namespace
}  // namespace graft::onnx
