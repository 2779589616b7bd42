// Turns threads, registers and addresses into places, and back.
#include "dataflow/places.h"

#include "engine/launch_state.h"
#include "engine/shared_ranks.h"

uint32_t rank_of_thread(const struct dataflow *record, uint16_t thread)
{
    return thread / WARP_SIZE / record->warps_per_block;
}

struct dim3 dataflow_block(const struct dataflow *record, uint16_t thread)
{
    struct dim3 first = record->first_block;
    struct dim3 within = dim3_position(record->cluster_size, rank_of_thread(record, thread));
    return (struct dim3){first.x + within.x, first.y + within.y, first.z + within.z};
}

struct dim3 dataflow_thread(const struct dataflow *record, uint16_t thread)
{
    return dim3_position(record->block, thread % (record->warps_per_block * WARP_SIZE));
}

// A block that comes before the cluster's first wraps round to a position far outside it.
static struct dim3 position_in_cluster(const struct dataflow *record, struct dim3 block)
{
    struct dim3 first = record->first_block;
    return (struct dim3){block.x - first.x, block.y - first.y, block.z - first.z};
}

bool dataflow_covers(const struct dataflow *record, struct dim3 block, uint64_t time)
{
    struct dim3 within = position_in_cluster(record, block);
    struct dim3 size = record->cluster_size;
    return within.x < size.x && within.y < size.y && within.z < size.z && time <= record->end;
}

unsigned slot_bytes(slot_t slot)
{
    return slot_width(slot) == WIDTH_PREDICATE ? 1 : width_bytes(slot_width(slot)) / WARP_SIZE;
}

// What never changes has no time, and a constant has no thread, so that equal values are equal places.
struct flow_place place_of_row(struct operand_row row, uint16_t thread, uint64_t time)
{
    uint8_t size = (uint8_t)slot_bytes(row.slot);
    if (slot_base(row.slot) == BASE_SPECIAL)
        return (struct flow_place){
            .address = slot_offset(row.slot), .thread = thread, .space = FLOW_IN_SPECIAL, .size = size};

    if (slot_base(row.slot) == BASE_CONSTANT) {
        uint64_t bits = row_get(constant_rows() + slot_offset(row.slot), slot_width(row.slot), 0);
        return (struct flow_place){.address = bits, .space = FLOW_IN_CONSTANT, .size = size};
    }

    return (struct flow_place){
        .time = time, .address = register_address(row), .thread = thread, .space = FLOW_IN_REGISTER, .size = size};
}

struct flow_place place_in_memory(const struct dataflow *record, uint64_t address, unsigned size, uint16_t thread,
                                  uint64_t time)
{
    enum flow_space space = space_of_address(address);
    bool names_own_block = (uint32_t)address >> SHARED_RANK_SHIFT == rank_of_thread(record, thread) + 1;
    if (space == FLOW_IN_SHARED && names_own_block)
        address = SHARED_WINDOW + low_bits(address, SHARED_RANK_SHIFT);

    return (struct flow_place){
        .time = time, .address = address, .thread = thread, .space = (uint8_t)space, .size = (uint8_t)size};
}

struct flow_place place_part(struct flow_place place, unsigned offset, unsigned size)
{
    if (place.space == FLOW_IN_CONSTANT)
        place.address = value_part(place.address, offset, size);
    else
        place.address += offset;

    place.size = (uint8_t)size;
    return place;
}

struct sought sought_of_place(const struct dataflow *record, struct flow_place place)
{
    struct sought sought = {
        .space = place.space,
        .warp = place.thread / WARP_SIZE,
        .lane = place.thread % WARP_SIZE,
        .warps_per_block = record->warps_per_block,
        .address = place.address,
        .size = place.size,
        .time = place.time,
        .order = place.order,
    };

    if (place.space == FLOW_IN_SHARED)
        sought.address = cell_address(place.address, rank_of_thread(record, place.thread));
    return sought;
}

struct flow_place dataflow_memory_place(const struct dataflow *record, struct dim3 block, struct dim3 thread,
                                        uint64_t address, unsigned size, uint64_t time)
{
    uint64_t rank = dim3_index(record->cluster_size, position_in_cluster(record, block));
    uint64_t number = rank * record->warps_per_block * WARP_SIZE + dim3_index(record->block, thread);
    return place_in_memory(record, address, size, (uint16_t)number, time);
}

struct flow_place dataflow_register_place(struct thread thread, uint32_t frame, uint32_t reg, unsigned offset,
                                          unsigned size, uint64_t time)
{
    const struct warp *warp = thread.warp;
    const struct warp_frame *holder = &warp->frames.items[frame];
    struct operand_row row = {holder->offset, holder->code->registers[reg].slot};

    uint16_t number = thread_number((unsigned)(warp - warp->block->cluster->warps), thread.lane);
    return place_part(place_of_row(row, number, time), offset, size);
}

bool dataflow_kernel_register_place(const struct dataflow *record, uint16_t thread, uint32_t reg, unsigned size,
                                    uint64_t time, struct flow_place *place)
{
    const struct kept_register *registers = record->kernel->registers;
    if (!registers || registers[reg].slot == NO_SLOT)
        return false;

    *place = place_part(place_of_row((struct operand_row){0, registers[reg].slot}, thread, time), 0, size);
    return true;
}
