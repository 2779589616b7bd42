// The tensormap instruction, with which a kernel changes a tensor map.
#pragma once

#include "engine/lowering/decoder.h"

void decode_tensormap(struct decoder *decoder, int unused);
