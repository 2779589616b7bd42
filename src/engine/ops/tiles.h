// ldmatrix, stmatrix and movmatrix, for the matrix family. They move *tiles*, which are eight lines of 16 bytes. A
// register's row holds one, so that each line lies across four lanes.
#pragma once

#include "engine/lowering/decoder.h"

#define TILES "sync aligned shared|shared::cta? "
#define PADDED_ELEMENTS "b8x16 b6x16_p32|b4x16_p64"
#define SQUARE_TILE_FORMS TILES "m8n8 x1|x2|x4 trans? b16"

// clang-format off
#define TILE_LOAD_FORMS \
    SQUARE_TILE_FORMS ", " \
    TILES "m8n16 x1|x2|x4 " PADDED_ELEMENTS ", " \
    TILES "m16n16 x1|x2 trans " PADDED_ELEMENTS ", " \
    TILES "m16n16 x1|x2 trans b8"
#define TILE_STORE_FORMS SQUARE_TILE_FORMS ", " TILES "m16n8 x1|x2|x4 trans b8"
// clang-format on

void decode_tile_access(struct decoder *decoder, int stores);
void decode_tile_move(struct decoder *decoder, int unused);
