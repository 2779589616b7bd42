// What a record is made of. Each step of a warp leaves a *write* for each row of registers or of memory that it
// changed, with the values. A write does not say where its sources came from: that is looked up only when it is traced.
//
// Writes are kept in *segments*, each for an interval of time. A segment lists its writes by *cell*, which is a
// register or a few bytes of memory, so the last writer of a place is a binary search away. A segment can be emptied to
// save memory. It then still knows which cells it wrote, so a search seldom has to record it again.
#pragma once

#include "dataflow/dataflow.h"
#include "engine/warp_state.h"

// A flow_call, with what only the record needs.
struct call_chain {
    struct flow_call call;
    const struct code *code;
};

// The values of some lanes. Most rows of addresses and indices rise evenly, and then need only two numbers.
struct packed_row {
    uint32_t lanes;
    uint8_t value_bytes; // It is zero if the values rise evenly. `words` then has lane 0's value, and the rise.
    uint64_t words[];
};

enum flow_write_kind {
    // These write one register of each lane.
    WRITE_RESULT,  // The op's result `index`.
    WRITE_MEETING, // The same, of a warp-wide instruction.
    WRITE_TALLY,   // The result of a barrier that reduces.
    WRITE_CLEARED, // A call begins with it unwritten.

    WRITE_PASSED, // A part of an argument or of a result, in a register or in local memory.

    // These write `size` bytes at each lane's address.
    WRITE_STORED,  // Element `index` of a store.
    WRITE_UPDATED, // Element `index` of an atomic. Its lanes take effect one by one.
    WRITE_FOREIGN, // Another cluster's write to global memory. It has no values.

    // These write a span.
    WRITE_SPAN,      // Any other op's write to memory.
    WRITE_FORGOTTEN, // A new frame's stack, or tensor memory that is freed.

    WRITE_BRANCH, // It changes nothing. Its values say which lanes jumped.
};

// A register of some frame, a constant or a special register.
struct operand_row {
    uint32_t frame_offset;
    slot_t slot;
};

struct meeting_detail {
    uint32_t absent;                     // The lanes whose shuffle read one that took no part.
    uint32_t peers[WARP_SIZE];           // Whose values went into each lane's result.
    const struct operand_row *elsewhere; // Each lane's first source, or null if all were at the same op.
};

// Some lanes that took part in a barrier's reduction.
struct voters {
    struct operand_row vote;
    uint32_t lanes;
    uint16_t warp;
};

struct tally_detail {
    size_t count;
    struct voters voters[];
};

// One end of an argument or a result. If the slot is NO_SLOT, it is in local memory.
struct passed_end {
    const struct call_chain *chain;
    struct operand_row row;
    uint64_t address; // A generic address, or else how many bytes into the register.
};

struct passed_detail {
    struct passed_end to, from;
};

struct span_detail {
    uint64_t start; // As `cell_address` gives it.
    uint32_t size;
    const uint8_t *bytes;             // What it left there. WRITE_FORGOTTEN has none.
    const struct flow_layout *layout; // It is null if the op does not say where its bytes came from.
};

struct write {
    const struct op *op;
    const struct call_chain *chain;
    uint64_t time;
    const struct packed_row *values;
    union {
        const struct packed_row *addresses; // Of element 0 of a load, a store or an atomic.
        const struct flow_layout *layout;   // Of the result of a matrix instruction.
        uint32_t first_chosen;              // The lanes in which a selection gave its first source.
        const struct meeting_detail *meeting;
        const struct tally_detail *tally;
        const struct passed_detail *passed;
        const struct span_detail *span;
    };
    const struct packed_row *old_values; // Of WRITE_UPDATED.

    uint32_t serial; // It rises through a segment.
    uint32_t lanes;
    uint32_t frame_offset;
    uint16_t warp; // Its number in the cluster.
    uint16_t index;
    uint8_t kind; // enum flow_write_kind
    uint8_t size;
};

struct flow_segment {
    uint64_t start, end; // Its writes' times are from `start` up to `end`.
    bool is_loaded;
    uint64_t last_used;
    size_t bytes;

    struct arena arena;
    uint32_t write_count;
    struct number_map cells;
    struct name_map layouts, layout_parts; // layouts.c shares equal ones through these.

    struct number_map summary; // While it is not loaded, the lanes or the bytes that it wrote in each cell.
};

// Cells that are not in an `enum flow_space`. Each warp has one, at address 0.
enum { BRANCH_SPACE = FLOW_IN_SPECIAL };

// What a search is for: some bytes, as one lane of one warp sees them.
struct sought {
    unsigned space; // enum flow_space, or BRANCH_SPACE
    uint16_t warp;
    unsigned lane;
    uint32_t warps_per_block;
    uint64_t address; // As `cell_address` gives it.
    unsigned size;
    uint64_t time;
    uint32_t order;
};

// A write of some of the bytes that were sought.
struct found_write {
    const struct write *write;
    unsigned lane;       // The one that wrote them.
    uint64_t start, end; // All that this lane wrote. For a register these mean nothing.
};

// The space of a generic address.
enum flow_space space_of_address(uint64_t address);

// The address by which the whole cluster names what a block of this rank names so.
uint64_t cell_address(uint64_t address, uint32_t rank);

// The address of a register within its warp. Its bytes follow on from there.
static inline uint64_t register_address(struct operand_row row)
{
    return (uint64_t)row.frame_offset + slot_offset(row.slot);
}

static inline uint64_t tensor_address(uint32_t rank, uint64_t offset)
{
    return (uint64_t)rank << 32 | offset;
}

// What these give lasts until the segment is emptied.
void *segment_allocate(struct flow_segment *segment, size_t size);
void *segment_copy(struct flow_segment *segment, const void *bytes, size_t size);
const struct packed_row *segment_pack(struct flow_segment *segment, const uint64_t values[WARP_SIZE], uint32_t lanes);
const struct write *segment_add(struct flow_segment *segment, const struct write *write);

uint64_t packed_value(const struct packed_row *row, unsigned lane);

// Lists the write, which must be the latest, under the cells of some bytes.
void segment_list(struct flow_segment *segment, const struct write *write, unsigned space, uint64_t address,
                  uint64_t size, uint32_t lanes);

// Finds the last write of any of the bytes. The segment must be loaded.
bool segment_find(const struct flow_segment *segment, const struct sought *sought, struct found_write *found);

// For a segment that is not loaded. It may give true though there is no such write.
bool segment_may_have(const struct flow_segment *segment, const struct sought *sought);

// Frees the writes, and keeps the summary.
void segment_empty(struct flow_segment *segment);
// Frees the summary too.
void segment_release(struct flow_segment *segment);

// Whether the op is a selp or a slct, whose results have `first_chosen`.
bool is_selection(const struct code *code, const struct op *op);
