// Looks through each warp's registers for the indices that are wanted.
#include "eval/triton/gather.h"

#include "engine/lanes.h"
#include "symbols/triton/statements.h"
#include "symbols/triton/types.h"

// The kernel's frame comes first, and a warp keeps its registers after its threads have exited.
enum { KERNEL_FRAME = 0 };

static unsigned count_warps(const struct warp *warp)
{
    return (unsigned)(dim3_volume(launch_describe(warp_launch(warp))->block) / WARP_SIZE);
}

// A thread that is ahead of the others may already have given the variable its next value.
static uint32_t trusted_lanes(node_t tile, struct warp *warp)
{
    const struct triton_place *places = tile->tile.places;
    if (!places)
        return EVERY_LANE;

    uint32_t lanes = 0;
    EACH_LANE(lane, warp_live_lanes(warp)) {
        struct call_frame call;
        if (thread_top_frame((struct thread){warp, lane}, &call) && !call.depth &&
            !places[call.instruction].follows_copy)
            lanes |= lane_bit(lane);
    }
    return lanes;
}

// The lanes whose index is one of the `count` from `first` on.
static uint32_t lanes_in_range(const uint32_t *indices, uint32_t first, uint32_t count)
{
    // Usually there are none, and that is the quicker thing to find out.
    uint32_t any = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        any |= indices[lane] - first < count;
    if (!any)
        return 0;

    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        lanes |= (uint32_t)(indices[lane] - first < count) << lane;
    return lanes;
}

struct gathering {
    node_t tile;
    uint32_t first, count, missing;
    uint8_t *bytes;
    bool *is_found;
};

static void gather_from_warp(struct gathering *gathering, struct warp *warp)
{
    const struct triton_value *value = gathering->tile->tile.variable->value;
    size_t size = triton_element_type(value->type)->size;
    uint32_t trusted = trusted_lanes(gathering->tile, warp);

    for (size_t i = 0; i < value->holder_count && gathering->missing; i++) {
        const uint32_t *indices = warp_register_words(warp, KERNEL_FRAME, value->holders[i].index);
        uint32_t lanes = trusted & lanes_in_range(indices, gathering->first, gathering->count);
        if (!lanes)
            continue;

        uint64_t elements[WARP_SIZE];
        warp_read_register(warp, KERNEL_FRAME, value->holders[i].element, elements);
        EACH_LANE(lane, lanes) {
            uint32_t slot = indices[lane] - gathering->first;

            // The first thread that holds an element decides. In Triton 3.4 only that one gets an atomic's result.
            if (gathering->is_found[slot])
                continue;

            memcpy(gathering->bytes + slot * size, &elements[lane], size);
            gathering->missing--;
            gathering->is_found[slot] = true;
        }
    }
}

static bool gather(struct gathering gathering, const struct warp *warp)
{
    gathering.missing = gathering.count;
    for (unsigned i = 0; i < count_warps(warp) && gathering.missing; i++)
        gather_from_warp(&gathering, warp_sibling(warp, i * WARP_SIZE).warp);
    return !gathering.missing;
}

bool gather_element(node_t tile, const struct warp *warp, uint64_t position, uint64_t *stored)
{
    bool is_found = false;
    *stored = 0;
    return gather((struct gathering){tile, (uint32_t)position, 1, .bytes = (uint8_t *)stored, .is_found = &is_found},
                  warp);
}

bool gather_elements(node_t tile, const struct warp *warp, uint64_t first, uint64_t count, uint8_t *bytes)
{
    AUTO_FREE bool *is_found = NEW_ARRAY(bool, count);
    return gather((struct gathering){tile, (uint32_t)first, (uint32_t)count, .bytes = bytes, .is_found = is_found},
                  warp);
}

bool find_element_holder(node_t tile, const struct warp *warp, uint64_t position, struct thread *thread, uint32_t *reg)
{
    const struct triton_value *value = tile->tile.variable->value;
    for (unsigned i = 0; i < count_warps(warp); i++) {
        struct warp *holder = warp_sibling(warp, i * WARP_SIZE).warp;
        for (size_t k = 0; k < value->holder_count; k++) {
            const uint32_t *indices = warp_register_words(holder, KERNEL_FRAME, value->holders[k].index);
            uint32_t lanes = trusted_lanes(tile, holder) & lanes_in_range(indices, (uint32_t)position, 1);
            if (lanes) {
                *thread = (struct thread){holder, (unsigned)__builtin_ctz(lanes)};
                *reg = value->holders[k].element;
                return true;
            }
        }
    }
    return false;
}
