// Makes places, and takes parts of them. Only dataflow/ sees this.
//
// A place's `address` is a register_address or a tensor_address, a constant's own bits, or a special register's offset
// in the warp's `specials`.
#pragma once

#include "dataflow/record.h"

static inline uint16_t thread_number(unsigned warp, unsigned lane)
{
    return (uint16_t)(warp * WARP_SIZE + lane);
}

// The rank of the thread's block.
uint32_t rank_of_thread(const struct dataflow *record, uint16_t thread);

// How many bytes a lane has in a row.
unsigned slot_bytes(slot_t slot);

// The whole of what one thread has in a row.
struct flow_place place_of_row(struct operand_row row, uint16_t thread, uint64_t time);

// The address is a generic one, with or without the rank of the thread's own block.
struct flow_place place_in_memory(const struct dataflow *record, uint64_t address, unsigned size, uint16_t thread,
                                  uint64_t time);

struct flow_place place_part(struct flow_place place, unsigned offset, unsigned size);

// What a search for the place's last writer is for.
struct sought sought_of_place(const struct dataflow *record, struct flow_place place);

// `size` bytes of a value, from `offset` on.
static inline uint64_t value_part(uint64_t value, unsigned offset, unsigned size)
{
    return low_bits(value >> offset * 8, size * 8);
}
