// Keeps track of which columns of a block's tensor memory are allocated.
#include "engine/tensor_memory.h"

#include <string.h>

// The units that have any of the columns. There must be some columns, and they must all exist.
static uint32_t units_of(uint32_t column, uint32_t count)
{
    uint32_t first = column / TENSOR_UNIT_COLUMNS;
    uint32_t last = (column + count - 1) / TENSOR_UNIT_COLUMNS;
    return (2U << last) - (1U << first);
}

bool tensor_memory_find_room(uint32_t used_units, uint32_t count, uint32_t *column)
{
    for (*column = 0; *column < TENSOR_COLUMNS; *column += count)
        if (!(used_units & units_of(*column, count)))
            return true;
    return false;
}

void tensor_memory_allocate(struct tensor_memory *memory, struct tensor_allocation allocation)
{
    memory->allocations[allocation.column / TENSOR_UNIT_COLUMNS] = allocation;
    memory->used_units |= units_of(allocation.column, allocation.count);

    for (unsigned lane = 0; lane < TENSOR_LANES; lane++)
        memset(&memory->cells[lane][allocation.column], 0, allocation.count * sizeof(uint32_t));
}

void tensor_memory_free(struct tensor_memory *memory, uint32_t column, uint32_t count)
{
    uint32_t end = column + count;
    memory->used_units &= ~units_of(column, count);

    for (uint32_t unit = column / TENSOR_UNIT_COLUMNS; unit < end / TENSOR_UNIT_COLUMNS; unit++) {
        struct tensor_allocation rest = memory->allocations[unit];
        memory->allocations[unit] = (struct tensor_allocation){0};
        if (rest.column + rest.count <= end)
            continue;

        rest.count -= end - rest.column;
        rest.column = end;
        memory->allocations[end / TENSOR_UNIT_COLUMNS] = rest;
    }
}

bool tensor_memory_holds(const struct tensor_memory *memory, uint32_t column, uint32_t count)
{
    if (!memory || count > TENSOR_COLUMNS || column > TENSOR_COLUMNS - count)
        return false;
    return !(units_of(column, count) & ~memory->used_units);
}
