#include <map>

#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

#include "cli/common_flags.h"
#include "cli/output.h"
#include "driver/rules.h"
#include "formats/json/dialect_json.h"

namespace graft::cli {
namespace {

struct Request {
  std::vector<std::string> rules;
  std::string operators;
  bool json = false;
};

// A rule, group or pipeline, with all the targets that it is compiled for.
struct Entry {
  const Knob* knob;
  std::vector<std::string> targets;
};

std::string KindName(const Knob& knob) {
  constexpr const char* kNames[] = {"rule", "pass", "group", "pipeline"};
  return kNames[static_cast<int>(knob.kind)];
}

std::vector<std::string> NamesOf(const Knob::Phase& phase) {
  std::vector<std::string> names;
  for (const Knob::Member& member : phase.members)
    names.push_back(member.knob->name + (member.opt_in ? "?" : ""));
  return names;
}

Json ToJson(const Entry& entry) {
  const Knob& knob = *entry.knob;
  Json json = {{"name", knob.name},
               {"kind", KindName(knob)},
               {"targets", entry.targets},
               {"built_in", knob.built_in},
               {"file", knob.span.file->path},
               {"line", knob.span.line()},
               {"doc", knob.doc}};
  if (knob.kind == Knob::Kind::kRule) json["approximate"] = knob.rule.approximate;
  for (const Knob::Phase& phase : knob.phases) json["phases"].push_back(NamesOf(phase));
  return json;
}

std::string ToText(const Entry& entry) {
  const Knob& knob = *entry.knob;
  std::string text = Cat(KindName(knob), ' ', knob.name, " (", Join(entry.targets),
                         knob.rule.approximate ? "; approximate)\n" : ")\n");
  if (!knob.doc.empty()) Append(text, Indented(knob.doc, 4), '\n');
  for (const Knob::Phase& phase : knob.phases) {
    Append(text, knob.kind == Knob::Kind::kGroup ? "    = " : "    phase ", Join(NamesOf(phase)),
           phase.costly.empty() ? "" : " keep if fewer ",
           Join(phase.costly, " | ", [](const OpDef* op) { return op->name; }), '\n');
  }
  return text;
}

absl::StatusOr<Exit> ListOperators(const Catalog& catalog, const Request& flags) {
  const Dialect* dialect = catalog.FindDialect(flags.operators);
  if (dialect == nullptr) {
    return Invalid("there is no dialect `", flags.operators, "`; there are ",
                   Join(catalog.dialects(), ", ", [](const Dialect& d) { return d.name; }));
  }
  if (flags.json) {
    Print(DialectToJson(*dialect));
    return kSuccess;
  }
  for (const OpDef* op : dialect->ops) {
    Print(Cat(
        op->doc.empty() ? "" : "  /// " + absl::StrReplaceAll(op->doc, {{"\n", "\n  /// "}}) + "\n",
        "  ", op->declaration, '\n'));
  }
  return kSuccess;
}

absl::StatusOr<Exit> List(const Request& flags) {
  GRAFT_ASSIGN(const Loaded loaded, LoadRules(flags.rules));
  if (!flags.operators.empty()) return ListOperators(loaded.program->catalog, flags);
  std::map<int, Entry> entries;
  for (const Knob& knob : loaded.program->knobs) {
    entries.try_emplace(knob.order, Entry{&knob})
        .first->second.targets.push_back(knob.target != nullptr ? knob.target->name : "any");
  }
  Json json = Json::array();
  for (const auto& [order, entry] : entries) {
    if (flags.json)
      json.push_back(ToJson(entry));
    else
      Print(ToText(entry));
  }
  if (flags.json) Print(Dump(json));
  return kSuccess;
}

class ListCommand final : public Command {
  void Declare(Flags& flags) override {
    flags.Add("--rules", request_.rules, "FILE_OR_DIR", "Include these files");
    flags.Add("--operators", request_.operators, "DIALECT", "Print this dialect's declarations");
    AddJson(flags, request_.json);
  }
  absl::StatusOr<Exit> Run() override { return List(request_); }

  Request request_;
};

const Registration<ListCommand> kList(
    130, "list", "List the rules, groups and pipelines, or a dialect's operators",
    "  graft list\n  graft list --rules my.graft\n  graft list --operators onnx");

}  // namespace
}  // namespace graft::cli
