// circle2circle's command line, and the table of its flags in the manual.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include "tests/support/folder.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using Args = std::vector<std::string>;

class Circle2Circle : public ::testing::Test {
 protected:
  Circle2Circle() {
    folder_.Write("in.graph", R"(target tfl graph (x: f32[1, 2, 2, 2]) {
      conv = Conv2D(x, f32[2, 1, 1, 2](random), f32[2](0), padding: SAME)
      y = Relu(Add(Mul(conv, f32[2](2, 3)), Cast(i32[2](4, 5), out_data_type: F32)))
      z = Mul(x, Rsqrt(Add(Mean(Mul(x, x), [3], keep_dims: true), 0.001)))
      return y, z
    })");
    Convert("in.circle");
  }

  void Convert(const std::string& name) {
    const RunResult run = folder_.Run({"apply", "in.graph", "-o", name, "--pipeline", "none"});
    ASSERT_EQ(run.exit, 0) << run.err;
  }

  RunResult Run(Args flags, const std::string& model = "in.circle") {
    flags.insert(flags.begin(), "circle2circle");
    flags.insert(flags.end(), {model, "out"});
    return folder_.Run(flags);
  }

  std::string Shown(const std::string& name) { return folder_.Run({"show", name}).out; }

  void ExpectError(const RunResult& run, const std::string& text) {
    EXPECT_EQ(run.exit, 2);
    EXPECT_THAT(run.err, HasSubstr(text));
    EXPECT_FALSE(std::filesystem::exists(folder_.Path("out")));
  }

  Folder folder_;
};

TEST_F(Circle2Circle, RunsJustTheFlagsThatAreGiven) {
  ASSERT_EQ(Run({}).exit, 0);
  EXPECT_EQ(Shown("out"), Shown("in.circle"));

  const RunResult run = Run({"--fuse_batchnorm_with_conv", "--fold_cast"});
  EXPECT_EQ(Cat(run.exit, run.out, run.err), "0");
  EXPECT_THAT(Shown("out"), AllOf(HasSubstr("f32[2](4, 5)"), Not(HasSubstr("Cast")),
                                  HasSubstr("Relu("), HasSubstr("Rsqrt(")));
  EXPECT_EQ(folder_.Read("out").substr(4, 4), "CIR0");
  EXPECT_EQ(Run({"-V", "--fuse_batchnorm_with_conv"}).out, "      1  fuse_mul_with_conv\n");
}

TEST_F(Circle2Circle, IsTheCommandOfAProgramOfThatName) {
  namespace fs = std::filesystem;
  fs::create_symlink(fs::read_symlink("/proc/self/exe").replace_filename("graft"),
                     folder_.Path("circle2circle"));
  const std::string command =
      Cat("cd '", folder_.Path(""), "' && ./circle2circle --version >version",
          " && ./circle2circle --fuse_rmsnorm in.circle out");
  ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  EXPECT_THAT(Shown("out"), HasSubstr("RmsNorm("));
  EXPECT_THAT(folder_.Read("version"), HasSubstr("graft "));
}

TEST_F(Circle2Circle, WarnsOfWhatTfliteCannotHold) {
  Convert("in.tflite");
  const RunResult run = Run({"--fuse_rmsnorm"}, "in.tflite");
  EXPECT_EQ(run.exit, 0);
  EXPECT_THAT(run.err, HasSubstr("only Circle has RmsNorm"));
  EXPECT_EQ(Shown("out"), Shown("in.tflite"));
  EXPECT_EQ(Run({"--fuse_rmsnorm", "--mute_warnings"}, "in.tflite").err, "");
}

TEST_F(Circle2Circle, BadUsageIsAnError) {
  ExpectError(Run({"--sparsify_tensor", "w", "--sparsify_block_size", "2,2"}), "does not sparsify");
  ExpectError(Run({"--quantize_with_minmax", "float32", "uint8", "layer"}), "does not quantize");
  ExpectError(Run({"--fuse_nothing"}), "--fuse_nothing");
  ExpectError(Run({"--nchw_to_nhwc_input_shape"}), "needs --convert_nchw_to_nhwc");
  ExpectError(Run({"third"}), "takes two files");
  ExpectError(Run({}, "absent.circle"), "absent.circle");
  folder_.Write("in.graph", "target onnx graph (x: f32[1]) { y = Neg(x) return y }");
  Convert("in.onnx");
  ExpectError(Run({}, "in.onnx"), "neither a Circle nor a TFLite model");
  ExpectError(Run({}, "in.graph"), "neither a Circle nor a TFLite model");
}

// The long flags among the words of `text`.
Args FlagsIn(const std::string& text) {
  Args flags = absl::StrSplit(text, absl::ByAnyChar(" ,`\n"));
  std::erase_if(flags, [](const std::string& word) { return !word.starts_with("--"); });
  return flags;
}

// What a name stands for, as the table spells it.
void AddMembers(const Transform& transform, Args& members) {
  if (transform.kind != Transform::Kind::kGroup) {
    members.push_back(Cat('`', transform.name, IsApproximate(transform) ? "` ≈" : "`"));
    return;
  }
  for (const Group::Member& member : transform.As<Group>()->members)
    AddMembers(*member.transform, members);
}

TEST_F(Circle2Circle, TheManualHasEachFlagWithItsRules) {
  std::ifstream page(SourcePath("docs/circle2circle.md"));
  std::set<std::string> listed = {"--help", "--plugin"};
  Args covered;
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with("| `--")) continue;
    const Args cells = absl::StrSplit(line, '|');
    for (const std::string& flag : FlagsIn(cells[1])) {
      listed.insert(flag);
      Args members;
      for (const Transform& transform : BuiltIns()->transforms) {
        if (transform.name == flag.substr(2) &&
            (transform.target == nullptr || transform.target->name == "tfl"))
          AddMembers(transform, members);
      }
      EXPECT_EQ(absl::StripAsciiWhitespace(cells[2]), Join(members)) << flag;
      if (cells[3].starts_with(" Not covered")) {
        const std::string why = cells[3].substr(cells[3].find(':'));
        ExpectError(Run({flag}), Cat(flag, " is not covered", why.substr(0, why.rfind('.'))));
      } else {
        covered.push_back(flag);
      }
    }
  }
  const Args offered = FlagsIn(folder_.Run({"circle2circle", "--help"}).out);
  EXPECT_THAT(listed, ::testing::ContainerEq(std::set(offered.begin(), offered.end())));
  const RunResult run = Run(covered);
  EXPECT_EQ(run.exit, 0) << run.err;
}

}  // namespace
}  // namespace graft::testing
