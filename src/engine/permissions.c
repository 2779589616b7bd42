// Keeps the sets of permissions, and works out which grant a launch is under at an address.
#include "engine/permissions.h"

#include "engine/memory_map.h"

// Sets

struct permission_set *permissions_add_set(struct permissions *permissions, uint64_t handle)
{
    struct permission_set *set = NEW(struct permission_set);
    set->inherited.rights = ALL_RIGHTS;
    number_map_put(&permissions->sets, handle, set);
    return set;
}

void permission_set_empty(struct permission_set *set)
{
    for (size_t i = 0; i < set->grants.capacity; i++)
        free(set->grants.entries[i].value);
    number_map_release(&set->grants);
    *set = (struct permission_set){.inherited = set->inherited};
}

static void destroy_set(struct permission_set *set)
{
    if (set)
        permission_set_empty(set);
    free(set);
}

void permissions_remove_set(struct permissions *permissions, uint64_t handle)
{
    struct permission_set *set = number_map_remove(&permissions->sets, handle);
    for (size_t i = permissions->bindings.count; i-- > 0;)
        if (permissions->bindings.items[i].set == set)
            VEC_REMOVE(permissions->bindings, i);
    destroy_set(set);
}

void permissions_deinit(struct permissions *permissions)
{
    for (size_t i = 0; i < permissions->sets.capacity; i++)
        destroy_set(permissions->sets.entries[i].value);
    number_map_release(&permissions->sets);
    VEC_FREE(permissions->bindings);
}

// Ranges have the even numbers, and allocations the odd ones.
uint64_t grant_subject(const struct annotated_range *range, const struct region *allocation)
{
    return range ? 2 * range->serial : 2 * (uint64_t)allocation->serial + 1;
}

void permission_set_put(struct permission_set *set, uint64_t subject, struct grant grant)
{
    free(number_map_remove(&set->grants, subject));
    if (!(grant.rights & RIGHTS_UNSAID))
        number_map_put(&set->grants, subject, memcpy(NEW(struct grant), &grant, sizeof grant));
}

// Finding a launch's rights

enum { BOUND_SET, SET_OF_GPU, SET_OF_PROCESS, SETS_OF_LAUNCH };

static const struct grant UNRESTRICTED = {.rights = ALL_RIGHTS};

// A range that has no grant of its own has that of what it lies in. Gives null if the set, which may be null, has none.
static const struct grant *find_own_grant(const struct permission_set *set, const struct annotated_range *range,
                                          const struct region *allocation)
{
    if (!set)
        return NULL;

    for (; range; range = range->parent) {
        const struct grant *grant = number_map_get(&set->grants, grant_subject(range, NULL));
        if (grant)
            return grant;
    }
    return number_map_get(&set->grants, grant_subject(NULL, allocation));
}

static const struct grant *find_gpu_grant(const struct permission_set *set, unsigned gpu)
{
    return set && set->of_gpu[gpu].origin ? &set->of_gpu[gpu] : NULL;
}

// The limit then stands as the reason, if it takes anything away.
static struct grant limited(struct grant grant, struct grant limit)
{
    if (!(grant.rights & ~limit.rights))
        return grant;
    return (struct grant){grant.rights & limit.rights, limit.origin};
}

// Variables and the device heap are nothing that the program could have listed.
static bool is_allocated_by_host(const struct region *allocation)
{
    return allocation->kind <= REGION_REGISTERED && !allocation->name;
}

static struct grant find_grant(const struct launch_rules *rules, const struct annotated_range *range,
                               const struct region *allocation)
{
    const struct permissions *permissions = &rules->map->permissions;
    if (!permissions->sets.count || permissions->since >= rules->serial)
        return UNRESTRICTED;

    const struct permission_set *sets[SETS_OF_LAUNCH] = {
        [BOUND_SET] = rules->binding.set,
        [SET_OF_GPU] = number_map_get(&permissions->sets, GPU_PERMISSIONS + rules->gpu_of_device[rules->device]),
        [SET_OF_PROCESS] = number_map_get(&permissions->sets, PROCESS_PERMISSIONS),
    };
    const struct grant *grant = find_own_grant(sets[BOUND_SET], range, allocation);
    if (grant)
        return *grant;

    for (size_t i = SET_OF_GPU; !grant && i < SETS_OF_LAUNCH; i++)
        grant = find_own_grant(sets[i], range, allocation);
    for (size_t i = BOUND_SET; !grant && allocation->kind == REGION_DEVICE && i < SETS_OF_LAUNCH; i++)
        grant = find_gpu_grant(sets[i], rules->gpu_of_device[allocation->device]);
    if (!grant)
        grant = &UNRESTRICTED;

    if (!sets[BOUND_SET] || !is_allocated_by_host(allocation))
        return *grant;
    return limited(limited(*grant, sets[BOUND_SET]->inherited), rules->binding.inherited);
}

struct memory_stretch rules_stretch_at(const struct launch_rules *rules, const struct region *allocation,
                                       uint64_t address)
{
    uint64_t limit = allocation->start + allocation->size;
    const struct span *span = spans_first_in(&rules->map->annotations.spans, address, limit);
    if (!span || span->start > address) {
        return (struct memory_stretch){.start = address,
                                       .end = span ? span->start : limit,
                                       .is_usable = true,
                                       .grant = find_grant(rules, NULL, allocation)};
    }

    struct memory_stretch stretch = {.start = MAX(span->start, allocation->start), .end = MIN(span->end, limit)};
    if (span->since >= rules->serial) {
        stretch.is_usable = true;
        stretch.grant = UNRESTRICTED;
        return stretch;
    }

    stretch.range = span->range;
    stretch.is_usable = range_is_usable(span->range);
    if (stretch.is_usable)
        stretch.grant = find_grant(rules, span->range, allocation);
    return stretch;
}

struct memory_stretch rules_judge(const struct launch_rules *rules, const struct region *allocation, uint64_t address,
                                  uint64_t size, uint32_t right)
{
    uint64_t end = MIN(address + size, allocation->start + allocation->size);
    struct memory_stretch stretch = rules_stretch_at(rules, allocation, address);
    while (stretch.grant.rights & right && stretch.end < end)
        stretch = rules_stretch_at(rules, allocation, stretch.end);
    return stretch;
}
