// The table of all file formats, and the ways to find one in it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/descriptor.h"

namespace graft {

// These have the numbers of the public `Format`.
enum class FormatId : uint8_t { kOnnx, kGraphDef, kTflite, kCircle, kText, kJson };

// Returns every format, in the order in which messages list them and files are tested for them.
std::span<const FormatId> AllFormats();

const FormatDescriptor& DescriptorOf(FormatId format);

// Returns the format of a file with this content, if any.
std::optional<FormatId> FormatOfContent(std::string_view bytes);

// Returns the format that an extension such as ".json" asks for, if any.
std::optional<FormatId> FormatOfExtension(std::string_view extension);

// Returns the format in which runtimes take graphs of the dialect, or graph text if there is none.
// Of several such formats it returns the first, since they differ in nothing but their files.
const FormatDescriptor& NativeFormatOf(const Dialect& dialect);

// Returns "A, B or C" for a message, from the word that `spell` gives each format. An empty word
// leaves the format out.
std::string ListFormats(std::string_view (*spell)(const FormatDescriptor&));

// Returns whether writing a model of any format to the path `model` may put its data at `file`.
bool MayPutDataIn(const std::string& model, const std::string& file);

}  // namespace graft
