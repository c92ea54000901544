// Graph text as a file format (docs/graph-text.md). Its reader and printer are in dsl/graph/, since
// the tests in rule files use them too.
#pragma once

#include "formats/descriptor.h"

namespace graft {

extern const FormatDescriptor kGraphTextFormat;

}  // namespace graft
