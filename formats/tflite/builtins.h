// The builtin operators of TFLite and Circle: their codes, and the layouts of their options.
#pragma once

#include <span>
#include <string_view>

#include "formats/tflite/record.h"
#include "formats/tflite/tflite.h"

namespace graft::tflite {

// A field of an operator's table of options. It holds the declaration's parameter of that name.
struct Option {
  enum class Role : uint8_t {
    kZeroIfAbsent,
    kOneIfAbsent,
    kDeprecated,  // No parameter stands for it, and runtimes ignore it.
    kUndeclared,  // No parameter stands for it, so a node that has it is read as undeclared.
  };

  std::string_view name;
  FieldType type;
  Role role = Role::kZeroIfAbsent;

  bool is_param() const { return role == Role::kZeroIfAbsent || role == Role::kOneIfAbsent; }
};

struct Builtin {
  int code;
  std::string_view name;  // The operator's name in the dialect.
  // The tag of its options in their union: negated if that is the second union, and 0 for none.
  int tag = 0;
  std::span<const Option> options;  // By slot.
};

inline constexpr int kCustomCode = 32;

std::span<const Builtin> BuiltinsOf(TfliteFlavor flavor);

// Returns null if the flavor has no such operator.
const Builtin* FindBuiltin(int code, TfliteFlavor flavor);
const Builtin* FindBuiltin(std::string_view name, TfliteFlavor flavor);

}  // namespace graft::tflite
