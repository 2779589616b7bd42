// Judges each access by the stretch that it lies in, which is looked up once for all the lanes that share it.
#include "check/pools.h"

#include "check/stack.h"
#include "check/state.h"

static bool starts_enclosing_range(const struct annotated_range *region, uint64_t address)
{
    for (const struct annotated_range *outer = region->parent; outer; outer = outer->parent)
        if (outer->start == address)
            return true;
    return false;
}

// Whether an access to this region was meant for another one. A base just past a region may stand for that region too.
static bool has_strayed(const struct launch_rules *rules, const struct region *allocation,
                        const struct annotated_range *region, uint64_t base)
{
    if (base - region->start <= region->size || base - allocation->start >= allocation->size)
        return false;

    const struct annotated_range *meant = rules_stretch_at(rules, allocation, base).range;
    if (!range_is_suballocation(meant) || meant->start != base)
        return false;

    bool are_tensors = meant->tensor_noun && region->tensor_noun;
    if (meant->parent != region->parent && !are_tensors)
        return false;
    return !starts_enclosing_range(region, base);
}

// Libraries may reach one array from another on purpose.
static bool is_in_neighbour(struct warp *warp, const struct op *op, const struct access *access, unsigned lane,
                            const struct annotated_range *range)
{
    if (!range_is_suballocation(range))
        return false;

    uint64_t base = stack_base_of(warp, warp->frame, op, lane);
    return has_strayed(&warp->runner->launch->rules, access->region, range, base) &&
           strictness_at(warp, warp->frame, op) != CODE_LIBRARY;
}

static void report(struct warp *warp, const struct op *op, const struct access *access, unsigned lane,
                   enum fault_kind fault)
{
    struct suspicion suspicion = {
        .symptom = SYMPTOM_BAD_ACCESS,
        .site = site_at(warp, warp->frame, op),
        .address = access->start + access_offset(access, lane),
        .size = access->size,
        .access = access_kind_of_mode(access->mode),
        .fault = fault,
    };
    suspect(warp, lane_bit(lane), suspicion);
}

// Most accesses cover one unbroken range of bytes and have one base, so they can be judged as a whole.
static bool is_plainly_good(struct warp *warp, const struct op *op, const struct access *access, uint32_t right)
{
    if (access->shape == SCATTERED)
        return false;

    unsigned lane = first_lane(access->lanes);
    uint64_t start = access->start + access_offset(access, lane);
    uint64_t end = access->start + access_offset(access, last_lane(access->lanes)) + access->size;
    struct memory_stretch stretch = rules_stretch_at(&warp->runner->launch->rules, access->region, start);
    return end <= stretch.end && stretch.grant.rights & right &&
           !is_in_neighbour(warp, op, access, lane, stretch.range);
}

static uint32_t find_bad_lanes(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct launch_rules *rules = &warp->runner->launch->rules;
    uint32_t right = right_needed_for(access_kind_of_mode(access->mode));
    if (is_plainly_good(warp, op, access, right))
        return 0;

    struct memory_stretch stretch = {0};
    uint32_t bad = 0;
    EACH_LANE(lane, access->lanes) {
        uint64_t address = access->start + access_offset(access, lane);
        if (address < stretch.start || address + access->size > stretch.end)
            stretch = rules_judge(rules, access->region, address, access->size, right);

        bool is_misplaced = !stretch.is_usable || is_in_neighbour(warp, op, access, lane, stretch.range);
        if (!is_misplaced && stretch.grant.rights & right)
            continue;

        bool is_released = stretch.range && stretch.range->is_released;
        if (looks_for(warp, is_released ? FINDING_USE_AFTER_FREE : FINDING_OUT_OF_BOUNDS)) {
            report(warp, op, access, lane, is_misplaced ? FAULT_ADDRESS : FAULT_FORBIDDEN);
            bad |= lane_bit(lane);
        }
    }
    return bad;
}

const struct access *pools_access(struct warp *warp, const struct op *op, const struct access *access,
                                  struct good_lanes *rest)
{
    if (warp->runner->launch->repeats)
        return access;

    uint32_t good = access->lanes & ~find_bad_lanes(warp, op, access);
    if (good == access->lanes)
        return access;
    if (!good)
        return NULL;

    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        rest->offsets[lane] = access_offset(access, has_lane(good, lane) ? lane : first_lane(good));
    rest->access = *access;
    rest->access.offsets = rest->offsets;
    rest->access.shape = SCATTERED;
    rest->access.lanes = good;
    return &rest->access;
}
