// The fields of onnx.proto that graft looks at. All others are copied.
#pragma once

#include <string_view>

#include "formats/protobuf/wire.h"

namespace graft::onnx {

using namespace protobuf;

struct ModelProto {
  static constexpr Key kIrVersion = Varint(1), kProducerName = Bytes(2),
                       kProducerVersion = Bytes(3), kDomain = Bytes(4), kModelVersion = Varint(5),
                       kDocString = Bytes(6), kGraph = Bytes(7), kOpsetImport = Bytes(8),
                       kMetadata = Bytes(14), kTrainingInfo = Bytes(20), kFunction = Bytes(25);
};

struct OpsetProto {
  static constexpr Key kDomain = Bytes(1), kVersion = Varint(2);
};

// StringStringEntryProto.
struct EntryProto {
  static constexpr Key kKey = Bytes(1), kValue = Bytes(2);
};

struct GraphProto {
  static constexpr Key kNode = Bytes(1), kName = Bytes(2), kInitializer = Bytes(5),
                       kDocString = Bytes(10), kInput = Bytes(11), kOutput = Bytes(12),
                       kValueInfo = Bytes(13), kQuantizationAnnotation = Bytes(14),
                       kSparseInitializer = Bytes(15), kMetadata = Bytes(16);
};

struct FunctionProto {
  static constexpr Key kName = Bytes(1), kInput = Bytes(4), kOutput = Bytes(5),
                       kAttribute = Bytes(6), kNode = Bytes(7), kDocString = Bytes(8),
                       kOpsetImport = Bytes(9), kDomain = Bytes(10), kAttributeDefault = Bytes(11),
                       kValueInfo = Bytes(12), kOverload = Bytes(13), kMetadata = Bytes(14);
};

struct NodeProto {
  static constexpr Key kInput = Bytes(1), kOutput = Bytes(2), kName = Bytes(3), kOpType = Bytes(4),
                       kAttribute = Bytes(5), kDocString = Bytes(6), kDomain = Bytes(7),
                       kOverload = Bytes(8), kMetadata = Bytes(9), kDeviceConfiguration = Bytes(10);
};

// NodeDeviceConfigurationProto.
struct DeviceConfigurationProto {
  static constexpr Key kSharding = Bytes(2);
};

// ShardingSpecProto.
struct ShardingProto {
  static constexpr Key kTensorName = Bytes(1);
};

struct AttributeProto {
  static constexpr Key kName = Bytes(1), kFloat = Fixed32(2), kInt = Varint(3), kString = Bytes(4),
                       kTensor = Bytes(5), kGraph = Bytes(6), kFloats = Fixed32(7),
                       kInts = Varint(8), kStrings = Bytes(9), kTensors = Bytes(10),
                       kGraphs = Bytes(11), kType = Varint(20), kReference = Bytes(21),
                       kSparseTensor = Bytes(22), kSparseTensors = Bytes(23);
};

enum class AttributeType : int64_t {
  kUndefined = 0,
  kFloat = 1,
  kInt = 2,
  kString = 3,
  kTensor = 4,
  kGraph = 5,
  kFloats = 6,
  kInts = 7,
  kStrings = 8,
  kSparseTensor = 11,
};

struct TensorProto {
  static constexpr Key kDims = Varint(1), kDataType = Varint(2), kSegment = Bytes(3),
                       kFloatData = Fixed32(4), kInt32Data = Varint(5), kStringData = Bytes(6),
                       kInt64Data = Varint(7), kName = Bytes(8), kRawData = Bytes(9),
                       kDoubleData = Fixed64(10), kUint64Data = Varint(11),
                       kExternalData = Bytes(13), kDataLocation = Varint(14);
  static constexpr int64_t kExternal = 1;  // A kDataLocation.
};

struct SparseTensorProto {
  static constexpr Key kValues = Bytes(1), kIndices = Bytes(2), kDims = Varint(3);
};

struct ValueInfoProto {
  static constexpr Key kName = Bytes(1), kType = Bytes(2);
};

// The fields of TypeProto and of the messages nested in it.
struct TypeProto {
  static constexpr Key kTensorType = Bytes(1), kDenotation = Bytes(6);
  static constexpr Key kElementType = Varint(1), kShape = Bytes(2);
  static constexpr Key kDim = Bytes(1);
  static constexpr Key kDimValue = Varint(1), kDimParam = Bytes(2);
};

// TensorAnnotation.
struct AnnotationProto {
  static constexpr Key kTensorName = Bytes(1), kParameterNames = Bytes(2);
};

struct TrainingInfoProto {
  static constexpr Key kInitialization = Bytes(1), kAlgorithm = Bytes(2),
                       kInitializationBinding = Bytes(3), kUpdateBinding = Bytes(4);
};

// Before this IR version every initializer is listed as an input, and none can be overridden.
inline constexpr int64_t kIrWithDefaults = 4;

// Dialects with such a domain declare TFLite's custom operators, which no ONNX runtime has.
inline bool IsTfliteDomain(std::string_view domain) { return domain.starts_with("tfl.custom"); }

// Returns "" for both spellings of the standard domain.
inline std::string_view CanonicalDomain(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

}  // namespace graft::onnx
