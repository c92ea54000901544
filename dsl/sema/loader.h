// From rule files to a program.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "dsl/syntax/diagnostics.h"
#include "engine/base/status.h"
#include "engine/ir/graph.h"
#include "engine/program/program.h"

namespace graft {

struct LoadRequest {
  std::shared_ptr<const Registry> registry;
  // The built-in files, whose names are visible everywhere. Their texts must outlive the program.
  std::vector<SourceFile> built_in;
  // The user's files, and how to read them and those that they import.
  std::vector<std::string> paths;
  std::function<absl::StatusOr<std::string>(const std::string& path)> read;
  // Which files' `test` blocks to load.
  enum class Tests : uint8_t { kNone, kOwn, kBuiltIn } tests = Tests::kNone;
  // If this is not empty, built-in files may be left out that serve neither models of these
  // dialects nor the user's files.
  std::vector<std::string> dialects;
  // If set, these are all the built-in transforms that will be named, and items may be left out
  // that neither they nor the user's files use. Empty `dialects` then mean that no model comes.
  std::optional<std::vector<std::string>> names;
};

// A `test` block, for one target.
struct TestCase {
  std::string name;
  Span span;  // Covers the name.
  const Dialect* target;
  std::span<const Group::Member> apply;  // Tests that apply the same have the same span.
  // Each call reads the graph anew, so that one copy can be rewritten and another not.
  std::function<Graph()> graph;
  std::function<Graph()> expected;  // Null for `expect unchanged`.
};

struct Loaded {
  std::shared_ptr<const Program> program;
  std::vector<TestCase> tests;
  // The transforms that have an error, or use what has. They must not be run. They are left out of
  // `program->transforms`, but not out of the lists of each kind, such as `program->rules`.
  absl::flat_hash_set<const Transform*> faulty;
};

// Checks every file for each of its targets. The error's message repeats the diagnostics.
absl::StatusOr<Loaded> Load(const LoadRequest& request, Diagnostics& diagnostics);

// Like Load, but for tools: errors in the files only add diagnostics. The program then has all the
// syntax trees (`parsed`) and dialects, and the transforms and tests that no error touches. Fails
// only if one of `request.paths` cannot be read.
absl::StatusOr<Loaded> LoadDespiteErrors(const LoadRequest& request, Diagnostics& diagnostics);

}  // namespace graft
