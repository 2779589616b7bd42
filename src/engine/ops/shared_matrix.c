// Reads a matrix's descriptor, and finds its variable by the low bits of the address: see kernel.h.
#include "engine/ops/shared_matrix.h"

#include "engine/access.h"

enum { FIELD_BITS = 14, LEADING_SHIFT = 16, STRIDE_SHIFT = 32, BASE_OFFSET_SHIFT = 49, BASE_OFFSET_BITS = 3 };

static uint32_t bytes_in_field(uint64_t descriptor, unsigned shift)
{
    return (uint32_t)low_bits(descriptor >> shift, FIELD_BITS) * CHUNK_BYTES;
}

// How far an address lies after the start of a variable, by their low bits.
static uint32_t distance_into(const struct shared_slot *slot, uint32_t address)
{
    return (address - slot->start) % DESCRIPTOR_RANGE;
}

static const char *name_of(const struct shared_slot *slot)
{
    return slot->variable ? slot->variable->name : "dynamic shared memory";
}

// An address in no variable is put down to the one before it, so that reading there is reported as an overrun.
static const struct shared_slot *find_variable(struct warp *warp, const struct op *op, uint32_t address)
{
    const struct shared_slot *slots = warp->block->slots;
    const struct shared_slot *end = slots + warp->runner->launch->config.kernel->shared.count;
    const struct shared_slot *holder = NULL;
    const struct shared_slot *before = &slots[DYNAMIC_SHARED_SLOT];

    for (const struct shared_slot *slot = before; slot < end; slot++) {
        if (slot->size < SMALLEST_MATRIX_BYTES)
            continue;
        if (distance_into(slot, address) < distance_into(before, address))
            before = slot;
        if (distance_into(slot, address) >= slot->size)
            continue;

        if (holder) {
            warp_fail(warp, op, 0, FAULT_UNSUPPORTED,
                      "the virtual GPU cannot tell whether a matrix descriptor means %s or %s: make them members of "
                      "one shared struct",
                      name_of(holder), name_of(slot));
            return NULL;
        }
        holder = slot;
    }
    return holder ? holder : before;
}

bool shared_matrix_open(struct warp *warp, const struct op *op, uint64_t descriptor, uint32_t swizzle_bytes,
                        struct shared_matrix *matrix)
{
    uint32_t address = bytes_in_field(descriptor, 0);
    const struct shared_slot *slot = find_variable(warp, op, address);
    if (!slot)
        return false;

    *matrix = (struct shared_matrix){
        .start = distance_into(slot, address),
        .leading_step = bytes_in_field(descriptor, LEADING_SHIFT),
        .stride = bytes_in_field(descriptor, STRIDE_SHIFT),
        .swizzle_bytes = swizzle_bytes,
        .base_offset = (uint32_t)low_bits(descriptor >> BASE_OFFSET_SHIFT, BASE_OFFSET_BITS),
        .origin = SHARED_WINDOW + slot->start,
    };
    return true;
}
