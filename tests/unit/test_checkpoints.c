// Tests which checkpoints history keeps, and that the pages of those that remain still restore the past.
#include "unit.h"

#include "engine/checkpoints.h"

enum { PAGES = 4 };

struct fixture {
    struct history history;
    struct region region;
    struct gpu gpu;
};

static int set_up(void **state)
{
    struct fixture *fixture = NEW(struct fixture);
    size_t size = (size_t)PAGES * HISTORY_PAGE;
    fixture->history.budget = UINT64_MAX;
    fixture->history.gpu = &fixture->gpu;
    fixture->region = (struct region){.start = 0x10000, .size = size, .bytes = aligned_alloc(HISTORY_PAGE, size)};
    memset(fixture->region.bytes, 0, size);

    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    fixture->gpu.note_write = NULL;
    while (fixture->history.checkpoints.count)
        history_forget_oldest(&fixture->history);
    assert_int_equal(fixture->history.bytes, 0);

    VEC_FREE(fixture->history.checkpoints);
    free(fixture->region.bytes);
    free(fixture);
    return 0;
}

static void checkpoint_at(struct fixture *fixture, uint64_t time)
{
    struct checkpoint *checkpoint = NEW(struct checkpoint);
    checkpoint->time = time;
    history_append(&fixture->history, checkpoint);
}

static uint8_t *first_byte(struct fixture *fixture, size_t page)
{
    return fixture->region.bytes + page * HISTORY_PAGE;
}

static void write_page(struct fixture *fixture, size_t page, uint8_t value)
{
    history_ensure_saved(&fixture->history, &fixture->region, first_byte(fixture, page));
    *first_byte(fixture, page) = value;
}

