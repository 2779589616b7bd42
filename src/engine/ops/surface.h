// Loads and stores through surface objects, which move bytes and convert nothing.
#pragma once

#include "engine/lowering/decoder.h"

void decode_surface(struct decoder *decoder, int stores);
