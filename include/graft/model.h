// Loading and saving models.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "graft/graph.h"
#include "graft/rules.h"

namespace graft_v1 {

enum class Format : uint8_t { kOnnx, kGraphDef, kTflite, kCircle, kText, kJson };

// A graph, with whatever else its file held. It belongs for life to one rule set, which declares
// its operators. Types are worked out as they are asked for, so even reading is for one thread at a
// time. A model that has been moved from can only be assigned to or destroyed.
class Model {
 public:
  // The format comes from the content. Weights stay in the mapped file, which may be replaced but
  // must not be truncated or written to while the model, or a tensor of it, lives.
  static absl::StatusOr<Model> Load(const RuleSet& rules, const std::string& path);
  // From the content of a file. An ONNX model with external data needs Load.
  static absl::StatusOr<Model> Parse(const RuleSet& rules, std::string bytes);

  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  // Writes the model's own format, or text or JSON if the name ends in .graph or .json. Text and
  // JSON become their dialect's file if it ends in .onnx, .tflite, .circle or .pb. The file appears
  // whole or not at all, and may be the one that was loaded. `warnings`, unless null, is told of
  // metadata that a changed model cannot keep.
  absl::Status Save(const std::string& path, std::vector<std::string>* warnings = nullptr);
  // The content of such a file, with any external data inside. Fails for a format that Save would
  // not write either.
  absl::StatusOr<std::string> Serialize(Format format,
                                        std::vector<std::string>* warnings = nullptr);

  // What it was loaded from; kText if it was built.
  Format format() const;
  // "onnx", "tfl", "tf", or a dialect of the rule set's own.
  std::string dialect() const;
  // That dialect's, such as an ONNX opset.
  int version() const;

  Graph graph() const;
  // The graphs that nodes call by name or number: ONNX's functions, TFLite's further subgraphs.
  std::vector<Graph> functions() const;

 private:
  friend Bridge;
  struct Rep;
  explicit Model(std::unique_ptr<Rep> rep);
  std::unique_ptr<Rep> rep_;
};

}  // namespace graft_v1
