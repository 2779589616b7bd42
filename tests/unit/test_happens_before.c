// Tests what the race checker takes to happen before what, and which unordered accesses conflict.
#include "unit.h"

#include "check/clocks.h"
#include "check/record_table.h"

// Warps 0 and 1 are block 0, warps 2 and 3 are block 1, and so on.
enum { BLOCKS = 3, WARPS_PER_BLOCK = 2, WARPS = BLOCKS * WARPS_PER_BLOCK, FLAGS = 2, SITE = 5 };

struct grid {
    struct warp_clocks warps[WARPS];
    struct knowledge blocks[BLOCKS];
    happens_before_set flags[FLAGS];
};

static struct viewpoint viewpoint_of(uint32_t warp)
{
    return (struct viewpoint){
        .warp = warp,
        .first_of_block = warp - warp % WARPS_PER_BLOCK,
        .block_warps = WARPS_PER_BLOCK,
    };
}

static int set_up(void **state)
{
    struct grid *grid = NEW(struct grid);
    for (uint32_t warp = 0; warp < WARPS; warp++)
        clocks_start(&grid->warps[warp], viewpoint_of(warp), &grid->blocks[warp / WARPS_PER_BLOCK]);
    *state = grid;
    return 0;
}

static int tear_down(void **state)
{
    struct grid *grid = *state;
    for (unsigned i = 0; i < WARPS; i++)
        knowledge_release(&grid->warps[i].own);
    for (unsigned i = 0; i < BLOCKS; i++)
        knowledge_release(&grid->blocks[i]);
    for (unsigned i = 0; i < FLAGS; i++)
        VEC_FREE(grid->flags[i]);
    free(grid);
    return 0;
}

static access_record write_by(struct grid *grid, unsigned warp, unsigned lane)
{
    return record_for_lane(clocks_record(&grid->warps[warp], SITE, RECORD_WRITE), lane);
}

// Whether a record comes before what this thread does next.
static bool precedes(struct grid *grid, access_record old, unsigned warp, unsigned lane)
{
    return has_lane(clocks_lanes_after(&grid->warps[warp], moment_of(old), ORDERS_WRITES), lane);
}

static void sync_threads(struct grid *grid, size_t block)
{
    struct warp_clocks *warps = &grid->warps[block * WARPS_PER_BLOCK];
    uint32_t floor = 0;
    for (unsigned i = 0; i < WARPS_PER_BLOCK; i++) {
        uint32_t clock = clocks_enter_barrier(&warps[i]);
        floor = MAX(floor, clock);
    }

    for (unsigned i = 0; i < WARPS_PER_BLOCK; i++)
        clocks_leave_barrier(&warps[i], floor);
}

static void fence(struct grid *grid, unsigned warp)
{
    clocks_fence_acquire(&grid->warps[warp], EVERY_LANE, SCOPE_GPU);
    clocks_fence_release(&grid->warps[warp], EVERY_LANE, SCOPE_GPU);
}

// Lane 0 makes these relaxed accesses of a flag.
static void set_flag(struct grid *grid, unsigned warp, unsigned flag)
{
    clocks_release_fenced(&grid->warps[warp], lane_bit(0), SCOPE_GPU, &grid->flags[flag]);
}

static void read_flag(struct grid *grid, unsigned warp, unsigned flag)
{
    clocks_observe(&grid->warps[warp], lane_bit(0), SCOPE_GPU, &grid->flags[flag]);
}

static void acquire(struct grid *grid, unsigned warp, unsigned flag)
{
    clocks_acquire(&grid->warps[warp], lane_bit(0), ORDERS_ALL, &grid->flags[flag]);
}

static void without_synchronisation_only_a_threads_own_accesses_are_ordered(void **state)
{
    access_record write = write_by(*state, 0, 3);

    assert_true(precedes(*state, write, 0, 3));
    assert_false(precedes(*state, write, 0, 4));
    assert_false(precedes(*state, write, 1, 3));
}

static void a_barrier_orders_what_came_before_it_within_its_block(void **state)
{
    access_record before = write_by(*state, 0, 0);
    sync_threads(*state, 0);
    sync_threads(*state, 1);
    access_record after = write_by(*state, 0, 0);

    assert_true(precedes(*state, before, 1, 7));
    assert_false(precedes(*state, after, 1, 7));
    assert_false(precedes(*state, before, 2, 7));
}

static void a_meeting_orders_only_the_lanes_that_met(void **state)
{
    struct grid *grid = *state;
    access_record by_member = write_by(grid, 0, 0);
    access_record by_outsider = write_by(grid, 0, 2);
    clocks_meet(&grid->warps[0], 0x3, false);
    clocks_meet(&grid->warps[0], 0xc, false);

    assert_true(precedes(grid, by_member, 0, 1));
    assert_false(precedes(grid, by_member, 0, 2));
    assert_false(precedes(grid, by_outsider, 0, 1));

    clocks_meet(&grid->warps[0], EVERY_LANE, true);
    assert_true(precedes(grid, by_outsider, 0, 1));
    assert_false(precedes(grid, write_by(grid, 0, 2), 0, 1));
    assert_false(precedes(grid, by_member, 1, 0));
}

