#include "device/timeline/write_catcher.h"

#include "engine/threads.h"

// The calls beyond this many are left out of a site, so that deep recursion makes no more sites.
enum { MOST_CALLS_IN_SITE = 16 };

// Sites

void site_table_release(struct site_table *table)
{
    arena_release(&table->arena);
    number_map_release(&table->by_hash);
}

static const struct write_site *keep_site(struct site_table *table, struct write_site site)
{
    const uintptr_t parts[] = {(uintptr_t)site.function, site.instruction, (uintptr_t)site.caller};
    for (uint64_t key = hash_bytes(parts, sizeof parts);; key++) {
        struct write_site *kept = number_map_get(&table->by_hash, key);
        if (!kept) {
            kept = arena_copy(&table->arena, &site, sizeof site);
            number_map_put(&table->by_hash, key, kept);
        }
        if (kept->function == site.function && kept->instruction == site.instruction && kept->caller == site.caller)
            return kept;
    }
}

static const struct write_site *site_of_thread(struct site_table *table, struct thread thread)
{
    struct call_frame calls[MOST_CALLS_IN_SITE];
    struct call_frame call;
    size_t count = 0;
    for (bool exists = thread_top_frame(thread, &call); exists && count < MOST_CALLS_IN_SITE;
         exists = warp_caller_frame(thread.warp, &call))
        calls[count++] = call;

    const struct write_site *site = NULL;
    while (count-- > 0)
        site = keep_site(table, (struct write_site){calls[count].function, calls[count].instruction, site});
    return site;
}

// Catching

// Gives the first target from `from` on that shares a byte with the range, or null.
static struct write_target *find_overlap(const struct write_catcher *catcher, struct write_target *from,
                                         uint64_t address, uint64_t size)
{
    const struct write_target *end = catcher->targets.items + catcher->targets.count;
    for (struct write_target *target = from; target < end && target->address < address + size; target++)
        if (address < target->address + target->size)
            return target;
    return NULL;
}

static struct write_target *find_first_overlap(const struct write_catcher *catcher, uint64_t address, uint64_t size)
{
    struct write_target *targets = catcher->targets.items;
    size_t first = COUNT_BEFORE(i, catcher->targets.count, targets[i].address + catcher->largest_size <= address);
    return find_overlap(catcher, targets + first, address, size);
}

static bool may_reach_targets(const struct write_catcher *catcher, const struct access *access)
{
    if (!access->region || !(access->mode & MEMORY_WRITE) || access->mode & MEMORY_PROBE)
        return false;
    return find_first_overlap(catcher, access->region->start, access->region->size) != NULL;
}

// Where several lanes write one place, the last lane's value is the one that stays.
static bool catch_access(void *context, struct warp *warp, const struct access *access, uint64_t time)
{
    const struct write_catcher *catcher = context;
    if (!may_reach_targets(catcher, access))
        return false;

    const struct write_site *site = NULL;
    EACH_LANE(lane, access->lanes) {
        uint64_t address = access->start + access_offset(access, lane);
        struct write_target *target = find_first_overlap(catcher, address, access->size);
        if (!target)
            continue;
        if (time == TIME_UNKNOWN)
            return true;

        struct thread thread = {warp, lane};
        if (!site)
            site = site_of_thread(catcher->sites, thread);

        for (; target; target = find_overlap(catcher, target + 1, address, access->size)) {
            target->was_written = true;
            target->write->time = time;
            target->write->block = warp_block(warp);
            target->write->thread = thread_index(thread);
            target->write->site = site;
            target->write->is_atomic = access_kind_of_mode(access->mode) == ACCESS_ATOMIC;
        }
    }
    return false;
}

static int compare_targets(const void *left, const void *right)
{
    const struct write_target *a = left;
    const struct write_target *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

struct launch_control write_catcher_control(struct write_catcher *catcher, uint64_t until, const atomic_bool *interrupt)
{
    qsort(catcher->targets.items, catcher->targets.count, sizeof *catcher->targets.items, compare_targets);
    catcher->largest_size = 0;
    VEC_EACH(target, catcher->targets)
        catcher->largest_size = MAX(catcher->largest_size, target->size);

    return (struct launch_control){
        .context = catcher, .on_access = catch_access, .until = until, .interrupt = interrupt};
}
