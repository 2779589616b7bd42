// Chooses the numbers whose writes are looked for, and looks for them within a limit of time.
#include "debugger/compare/writers.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/map.h"
#include "base/quiet_thread.h"
#include "debugger/compare/sides.h"
#include "debugger/compare/writer_groups.h"
#include "debugger/motion/writes.h"
#include "debugger/state.h"

typedef VEC(uint64_t) address_list;

// Of too many, it takes one from each stretch. Which one is left to a hash, so that no lane or column is favoured.
static uint64_t add_addresses(const struct comparison *comparison, bool differing, uint64_t most,
                              address_list *addresses)
{
    uint64_t total = differing ? comparison->differing : comparison->count - comparison->differing;
    uint64_t stretch = MAX((total + most - 1) / most, 1);
    size_t before = addresses->count;

    uint64_t seen = 0;
    for (uint64_t position = 0; position < comparison->count; position++) {
        if (comparison_differs(comparison, position) != differing)
            continue;

        uint64_t nth = seen / stretch;
        if (seen++ % stretch == (hash_bytes(&nth, sizeof nth) >> 32) % stretch)
            VEC_PUSH(*addresses, located_number_address(comparison->located, position));
    }
    return addresses->count - before;
}

static struct error *check_addresses(const struct comparison *comparison, const address_list *addresses)
{
    const char *name = comparison->actual.name;
    VEC_EACH(address, *addresses) {
        if (!*address)
            return error_new("%s is not in memory as it stands.", name);
        if (in_window(*address, SHARED_WINDOW) || in_window(*address, LOCAL_WINDOW) ||
            in_window(*address, PARAMETER_WINDOW))
            return error_new("%s is not in global memory. `origin` goes to the write of one of its numbers.", name);
    }
    return NULL;
}

// Raises the debugger's interrupt at the deadline, unless it has been cancelled by then.
struct search_alarm {
    struct debugger *debugger;
    double deadline;
    int cancellation; // An eventfd.
    pthread_t thread;
    bool is_set, has_rung;
};

static void *wait_for_deadline(void *context)
{
    struct search_alarm *alarm = context;
    alarm->has_rung = !is_readable_by(alarm->cancellation, alarm->deadline);
    if (alarm->has_rung)
        alarm->debugger->interrupt = true;
    return NULL;
}

static void set_alarm(struct search_alarm *alarm, unsigned seconds)
{
    alarm->deadline = seconds_now() + seconds;
    alarm->cancellation = seconds ? eventfd(0, EFD_CLOEXEC) : -1;
    alarm->is_set = alarm->cancellation >= 0 && start_quiet_thread(&alarm->thread, wait_for_deadline, alarm);
}

static void cancel_alarm(struct search_alarm *alarm)
{
    if (alarm->is_set) {
        eventfd_write(alarm->cancellation, 1);
        pthread_join(alarm->thread, NULL);
    }
    if (alarm->cancellation >= 0)
        close(alarm->cancellation);
}

// A host buffer can be traced only while a host frame is selected.
static struct error *find_and_group(const struct comparison *comparison, const address_list *addresses,
                                    struct arena *arena, struct writer_summary *summary)
{
    struct debugger *debugger = comparison->debugger;
    struct frame selected = frame_selected(debugger);
    frame_select(&comparison->located->frame);

    AUTO_FREE struct last_write *writes = NEW_ARRAY(struct last_write, addresses->count);
    struct write_finder *finder = write_finder_open(debugger);
    struct error *error = write_finder_find(finder, debugger_run_time(debugger), addresses->items, addresses->count,
                                            comparison->actual.number->size, writes);
    if (!error)
        group_writes(debugger, writes, arena, summary);

    write_finder_close(finder);
    frame_select(&selected);
    return error;
}

static struct error *search_in_time(const struct comparison *comparison, const address_list *addresses,
                                    unsigned seconds, struct arena *arena, struct writer_summary *summary)
{
    struct search_alarm alarm = {comparison->debugger};
    comparison->debugger->interrupt = false;
    set_alarm(&alarm, seconds);
    struct error *error = find_and_group(comparison, addresses, arena, summary);
    cancel_alarm(&alarm);
    comparison->debugger->interrupt = false;

    if (!error || !alarm.has_rung)
        return error;
    error_free(error);
    return error_new("The search was given up after %u seconds. `compare/all` waits for it.", seconds);
}

struct error *comparison_find_writers(const struct comparison *comparison, unsigned seconds, struct arena *arena,
                                      struct writer_summary *summary)
{
    if (!comparison->debugger->device || comparison->debugger->focus.dump)
        return error_new("A core dump has no history.");

    // The differing numbers may have half of the room, or all that the others do not need.
    uint64_t agreeing = comparison->count - comparison->differing;
    uint64_t room = MOST_TRACED_NUMBERS - MIN(agreeing, MOST_TRACED_NUMBERS / 2);
    address_list addresses = {0};
    *summary = (struct writer_summary){0};
    summary->differing = add_addresses(comparison, true, room, &addresses);
    if (agreeing)
        summary->agreeing = add_addresses(comparison, false, MOST_TRACED_NUMBERS - summary->differing, &addresses);

    struct error *error = check_addresses(comparison, &addresses);
    if (!error)
        error = search_in_time(comparison, &addresses, seconds, arena, summary);
    VEC_FREE(addresses);
    return error;
}
