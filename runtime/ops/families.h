// The families of operators, each defined in the file of its name.
#pragma once

#include "engine/program/registry.h"

namespace graft::ops {

void DefineUnary(Registry& registry);
void DefineBinary(Registry& registry);
void DefineSelect(Registry& registry);
void DefineConvert(Registry& registry);
void DefineReshape(Registry& registry);
void DefineSlice(Registry& registry);
void DefineStridedSlice(Registry& registry);
void DefineRearrange(Registry& registry);
void DefinePad(Registry& registry);
void DefineGather(Registry& registry);
void DefineScatter(Registry& registry);
void DefineGenerate(Registry& registry);
void DefineReduce(Registry& registry);
void DefineSearch(Registry& registry);
void DefineNormalize(Registry& registry);
void DefineMatMul(Registry& registry);
void DefineEinsum(Registry& registry);
void DefineConv(Registry& registry);
void DefinePool(Registry& registry);
void DefineResize(Registry& registry);
void DefineQuantize(Registry& registry);
void DefineControl(Registry& registry);
void DefineSequence(Registry& registry);
void DefineSignal(Registry& registry);
void DefineRecurrent(Registry& registry);
void DefineAttention(Registry& registry);
void DefineVision(Registry& registry);
void DefineTfResize(Registry& registry);
void DefineTfKernels(Registry& registry);

}  // namespace graft::ops
