#include "inject/tap/core_dumps.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "inject/tap/connection.h"
#include "inject/tap/hooks.h"

enum { POLL_MICROSECONDS = 5000 };
static const double LONGEST_DELAY_SECONDS = 1;

// The file is in memory and has no name, so nothing is left behind however the program ends.
static atomic_int dump_file = NO_DUMP;

struct dump_choices {
    char path[1024];
    unsigned flags;
    bool is_enabled;
};

static struct dump_choices drivers_defaults;

// Dumps are enabled last, so that a driver which turns down the rest does not write one elsewhere and then abort.
static void apply(struct dump_choices settings, cuCoredumpSetAttribute_fn *set)
{
    if (set(CU_COREDUMP_FILE, settings.path, &(size_t){strlen(settings.path) + 1}) != SUCCESS)
        return;
    if (set(CU_COREDUMP_GENERATION_FLAGS, &settings.flags, &(size_t){sizeof settings.flags}) != SUCCESS)
        return;
    set(CU_COREDUMP_ENABLE_ON_EXCEPTION, &settings.is_enabled, &(size_t){sizeof settings.is_enabled});
}

// The environment could do the same, but it would also reach children that have no tap to give them their errors.
static void ask_driver_for_dump(int file)
{
    DRIVER(cuCoredumpGetAttributeGlobal)
    (CU_COREDUMP_FILE, drivers_defaults.path, &(size_t){sizeof drivers_defaults.path});

    struct dump_choices settings = {.flags = CU_COREDUMP_LIGHTWEIGHT_FLAGS | CU_COREDUMP_SKIP_ABORT,
                                    .is_enabled = true};
    snprintf(settings.path, sizeof settings.path, "/proc/self/fd/%d", file);
    apply(settings, DRIVER(cuCoredumpSetAttributeGlobal));
}

static void forget_in_child(void)
{
    dump_file = NO_DUMP;
}

static void enable_dumps(void)
{
    const struct tap_shared_header *header = shared_header();
    bool user_has_chosen = getenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION") != NULL;
    if (user_has_chosen || !(header->checking || header->debugging))
        return;

    int file = memfd_create("warpstep-gpu-dump", MFD_CLOEXEC);
    if (file < 0)
        return;

    ask_driver_for_dump(file);
    dump_file = file;
    pthread_atfork(NULL, NULL, forget_in_child);
}

// The attributes can be set only after this call, and apply to the contexts that are made later.
HOOK(cuInit, 2000, (unsigned flags), (flags))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    enum status status = original(flags);
    if (status == SUCCESS)
        pthread_once(&once, enable_dumps);
    return status;
}

// A program that wants dumps of its own gets the driver's settings back first.
static void stand_aside(void)
{
    if (atomic_exchange(&dump_file, NO_DUMP) == NO_DUMP)
        return;

    apply(drivers_defaults, DRIVER(cuCoredumpSetAttributeGlobal));
    apply(drivers_defaults, DRIVER(cuCoredumpSetAttribute));
}

HOOK(cuCoredumpSetAttribute, 12010, (CUcoredumpSettings setting, void *value, size_t *size), (setting, value, size))
{
    stand_aside();
    return original(setting, value, size);
}

HOOK(cuCoredumpSetAttributeGlobal, 12010, (CUcoredumpSettings setting, void *value, size_t *size),
     (setting, value, size))
{
    stand_aside();
    return original(setting, value, size);
}

bool dump_is_expected(void)
{
    return dump_file != NO_DUMP;
}

bool dump_is_waiting(void)
{
    int file = dump_file;
    struct stat status;
    return file != NO_DUMP && fstat(file, &status) == 0 && status.st_size > 0;
}

void dump_await(void)
{
    static atomic_bool has_waited;
    if (atomic_exchange(&has_waited, true))
        return;

    double deadline = seconds_now() + LONGEST_DELAY_SECONDS;
    while (dump_is_expected() && !dump_is_waiting() && seconds_now() < deadline)
        usleep(POLL_MICROSECONDS);
}

static void flush_output(void)
{
    fflush(NULL);
}

int dump_take(void)
{
    int file = dump_is_waiting() ? atomic_exchange(&dump_file, NO_DUMP) : NO_DUMP;

    // After some dumps, a thread of the driver's crashes while the program exits, before its output has been flushed.
    if (file != NO_DUMP)
        atexit(flush_output);
    return file;
}
