// Which bytes a tensor copy moves. In every mode, its box is a list of *rows* of equal length. A row is unbroken in
// global memory, and the rows follow each other in shared memory, where a swizzle then permutes their 16-byte chunks.
#pragma once

#include "base/memory.h"
#include "cuda/tensor_map.h"

enum tensor_mode { TENSOR_TILED, TENSOR_FOUR_ROWS, TENSOR_IM2COL };

enum { GATHERED_ROWS = 4 };

// What an instruction asks of a map.
struct tensor_request {
    enum tensor_mode mode;
    bool stores;
    unsigned rank;
    int32_t coordinates[TENSOR_MOST_DIMENSIONS]; // With TENSOR_FOUR_ROWS, they are a column and then four rows.
    uint16_t offsets[TENSOR_MOST_IMAGE_DIMENSIONS];
};

struct tensor_row {
    uint64_t address;    // Where it would start in global memory, even if it starts outside the tensor.
    uint32_t first, end; // The range of its bytes that lie inside the tensor. It starts with a whole chunk.
};

struct tensor_box {
    VEC(struct tensor_row) rows; // The owner frees it.
    uint32_t row_bytes;
    uint32_t pitch; // From one row to the next in shared memory.
};

// Says why a GPU would not make the copy, or gives false. The map itself must have no problem.
bool tensor_request_is_illegal(const struct tensor_map *map, const struct tensor_request *request, char *why,
                               size_t why_size);

// Replaces the box's rows with those of a legal request.
void tensor_box_find(struct tensor_box *box, const struct tensor_map *map, const struct tensor_request *request);

// Where the chunk is that would have this shared address without the map's swizzle.
uint64_t tensor_swizzled_address(const struct tensor_map *map, uint64_t address);