static void assert_times(const struct fixture *fixture, const uint64_t *times, size_t count)
{
    assert_int_equal(fixture->history.checkpoints.count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(fixture->history.checkpoints.items[i]->time, times[i]);
}

#define ASSERT_TIMES(fixture, ...) \
    assert_times(fixture, (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

static void old_checkpoints_go_and_recent_ones_stay(void **state)
{
    struct fixture *fixture = *state;
    const uint64_t times[] = {0, 10, 20, 80, 90, 100};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        checkpoint_at(fixture, times[i]);

    history_thin(&fixture->history, 100);
    ASSERT_TIMES(fixture, 0, 20, 80, 90, 100);
}

static void a_checkpoint_goes_once_its_gap_is_a_quarter_of_its_age(void **state)
{
    struct fixture *fixture = *state;
    checkpoint_at(fixture, 0);
    checkpoint_at(fixture, 10);
    checkpoint_at(fixture, 20);

    history_thin(&fixture->history, 89);
    ASSERT_TIMES(fixture, 0, 10, 20);

    history_thin(&fixture->history, 90);
    ASSERT_TIMES(fixture, 0, 20);
}

static void a_long_run_keeps_few_checkpoints_with_gaps_in_proportion_to_age(void **state)
{
    enum { END = 100000 };
    struct fixture *fixture = *state;
    for (uint64_t time = 0; time <= END; time++) {
        checkpoint_at(fixture, time);
        history_thin(&fixture->history, time);
    }

    // Every two gaps multiply the age by at least 1.25, and 1.25 to the 52nd is over 100,000.
    struct checkpoint *const *all = fixture->history.checkpoints.items;
    size_t count = fixture->history.checkpoints.count;
    assert_in_range(count, 20, 2 * 52 + 2);
    assert_int_equal(all[0]->time, 0);
    assert_int_equal(all[count - 1]->time, END);

    // So going back by some distance never replays more than a quarter of the age of where it starts.
    for (size_t i = 0; i + 1 < count; i++) {
        uint64_t gap = all[i + 1]->time - all[i]->time;
        assert_true(gap == 1 || gap * 4 <= END - all[i]->time);
    }
}

static void a_tight_budget_merges_the_least_needed_first_and_spares_the_ends(void **state)
{
    struct fixture *fixture = *state;
    for (uint64_t time = 0; time <= 30; time += 10) {
        checkpoint_at(fixture, time);
        write_page(fixture, 0, 1);
    }
    assert_int_equal(fixture->history.bytes, 4 * HISTORY_PAGE);

    fixture->history.budget = UINT64_C(3) * HISTORY_PAGE;
    history_thin(&fixture->history, 30);
    ASSERT_TIMES(fixture, 0, 20, 30);

    fixture->history.budget = 0;
    history_thin(&fixture->history, 30);
    ASSERT_TIMES(fixture, 0, 30);
    assert_int_equal(fixture->history.bytes, 2 * HISTORY_PAGE);
}

// Page 0 is written after each of the three checkpoints, and page 1 only after the second.
static void make_three_checkpoints(struct fixture *fixture)
{
    checkpoint_at(fixture, 0);
    write_page(fixture, 0, 1);

    checkpoint_at(fixture, 10);
    write_page(fixture, 0, 2);
    write_page(fixture, 1, 7);

    checkpoint_at(fixture, 20);
    write_page(fixture, 0, 3);
    write_page(fixture, 0, 4);
}

static void rolling_back_restores_the_latest_checkpoint_that_is_not_too_late(void **state)
{
    struct fixture *fixture = *state;
    make_three_checkpoints(fixture);

    assert_int_equal(history_roll_back(&fixture->history, 20)->time, 20);
    assert_int_equal(*first_byte(fixture, 0), 2);
    assert_int_equal(*first_byte(fixture, 1), 7);

    assert_int_equal(history_roll_back(&fixture->history, 19)->time, 10);
    assert_int_equal(*first_byte(fixture, 0), 1);
    assert_int_equal(*first_byte(fixture, 1), 0);
    ASSERT_TIMES(fixture, 0, 10);
}

static void a_page_is_saved_again_after_a_roll_back(void **state)
{
    struct fixture *fixture = *state;
    make_three_checkpoints(fixture);

    history_roll_back(&fixture->history, 20);
    write_page(fixture, 0, 9);
    history_roll_back(&fixture->history, 20);
    assert_int_equal(*first_byte(fixture, 0), 2);
}

static void a_merge_keeps_the_older_copy_of_a_page_and_adopts_the_others(void **state)
{
    struct fixture *fixture = *state;
    make_three_checkpoints(fixture);

    history_thin(&fixture->history, 1000);
    ASSERT_TIMES(fixture, 0, 20);
    assert_int_equal(fixture->history.bytes, 3 * HISTORY_PAGE);

    history_roll_back(&fixture->history, 15);
    assert_int_equal(*first_byte(fixture, 0), 0);
    assert_int_equal(*first_byte(fixture, 1), 0);
}

static void peeking_back_can_be_undone_and_loses_no_checkpoint(void **state)
{
    struct fixture *fixture = *state;
    make_three_checkpoints(fixture);

    struct checkpoint *present = NEW(struct checkpoint);
    history_peek_back(&fixture->history, 1, present);
    assert_int_equal(*first_byte(fixture, 0), 1);
    assert_int_equal(*first_byte(fixture, 1), 0);

    checkpoint_restore_pages(present);
    checkpoint_destroy(present);
    assert_int_equal(*first_byte(fixture, 0), 4);
    assert_int_equal(*first_byte(fixture, 1), 7);
    ASSERT_TIMES(fixture, 0, 10, 20);
}

static void a_checkpoint_tells_which_pages_were_written_after_it(void **state)
{
    struct fixture *fixture = *state;
    make_three_checkpoints(fixture);
    struct checkpoint *const *all = fixture->history.checkpoints.items;

    assert_false(checkpoint_has_pages(all[0], &fixture->region, HISTORY_PAGE, 4));
    assert_true(checkpoint_has_pages(all[1], &fixture->region, HISTORY_PAGE + 100, 4));
    assert_true(checkpoint_has_pages(all[0], &fixture->region, HISTORY_PAGE - 2, 4));
}

static void expect_first_page(void *context, uint64_t address, const uint8_t *before, const uint8_t *now, size_t size)
{
    assert_int_equal(address, 0x10000);
    assert_int_equal(size, HISTORY_PAGE);
    assert_int_equal(before[0], 0);
    assert_int_equal(now[0], 4);
    ++*(int *)context;
}

static void forgetting_the_oldest_reports_its_pages_and_leaves_memory_alone(void **state)
{
    struct fixture *fixture = *state;
    make_three_checkpoints(fixture);

    int reports = 0;
    fixture->gpu.context = &reports;
    fixture->gpu.note_write = expect_first_page;
    history_forget_oldest(&fixture->history);

    assert_int_equal(reports, 1);
    assert_int_equal(*first_byte(fixture, 0), 4);
    ASSERT_TIMES(fixture, 10, 20);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(old_checkpoints_go_and_recent_ones_stay),
        TEST(a_checkpoint_goes_once_its_gap_is_a_quarter_of_its_age),
        TEST(a_long_run_keeps_few_checkpoints_with_gaps_in_proportion_to_age),
        TEST(a_tight_budget_merges_the_least_needed_first_and_spares_the_ends),
        TEST(rolling_back_restores_the_latest_checkpoint_that_is_not_too_late),
        TEST(a_page_is_saved_again_after_a_roll_back),
        TEST(a_merge_keeps_the_older_copy_of_a_page_and_adopts_the_others),
        TEST(peeking_back_can_be_undone_and_loses_no_checkpoint),
        TEST(a_checkpoint_tells_which_pages_were_written_after_it),
        TEST(forgetting_the_oldest_reports_its_pages_and_leaves_memory_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