static void a_flag_hands_over_what_came_before_the_fence(void **state)
{
    access_record before = write_by(*state, 0, 0);
    fence(*state, 0);
    access_record after = write_by(*state, 0, 0);
    set_flag(*state, 0, 0);
    assert_false(precedes(*state, before, 2, 0));

    acquire(*state, 2, 0);
    assert_true(precedes(*state, before, 2, 0));
    assert_false(precedes(*state, after, 2, 0));
}

static void order_passes_along_a_chain_of_flags(void **state)
{
    access_record write = write_by(*state, 0, 0);
    fence(*state, 0);
    set_flag(*state, 0, 0);

    acquire(*state, 2, 0);
    fence(*state, 2);
    set_flag(*state, 2, 1);

    acquire(*state, 4, 1);
    assert_true(precedes(*state, write, 4, 0));
}

static void a_barrier_shares_what_one_warp_acquired(void **state)
{
    access_record write = write_by(*state, 0, 0);
    fence(*state, 0);
    set_flag(*state, 0, 0);
    acquire(*state, 2, 0);
    assert_false(precedes(*state, write, 3, 0));

    sync_threads(*state, 1);
    assert_true(precedes(*state, write, 2, 0));
    assert_true(precedes(*state, write, 3, 0));
}

static void one_warp_can_release_its_blocks_work_up_to_the_last_barrier(void **state)
{
    struct grid *grid = *state;
    access_record before = write_by(grid, 1, 0);
    sync_threads(grid, 0);
    access_record after = write_by(grid, 1, 0);

    clocks_release(&grid->warps[0], lane_bit(0), ORDERS_ALL, &grid->flags[0]);
    acquire(grid, 2, 0);
    assert_true(precedes(grid, before, 2, 0));
    assert_false(precedes(grid, after, 2, 0));
}

static void a_relaxed_read_acquires_only_at_a_fence_of_enough_scope(void **state)
{
    struct grid *grid = *state;
    access_record write = write_by(grid, 0, 0);
    fence(grid, 0);
    set_flag(grid, 0, 0);
    read_flag(grid, 2, 0);
    assert_false(precedes(grid, write, 2, 0));

    clocks_fence_acquire(&grid->warps[2], EVERY_LANE, SCOPE_BLOCK);
    assert_false(precedes(grid, write, 2, 0));

    fence(grid, 2);
    assert_true(precedes(grid, write, 2, 0));
}

static void a_lane_releases_for_the_others_only_after_they_have_met(void **state)
{
    struct grid *grid = *state;
    access_record write = write_by(grid, 0, 7);
    fence(grid, 0);
    set_flag(grid, 0, 0);
    acquire(grid, 2, 0);
    assert_false(precedes(grid, write, 2, 0));

    clocks_meet(&grid->warps[0], EVERY_LANE, true);
    set_flag(grid, 0, 0);
    acquire(grid, 2, 0);
    assert_true(precedes(grid, write, 2, 0));
    assert_false(precedes(grid, write, 2, 1));
}

static void a_barrier_shares_only_what_came_before_a_fence(void **state)
{
    struct grid *grid = *state;
    access_record before = write_by(grid, 1, 0);
    fence(grid, 1);
    access_record after = write_by(grid, 1, 0);
    sync_threads(grid, 0);

    set_flag(grid, 0, 0);
    acquire(grid, 2, 0);
    assert_true(precedes(grid, before, 2, 0));
    assert_false(precedes(grid, after, 2, 0));
}

static void a_clock_that_has_run_out_invents_no_race(void **state)
{
    struct grid *grid = *state;
    grid->warps[0].clock = LAST_CLOCK;
    access_record write = write_by(grid, 0, 0);

    sync_threads(grid, 0);
    assert_int_equal(grid->warps[0].clock, LAST_CLOCK);
    assert_true(precedes(grid, write, 1, 0));
}

static bool includes(const happens_before_set *set, uint32_t warp, uint32_t clock)
{
    return happens_before_holders(set, (struct moment){warp, lane_bit(0), clock}, ORDERS_WRITES);
}

static struct warp_span span_of(uint32_t first, uint32_t count, uint32_t clock)
{
    return (struct warp_span){first, count, EVERY_LANE, clock, ORDERS_MEMORY, EVERY_LANE};
}

static void neighbours_with_one_clock_become_one_span(void **state)
{
    happens_before_set *set = ((struct grid *)*state)->flags;
    for (uint32_t warp = 100; warp < 200; warp++)
        happens_before_add(set, span_of(warp, 1, 3));

    assert_int_equal(set->count, 1);
    assert_true(includes(set, 100, 2));
    assert_true(includes(set, 199, 2));
    assert_false(includes(set, 150, 3));
    assert_false(includes(set, 99, 2));
    assert_false(includes(set, 200, 2));
}

static void a_full_set_joins_its_closest_spans(void **state)
{
    happens_before_set *set = ((struct grid *)*state)->flags;
    for (uint32_t i = 0; i < MOST_SPANS; i++)
        happens_before_add(set, span_of(i * 100, 1, 2));
    happens_before_add(set, span_of(502, 1, 2));

    assert_int_equal(set->count, MOST_SPANS);
    assert_true(includes(set, 501, 1));
    assert_false(includes(set, 503, 1));
    assert_false(includes(set, 401, 1));
}

