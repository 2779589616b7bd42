#include "device/real/dumped_faults.h"

#include <sys/stat.h>
#include <time.h>

#include "device/real/commands.h"
#include "device/real/notices.h"
#include "device/real/state.h"
#include "device/reports/dumps.h"

enum { POLL_NANOSECONDS = 20000000, MOST_POLLS_WITHOUT_GROWTH = 100 };

// The tap may have seen the dump while the driver was still writing it.
static struct error *open_when_whole(const char *path, struct core_dump **dump)
{
    off_t last_size = 0;
    for (unsigned polls_without_growth = 0;; polls_without_growth++) {
        struct error *error = core_dump_open(path, dump);
        struct stat status;
        if (!error || polls_without_growth == MOST_POLLS_WITHOUT_GROWTH || stat(path, &status) != 0)
            return error;
        error_free(error);

        if (status.st_size > last_size)
            polls_without_growth = 0;
        last_size = status.st_size;
        nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    }
}

static struct tap_launch_suspects find_suspects(struct real_gpu *real, const struct dump_fault *fault)
{
    const char *name = fault->kernel_symbol ? fault->kernel_symbol : "";
    struct bytes parameters = fault->grid ? fault->grid->parameters : (struct bytes){0};
    struct tap_launch_search search = {
        .status = fault->status, .name_length = (uint32_t)strlen(name), .parameter_bytes = (uint32_t)parameters.size};
    if (fault->grid) {
        search.grid = fault->grid->grid_size;
        search.block = fault->grid->block_size;
    }

    AUTO_TEXT struct text payload = {0};
    text_append(&payload, (const char *)&search, sizeof search);
    text_add(&payload, name);
    if (parameters.size)
        text_append(&payload, (const char *)parameters.data, parameters.size);

    struct tap_launch_suspects suspects = {0};
    if (command_tap(real, TAP_COMMAND_FIND_LAUNCH, payload.bytes, payload.length) == SUCCESS)
        memcpy(&suspects, shared_bulk(real), sizeof suspects);
    suspects.count = MIN(suspects.count, COUNT_OF(suspects.items));
    return suspects;
}

bool explain_dumped_fault(struct real_gpu *real, int descriptor)
{
    AUTO_TEXT struct text path = {0};
    program_path_of_descriptor(real->process->pid, descriptor, &path);

    struct core_dump *dump;
    struct error *error = open_when_whole(path.bytes, &dump);
    if (error) {
        notice_add(real, "%s", error->message);
        error_free(error);
        return false;
    }

    struct dump_fault fault = core_dump_fault(dump);
    if (fault.kind == DUMPED_NOTHING) {
        core_dump_close(dump);
        return false;
    }

    struct tap_launch_suspects suspects = find_suspects(real, &fault);
    report_dumped_fault(real->client, dump, suspects.items, suspects.count);
    return true;
}
