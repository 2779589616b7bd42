// The size of a grid or block, or a position in one.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct dim3 {
    uint32_t x, y, z;
};

static inline uint64_t dim3_volume(struct dim3 size)
{
    return (uint64_t)size.x * size.y * size.z;
}

static inline bool dim3_equal(struct dim3 a, struct dim3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

// Whether `whole` can be cut into equal pieces of the size `part`.
static inline bool dim3_divides(struct dim3 part, struct dim3 whole)
{
    return part.x && part.y && part.z && whole.x % part.x == 0 && whole.y % part.y == 0 && whole.z % part.z == 0;
}

// CUDA numbers positions with x varying fastest. dim3_index is the inverse.
static inline struct dim3 dim3_position(struct dim3 size, uint64_t index)
{
    return (struct dim3){(uint32_t)(index % size.x), (uint32_t)(index / size.x % size.y),
                         (uint32_t)(index / size.x / size.y)};
}

static inline uint64_t dim3_index(struct dim3 size, struct dim3 position)
{
    return ((uint64_t)position.z * size.y + position.y) * size.x + position.x;
}
