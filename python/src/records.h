// What the library reports, as the dataclasses of graft.reports.
#pragma once

#include "python.h"

namespace graft::python {

nb::object RecordOf(const Diagnostic& diagnostic);
nb::object RecordOf(const Report& report);
nb::object RecordOf(const Explanation::Miss& miss);
nb::object RecordOf(const Explanation::Firing& firing);
nb::object RecordOf(const Difference::Change& change);
nb::object RecordOf(const Verdict& verdict);
nb::object RecordOf(const ConditionVerdict& verdict);
nb::object RecordOf(const Proof& proof);
nb::object RecordOf(const TestOutcome& test);
nb::object RecordOf(const LintReport::Warning& warning);

template <typename Item>
nb::list RecordsOf(const std::vector<Item>& items) {
  return Each(items, [](const Item& item) { return RecordOf(item); });
}

}  // namespace graft::python
