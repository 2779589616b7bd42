// Turns taints into the states of bytes and back, and keeps the tables of origins.
#include "check/origins.h"

#include "check/state.h"

enum { WORD_BYTES = 4 };

static struct lane_taint *entry_of(origin_table *table, size_t index)
{
    if (index >= table->count) {
        VEC_RESERVE(*table, index + 1);
        table->count = index + 1;
    }
    return &table->items[index];
}

static size_t local_index(uint32_t offset, unsigned lane)
{
    return (size_t)offset / WORD_BYTES * WARP_SIZE + lane;
}

// The entry for one byte of a value, which is not in global memory.
static struct lane_taint *find_origin(struct warp *warp, struct stored_value value, uint32_t byte)
{
    struct cluster_origins *origins = &cluster_checks_of(warp)->origins;
    if (!value.access)
        return entry_of(&origins->tensor, (value.at + byte) / WORD_BYTES);

    uint32_t offset = access_offset(value.access, value.lane) + value.at + byte;
    if (access_is_local(value.access))
        return entry_of(&warp->checks->local_origins, local_index(offset, value.lane));
    return entry_of(&origins->shared, (shared_start(warp, value.access) + offset) / WORD_BYTES);
}

static bool needs_origin(struct stored_value value, const struct lane_taint *taint)
{
    if (value.access && value.access->region)
        return false;
    if (!value.access || taint->may_be_padding)
        return true;

    // A library's arithmetic on halves passes its results through the stack.
    if (taint->symptom == SYMPTOM_NAN)
        return access_is_local(value.access);

    // An address in the stack soon comes to mean something else.
    return taint->symptom == SYMPTOM_UNWRITTEN_MEMORY && !taint->first_use && !in_window(taint->address, LOCAL_WINDOW);
}

// Without its origin, a state can say only that a value was never written. Other taints end at a store.
static enum byte_state state_for(struct stored_value value, const struct lane_taint *taint)
{
    if (needs_origin(value, taint))
        return BYTE_TRACED;
    if (!taint_is_unwritten(taint))
        return BYTE_WRITTEN;
    return taint->first_use ? BYTE_POISONED : BYTE_UNWRITTEN;
}

void origins_store(struct warp *warp, struct stored_value value, const struct lane_taint *taint, uint8_t *states)
{
    enum byte_state state = state_for(value, taint);
    memset(states, BYTE_WRITTEN, value.size);

    // A byte with any known bit counts as written, which is how a bit-field comes to have a value.
    for (uint32_t i = 0; i < value.size; i++) {
        if ((uint8_t)(taint->bits >> i * 8) != UINT8_MAX)
            continue;

        states[i] = (uint8_t)state;
        if (state == BYTE_TRACED)
            *find_origin(warp, value, i) = *taint;
    }
}

// The taint of a value that stems from where it is read.
static struct lane_taint taint_of_place(struct warp *warp, const struct op *op, struct stored_value value)
{
    struct lane_taint taint = {
        .origin = site_at(warp, warp->frame, op),
        .load_instruction = op->instruction,
        .size = (uint8_t)value.size,
    };

    if (value.access) {
        taint.symptom = SYMPTOM_UNWRITTEN_MEMORY;
        taint.address = value.access->start + access_offset(value.access, value.lane) + value.at;
    } else {
        uint32_t cell = value.at % TENSOR_SHADOW_BYTES / WORD_BYTES;
        taint.symptom = SYMPTOM_UNWRITTEN_TENSOR_MEMORY;
        taint.address = tensor_address_of((struct tensor_place){cell / TENSOR_COLUMNS, cell % TENSOR_COLUMNS});
    }
    return taint;
}

struct lane_taint origins_load(struct warp *warp, const struct op *op, struct stored_value value, const uint8_t *states)
{
    uint64_t bits = 0;
    for (uint32_t i = 0; i < value.size; i++)
        if (states[i] != BYTE_WRITTEN)
            bits |= (uint64_t)UINT8_MAX << i * 8;
    if (!bits)
        return (struct lane_taint){0};

    const uint8_t *traced = memchr(states, BYTE_TRACED, value.size);
    struct lane_taint taint =
        traced ? *find_origin(warp, value, (uint32_t)(traced - states)) : taint_of_place(warp, op, value);

    taint.bits = bits;
    if (!taint.first_use && memchr(states, BYTE_POISONED, value.size))
        taint.first_use = site_at(warp, warp->frame, op);
    return taint;
}

void origins_copy_local(struct warp *warp, uint32_t to, uint32_t from, uint32_t size, uint32_t lanes)
{
    origin_table *table = &warp->checks->local_origins;

    // The two places may lie differently in their words, so this goes by bytes.
    for (uint32_t i = 0; i < size; i++) {
        EACH_LANE(lane, shadow_traced_lanes(warp, from + i) & lanes) {
            struct lane_taint origin = *entry_of(table, local_index(from + i, lane));
            *entry_of(table, local_index(to + i, lane)) = origin;
        }
    }
}

static size_t tensor_states_bytes(const struct launch *launch)
{
    return (size_t)launch->blocks_per_cluster * TENSOR_SHADOW_BYTES;
}

uint8_t *tensor_states_of(const struct warp *warp)
{
    struct cluster_origins *origins = &cluster_checks_of(warp)->origins;
    if (!origins->tensor_states)
        origins->tensor_states = allocate(tensor_states_bytes(warp->runner->launch));
    return origins->tensor_states;
}

void origins_unshare(struct cluster *cluster)
{
    struct cluster_origins *origins = &cluster->checks->origins;
    VEC_UNSHARE(origins->shared);
    VEC_UNSHARE(origins->tensor);
    if (origins->tensor_states)
        origins->tensor_states = copy_of(origins->tensor_states, tensor_states_bytes(cluster->launch));

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        VEC_UNSHARE(cluster->checks->warps[i].local_origins);
}

void origins_release(struct cluster *cluster)
{
    struct cluster_origins *origins = &cluster->checks->origins;
    free(origins->shared.items);
    free(origins->tensor.items);
    free(origins->tensor_states);
    *origins = (struct cluster_origins){0};

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        VEC_FREE(cluster->checks->warps[i].local_origins);
}
