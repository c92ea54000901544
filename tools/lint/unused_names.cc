// Works on the syntax, where a pattern's names still have their spelling and their places.
#include <absl/strings/ascii.h>

#include "tools/lint/lints.h"

namespace graft::lint {
namespace {

class NameTracker {
 public:
  std::vector<Finding> Check(const Syntax& item) {
    if (item.tag == Tag::kRule) {
      for (const Syntax& part : item.children.subspan(1)) CheckPart(part);
    } else if (item.tag == Tag::kFunction) {
      for (const Syntax& parameter : item[1].children) Bind(parameter, "write `_`, or remove it");
      Expression(item[2]);
    } else if (item.tag == Tag::kPattern) {
      for (const Syntax& parameter : item[1].children) names_.push_back({parameter.span, "", true});
      Pattern(item[2]);
    }
    Leave(0);
    return std::move(findings_);
  }

 private:
  struct Name {
    Span span;
    const char* remedy;
    bool used = false;
  };

  Name* Find(std::string_view text) {
    const auto found =
        std::ranges::find(names_, text, [](const Name& name) { return name.span.text(); });
    return found == names_.end() ? nullptr : &*found;
  }

  bool Use(const Syntax& syntax) {
    Name* name = Find(syntax.text());
    if (name != nullptr) name->used = true;
    return name != nullptr;
  }

  void Bind(const Syntax& target, const char* remedy) {
    for (const Syntax& item : target.children) Bind(item, "write `_`");
    if (target.tag == Tag::kName && absl::ascii_islower(target.text()[0]))
      names_.push_back({target.span, remedy});
  }

  // Ends the scope of all but the first `count` names.
  void Leave(size_t count) {
    for (const Name& name : std::span(names_).subspan(count)) {
      if (!name.used)
        findings_.push_back(
            {name.span, Cat('`', name.span.text(), "` is never used; ", name.remedy)});
    }
    names_.resize(count);
  }

  void CheckPart(const Syntax& part) {
    if (part.tag == Tag::kLet) {
      Expression(part[1]);
      Bind(part[0], "remove it, or write `let _` to keep it as a condition");
    } else if (part.tag == Tag::kWhere || part.tag == Tag::kReplace) {
      Expression(part);
    } else if (part.tag != Tag::kOptions) {
      Pattern(part);
    }
  }

  // A second mention in a pattern is a use, since it asks for the same value.
  void Pattern(const Syntax& syntax) {
    if (syntax.tag == Tag::kEither) return Alternatives(syntax);
    if (syntax.tag == Tag::kVariable && !Use(syntax[0]))
      Bind(syntax[0], "write `_` if it does not matter");
    if (syntax.tag == Tag::kAt && !Use(syntax[0])) Bind(syntax[0], "remove it and its `@`");
    for (const Syntax& child : syntax.children) Pattern(child);
  }

  // Each binds the same names, which is no use of them.
  void Alternatives(const Syntax& either) {
    const size_t outer = names_.size();
    std::vector<Name> bound;
    for (const Syntax& alternative : either.children) {
      Pattern(alternative);
      std::ranges::copy(std::span(names_).subspan(outer), std::back_inserter(bound));
      names_.resize(outer);
    }
    for (const Name& name : bound) {
      if (Name* same = Find(name.span.text()))
        same->used |= name.used;
      else
        names_.push_back(name);
    }
  }

  void Expression(const Syntax& syntax) {
    const size_t outer = names_.size();
    if (syntax.tag == Tag::kName) {
      Use(syntax);
    } else if (syntax.tag == Tag::kIs) {
      Pattern(syntax);
    } else if (syntax.tag == Tag::kList && syntax.Find(Tag::kFor) != nullptr) {
      for (const Syntax& clause : syntax.children.subspan(1)) {
        Expression(clause.children.back());
        if (clause.tag != Tag::kFilter) Bind(clause[0], "write `_`");
      }
      Expression(syntax[0]);
    } else {
      const bool has_label = syntax.tag == Tag::kNamed || syntax.tag == Tag::kField;
      for (const Syntax& child : syntax.children.subspan(has_label ? 1 : 0)) Expression(child);
    }
    Leave(outer);
  }

  std::vector<Name> names_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> UnusedNames(const Syntax& item) { return NameTracker().Check(item); }

}  // namespace graft::lint
