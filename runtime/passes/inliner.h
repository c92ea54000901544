// Replacing a node by a copy of a region.
#pragma once

#include <span>

#include "engine/ir/copier.h"
#include "engine/run/session.h"

namespace graft {

// The large constants that earlier copies have put into a graph without a parent, by that graph and
// their data. Later copies use the same ones.
using SharedWeights = absl::flat_hash_map<std::pair<RegionId, const void*>, ValueId>;

// Replaces `node`, as one rewrite, by a copy of `body` that has `arguments` for its inputs.
// Returns false if they do not fit each other, or the copy could not be written.
bool Inline(Session& session, const Pass& pass, NodeId node, RegionId body,
            std::span<const ValueId> arguments, const Resolutions& resolutions = {},
            SharedWeights* shared = nullptr);

}  // namespace graft