// The reference is a real vector clock, with an entry for each warp.
static void a_set_never_loses_what_a_vector_clock_would_keep(void **state)
{
    enum { MANY_WARPS = 1000, LONGEST_SPAN = 4 };
    happens_before_set *set = ((struct grid *)*state)->flags;
    uint32_t vector_clock[MANY_WARPS + LONGEST_SPAN] = {0};

    for (uint32_t i = 1; i <= 300; i++) {
        struct warp_span span = span_of(i * 7919 % MANY_WARPS, 1 + i % LONGEST_SPAN, 1 + i * 31 % 17);
        happens_before_add(set, span);
        for (uint32_t warp = span.first; warp < span.first + span.count; warp++)
            vector_clock[warp] = MAX(vector_clock[warp], span.clock);

        assert_true(set->count <= MOST_SPANS);
        for (uint32_t warp = 0; warp < COUNT_OF(vector_clock); warp++)
            assert_true(!vector_clock[warp] || includes(set, warp, vector_clock[warp] - 1));
    }
}

// Whether an access by warp 0 conflicts with an earlier one.
static bool conflict(enum record_kind own, uint32_t other_warp, enum record_kind other)
{
    struct viewpoint viewpoint = viewpoint_of(0);
    return records_conflict(record_make(other_warp, 1, SITE, other), record_make(0, 1, SITE, own), &viewpoint);
}

static void a_conflict_needs_a_write_and_an_access_that_is_not_atomic(void **state)
{
    for (enum record_kind kind = RECORD_READ; kind < RECORD_KIND_COUNT; kind++) {
        assert_true(conflict(RECORD_WRITE, 1, kind));
        assert_true(conflict(kind, 1, RECORD_WRITE));
    }

    assert_false(conflict(RECORD_READ, 1, RECORD_READ));
    assert_false(conflict(RECORD_STRONG_READ, 1, RECORD_STRONG_WRITE));
    assert_false(conflict(RECORD_STRONG_WRITE, 2, RECORD_STRONG_WRITE));
    assert_true(conflict(RECORD_READ, 1, RECORD_STRONG_WRITE));
    assert_false(conflict(RECORD_READ, 1, RECORD_TOLERANT_WRITE));
}

static void volatile_and_block_scoped_accesses_conflict_by_who_made_them(void **state)
{
    assert_true(conflict(RECORD_VOLATILE_READ, 0, RECORD_VOLATILE_WRITE));
    assert_false(conflict(RECORD_VOLATILE_READ, 1, RECORD_VOLATILE_WRITE));

    assert_false(conflict(RECORD_BLOCK_ATOMIC, 1, RECORD_BLOCK_ATOMIC));
    assert_true(conflict(RECORD_BLOCK_ATOMIC, 2, RECORD_BLOCK_ATOMIC));
}

static void a_row_has_rivals_only_in_other_threads_accesses_since_the_barrier(void **state)
{
    struct viewpoint viewpoint = viewpoint_of(0);
    viewpoint.floor = 4;
    access_record own = record_make(0, 4, SITE, RECORD_WRITE);

    access_record row[WARP_SIZE] = {0};
    row[1] = record_for_lane(own, 1);
    row[2] = record_make(1, 3, SITE, RECORD_WRITE);
    assert_false(records_find_rivals(row, own, &viewpoint).any);

    row[3] = record_make(1, 4, SITE, RECORD_READ);
    assert_true(records_find_rivals(row, own, &viewpoint).any);
    assert_false(records_find_rivals(row, own, &viewpoint).any_write);

    row[31] = record_make(2, 1, SITE, RECORD_WRITE);
    assert_true(records_find_rivals(row, own, &viewpoint).any_write);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(without_synchronisation_only_a_threads_own_accesses_are_ordered),
        TEST(a_barrier_orders_what_came_before_it_within_its_block),
        TEST(a_meeting_orders_only_the_lanes_that_met),
        TEST(a_flag_hands_over_what_came_before_the_fence),
        TEST(order_passes_along_a_chain_of_flags),
        TEST(a_barrier_shares_what_one_warp_acquired),
        TEST(one_warp_can_release_its_blocks_work_up_to_the_last_barrier),
        TEST(a_relaxed_read_acquires_only_at_a_fence_of_enough_scope),
        TEST(a_lane_releases_for_the_others_only_after_they_have_met),
        TEST(a_barrier_shares_only_what_came_before_a_fence),
        TEST(a_clock_that_has_run_out_invents_no_race),
        TEST(neighbours_with_one_clock_become_one_span),
        TEST(a_full_set_joins_its_closest_spans),
        TEST(a_set_never_loses_what_a_vector_clock_would_keep),
        TEST(a_conflict_needs_a_write_and_an_access_that_is_not_atomic),
        TEST(volatile_and_block_scoped_accesses_conflict_by_who_made_them),
        TEST(a_row_has_rivals_only_in_other_threads_accesses_since_the_barrier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
