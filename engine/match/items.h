// The patterns of a phase with their variables and conditions erased, hash-consed into items. An
// item is an operator with tests: that a parameter is a certain literal, or that an operand is
// matched by one of a set of items. Items may match too much, never too little.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/program/program.h"

namespace graft {

struct ItemSets {
  // The item that every constant matches.
  static constexpr uint32_t kConstant = 0;

  struct Test {
    bool is_operand;
    int index;        // The position of the operand or the parameter.
    uint64_t tested;  // An index into `sets` for an operand, and a literal's hash for a parameter.
    std::optional<int64_t> number = {};  // The literal, if it is an integer.
    auto operator<=>(const Test&) const = default;
  };
  struct Item {
    const OpDef* op = nullptr;
    std::vector<Test> tests;
    std::vector<uint32_t> rules;  // The rules whose root this item is.
  };

  // An item comes after those that it tests for, except where a chain leads back to its own link.
  std::vector<Item> items;
  std::vector<std::vector<uint32_t>> sets;
};

// Returns the items of these rules, each of which is known by its index in `rules`.
ItemSets ItemsOfRules(std::span<const Rule* const> rules);

}  // namespace graft
