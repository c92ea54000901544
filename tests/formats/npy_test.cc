#include "formats/npy.h"

#include <gmock/gmock.h>

#include "engine/ir/random_tensor.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

std::string File(std::string_view header, std::string_view data) {
  return Cat("\x93NUMPY\1\0"s, static_cast<char>(header.size()), '\0', header, data);
}

std::string Error(std::string_view bytes) { return ParseNpy(bytes).status().ToString(); }

TEST(Npy, ReadsBackWhatItWrites) {
  for (const DType dtype : {DType::kBool, DType::kU8, DType::kI64, DType::kF16, DType::kF64}) {
    for (const Shape& shape : {Shape{}, Shape{3}, Shape{2, 0}, Shape{2, 1, 3}}) {
      const Tensor tensor = RandomTensor(dtype, shape, "seed", {-9, 9});
      const std::string bytes = Must(EncodeNpy(tensor));
      EXPECT_EQ((bytes.size() - tensor.bytes().size()) % 64, 0);
      EXPECT_TRUE(Must(ParseNpy(bytes)) == tensor);
    }
  }
}

TEST(Npy, WritesTheHeaderAsNumPyDoes) {
  EXPECT_THAT(Must(EncodeNpy(Tensor::Zeros(DType::kBF16, {3}))),
              HasSubstr("{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }  "));
}

TEST(Npy, ReadsBigEndianColumns) {
  const Tensor tensor = Must(ParseNpy(File(
      "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}", "\0\1\0\4\0\2\0\5\0\3\0\6"s)));
  ASSERT_EQ(tensor.shape(), (Shape{2, 3}));
  for (int i = 0; i < 6; ++i) EXPECT_EQ(tensor.GetInt(i), i + 1);
}

TEST(Npy, NamesWhatIsWrong) {
  EXPECT_THAT(Error("PK\3\4"), HasSubstr(".npz"));
  EXPECT_THAT(Error(File("{'descr': '|O', 'shape': (1,)}", "x")), HasSubstr("objects"));
  EXPECT_THAT(Error(File("{'descr': '<f4', 'shape': (2,)}", "1234")), HasSubstr("needs 8 bytes"));
  EXPECT_THAT(Error(File("{'descr': '<f4', 'shape': (-1,)}", "")), HasSubstr("damaged"));
  const std::string whole = Must(EncodeNpy(Tensor::Zeros(DType::kI8, {2})));
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_FALSE(ParseNpy(whole.substr(0, size)).ok()) << size;
}

}  // namespace
}  // namespace graft::testing
