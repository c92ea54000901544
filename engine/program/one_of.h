// The variant type that patterns, expressions and clauses are made of.
#pragma once

#include <type_traits>
#include <utility>
#include <variant>

#include "engine/base/assert.h"

namespace graft {

// Holds a value of one of the types `Forms`. Wherever a type is asked for, a base class that
// several forms share will do too.
template <typename... Forms>
class OneOf {
 public:
  template <typename Form>
    requires(std::is_same_v<Form, Forms> || ...)
  OneOf(Form form) : form_(std::in_place_type<Form>, std::move(form)) {}

  // Returns the value if it is a T, and null otherwise.
  template <typename T>
  const T* As() const {
    static_assert((std::is_base_of_v<T, Forms> || ...));
    const T* found = nullptr;
    (void)(Find<Forms>(found) || ...);
    return found;
  }
  template <typename T>
  T* As() {
    return const_cast<T*>(std::as_const(*this).template As<T>());
  }

  // Returns whether the value has any of these types.
  template <typename... Ts>
  bool Is() const {
    return ((As<Ts>() != nullptr) || ...);
  }

  // Returns the value, which must be a T.
  template <typename T>
  const T& Get() const {
    const T* found = As<T>();
    GRAFT_ASSERT(found != nullptr);
    return *found;
  }
  template <typename T>
  T& Get() {
    return const_cast<T&>(std::as_const(*this).template Get<T>());
  }

  bool HasFormOf(const OneOf& other) const { return form_.index() == other.form_.index(); }

  // Calls the case that takes the value. It does not compile unless every form has a case, so a new
  // form shows each place that must learn of it. No case should therefore take `auto`.
  template <typename... Cases>
  decltype(auto) Visit(Cases... cases) const {
    struct Overloads : Cases... {
      using Cases::operator()...;
    };
    return std::visit(Overloads{cases...}, form_);
  }

 private:
  template <typename Form, typename T>
  bool Find(const T*& found) const {
    if constexpr (std::is_base_of_v<T, Form>) {
      if (std::holds_alternative<Form>(form_)) {
        found = std::get_if<Form>(&form_);
        return true;
      }
    }
    return false;
  }

  std::variant<Forms...> form_;
};

}  // namespace graft
