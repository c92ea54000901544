// Finding a model's format, and choosing that of an output.
#include "formats/table/table.h"

#include <gmock/gmock.h>

#include "driver/model.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::HasSubstr;

// Returns a model that was read from a file of the format.
Model ModelIn(Format format) {
  const FormatDescriptor& descriptor = DescriptorOf(format);
  Graph graph = GraphFrom(Cat("target ", descriptor.is_text() ? "onnx" : descriptor.dialect,
                              " graph (x: f32[2]) { y = Relu(x) return y }"));
  std::string bytes;
  Must(WriteModel(graph, format, Destination(&bytes)));
  return Must(ParseModel(bytes, BuiltIns()));
}

TEST(FormatTable, EachFormatIsFoundByItsContentAndItsExtension) {
  for (const Format format : AllFormats()) {
    EXPECT_EQ(ModelIn(format).format, format);
    EXPECT_EQ(FormatOfExtension(DescriptorOf(format).extension), format);
  }
}

TEST(FormatTable, AModelIsNotWrittenUnderAnotherFormatsExtension) {
  for (const Format from : AllFormats()) {
    const Model model = ModelIn(from);
    for (const char* path : {"out", "out.bin", "-"})
      EXPECT_EQ(Must(OutputFormat(model, path)), from);
    if (DescriptorOf(from).is_text()) continue;
    for (const Format to : AllFormats()) {
      const auto format = OutputFormat(model, Cat("out", DescriptorOf(to).extension));
      if (to == from || DescriptorOf(to).is_text()) {
        EXPECT_EQ(Must(format), to);
      } else if (from == Format::kOnnx && to == Format::kGraphDef) {
        EXPECT_EQ(Must(format), Format::kOnnx);  // Both are called .pb.
      } else {
        EXPECT_THAT(Cat(format.status().message()), HasSubstr("does not convert between"));
      }
    }
  }
}

TEST(FormatTable, TfliteCustomOperatorsAreNotForOnnx) {
  for (const char* domain : {"tfl.custom", "tfl.custom.tensorflow", "tfl.custom:npu-scale"}) {
    const Dialect dialect = {.name = "custom", .domain = domain};
    EXPECT_TRUE(DescriptorOf(Format::kTflite).hosts(dialect));
    EXPECT_FALSE(DescriptorOf(Format::kOnnx).hosts(dialect));
  }
}

}  // namespace
}  // namespace graft::testing
