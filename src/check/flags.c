// Releases into flags and acquires from them, in each scope that an access is good for.
#include "check/flags.h"

#include "check/state.h"

struct flag {
    happens_before_set released;

    uint32_t round;
    happens_before_set by_last_round;
    bool is_irregular; // It is no barrier, since its threads do not all arrive once in each round and then wait.
};

static struct flag *find_or_add(struct flag_table *table, uint64_t address)
{
    struct flag *flag = number_map_get(&table->flags, address);
    if (!flag) {
        flag = NEW(struct flag);
        number_map_put(&table->flags, address, flag);
    }
    return flag;
}

void flag_table_unshare(struct flag_table *table)
{
    struct number_map original = table->flags;
    *table = (struct flag_table){0};

    for (size_t i = 0; i < original.capacity; i++) {
        const struct flag *from = original.entries[i].value;
        if (!from)
            continue;

        struct flag *to = find_or_add(table, original.entries[i].key);
        *to = *from;
        VEC_UNSHARE(to->released);
        VEC_UNSHARE(to->by_last_round);
    }
}

void flag_table_release(struct flag_table *table)
{
    for (size_t i = 0; i < table->flags.capacity; i++) {
        struct flag *flag = table->flags.entries[i].value;
        if (!flag)
            continue;

        VEC_FREE(flag->released);
        VEC_FREE(flag->by_last_round);
        free(flag);
    }
    number_map_release(&table->flags);
}

// Gives null if the scope lets no more threads reach the flag than a narrower one does.
static struct flag_table *table_for(const struct warp *warp, const struct access *access, enum memory_scope scope)
{
    if (scope == SCOPE_BLOCK)
        return &warp->checks->block->flags;
    if (scope == SCOPE_CLUSTER)
        return warp->runner->launch->blocks_per_cluster > 1 ? &cluster_checks_of(warp)->flags : NULL;
    return access->region ? &launch_checks_of(warp)->flags : NULL;
}

// A block may name its own shared memory with or without its rank. A flag always goes by the address that has it.
static uint64_t flag_address(const struct warp *warp, const struct access *access, uint32_t lanes)
{
    uint64_t address = access->start + access_offset(access, first_lane(lanes));
    return access->region ? address : shared_address_with_rank(warp->block, address);
}

// Rounds

enum flag_role { FLAG_POLL, FLAG_ARRIVAL, FLAG_OTHER };

// Programs also poll by adding zero.
static enum flag_role role_at_flag(const struct warp *warp, const struct op *op, const struct access *access)
{
    const struct op_info *info = op_info_of(warp->frame, op);
    if (info->role == ROLE_LOAD)
        return FLAG_POLL;
    if (info->role != ROLE_ATOMIC || info->flags & (INFO_COMPARE_AND_SWAP | INFO_EXCHANGE))
        return FLAG_OTHER;

    uint64_t operand = lane_get(warp, op->args[address_arg(op, info) + 1], first_lane(access->lanes));
    return low_bits(operand, access->size * 8) ? FLAG_ARRIVAL : FLAG_POLL;
}

static struct flag_use *use_of(struct warp *warp, uint64_t address)
{
    struct flag_use *use = &warp->checks->flag_use;
    if (use->address != address)
        *use = (struct flag_use){.address = address};
    return use;
}

static const happens_before_set *seen_by_poll(const struct flag *flag, const struct flag_use *use,
                                              enum memory_scope scope)
{
    bool is_round_behind = use->has_arrived && use->round[scope] + 1 == flag->round;
    return is_round_behind && !flag->is_irregular ? &flag->by_last_round : &flag->released;
}

// A round ends when the first warp that has arrived in it, and has waited, arrives again.
static void count_arrival(struct flag *flag, struct flag_use *use, enum memory_scope scope, bool is_counted)
{
    uint32_t round = use->has_arrived ? use->round[scope] + 1 : 0;
    use->round[scope] = round;
    if (is_counted)
        return;

    if (use->has_polled != use->has_arrived || round < flag->round)
        flag->is_irregular = true;

    if (round > flag->round && !flag->is_irregular) {
        flag->round = round;
        happens_before_pass(&flag->by_last_round, &flag->released, UNCHANGED_PASSAGE);
    }
}

// Acquiring

static void acquire_in_scope(struct warp *warp, const struct op *op, const struct access *access,
                             enum memory_scope scope)
{
    const struct flag_table *table = table_for(warp, access, scope);
    if (!table || !table->flags.count)
        return;

    bool polls = role_at_flag(warp, op, access) == FLAG_POLL;
    bool acquires = op_info_of(warp->frame, op)->sync.acquires || has_habit(warp, HABIT_UNFENCED_ACQUIRE);

    for (uint32_t left = access->lanes; left;) {
        uint32_t lanes = access_take_alike_lanes(access, &left);
        uint64_t address = flag_address(warp, access, lanes);
        const struct flag *flag = number_map_get(&table->flags, address);
        if (!flag)
            continue;

        const happens_before_set *set = &flag->released;
        if (polls)
            set = seen_by_poll(flag, use_of(warp, address), scope);

        // Lanes that read different flags together all learn of each, since keeping them apart would crowd the set.
        if (acquires)
            clocks_acquire(clocks_of(warp), access->lanes, ORDERS_ALL, set);
        else
            clocks_observe(clocks_of(warp), access->lanes, scope, set);
    }
}

void flags_acquire(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct op_info *info = op_info_of(warp->frame, op);
    for (unsigned scope = SCOPE_BLOCK; scope <= info->sync.scope; scope++)
        acquire_in_scope(warp, op, access, scope);

    if (role_at_flag(warp, op, access) == FLAG_POLL)
        use_of(warp, flag_address(warp, access, access->lanes))->has_polled = true;
    if (info->role == ROLE_ATOMIC && info->sync.acquires && info->sync.releases && !access->region)
        warp->checks->order.has_elected = true;
    warp->checks->block->has_read_flag = true;
}

// Releasing

static void release_to_flag(struct warp *warp, const struct op *op, const struct access *access, uint32_t lanes,
                            bool by_itself)
{
    uint64_t address = flag_address(warp, access, lanes);
    struct flag_use *use = role_at_flag(warp, op, access) == FLAG_ARRIVAL ? use_of(warp, address) : NULL;

    for (unsigned scope = SCOPE_BLOCK; scope <= op_info_of(warp->frame, op)->sync.scope; scope++) {
        struct flag_table *table = table_for(warp, access, scope);
        if (!table || !(by_itself || clocks_have_fenced(clocks_of(warp), scope)))
            continue;

        struct flag *flag = find_or_add(table, address);

        // The launch's own flags do not go back in time, so they have counted what a replay does again.
        bool is_counted = scope == SCOPE_GPU && is_replay(warp->runner->launch, warp_time(warp));
        if (use)
            count_arrival(flag, use, scope, is_counted);
        if (by_itself)
            clocks_release(clocks_of(warp), lanes, ORDERS_ALL, &flag->released);
        else
            clocks_release_fenced(clocks_of(warp), lanes, scope, &flag->released);

        if (scope == SCOPE_GPU)
            launch_checks_of(warp)->may_order_others = true;
    }

    if (use) {
        use->has_arrived = true;
        use->has_polled = false;
    }
}

bool flags_release(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct op_info *info = op_info_of(warp->frame, op);
    bool by_itself = info->sync.releases || (info->role == ROLE_STORE && has_habit(warp, HABIT_UNFENCED_RELEASE));
    if (!by_itself && !clocks_have_fenced(clocks_of(warp), SCOPE_BLOCK))
        return false;

    for (uint32_t left = access->lanes; left;)
        release_to_flag(warp, op, access, access_take_alike_lanes(access, &left), by_itself);
    return true;
}
