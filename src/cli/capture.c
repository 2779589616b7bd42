// Picks a launch as the program runs, and saves it. The program then runs on to its end.
//
// With --on-finding, it is not known at a launch's start whether it is the one. So its history is kept, and at a
// finding it is taken back to its start and saved from there.
#include "cli/capture.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "cli/check_options.h"
#include "cli/plain_run.h"
#include "cli/terminal.h"
#include "commands/wording/findings.h"
#include "commands/wording/plural.h"
#include "debugger/event_loop.h"
#include "device/captures.h"
#include "engine/handover.h"
#include "engine/history.h"
#include "symbols/names.h"

// warpstep's exit status.
enum capture_status { CAPTURE_SAVED = 0, CAPTURE_NOTHING_TO_SAVE = 1, CAPTURE_FAILED = EXIT_TROUBLE };

struct capture_run {
    const struct capture_request *request;
    const char *program;
    struct plain_run run;
    unsigned matches;               // How many launches of the requested kernel have begun.
    const struct launch *candidate; // With --on-finding, the launch whose history is being kept.
    enum capture_status status;     // It stays CAPTURE_NOTHING_TO_SAVE as long as a launch is being looked for.
};

void print_capture(const struct sink *out, const struct capture *capture)
{
    AUTO_FREE char *kernel = demangle_briefly(capture->kernel);
    struct dim3 grid = capture->grid;
    struct dim3 block = capture->block;
    sink_print(out, "%s<<<(%u,%u,%u), (%u,%u,%u)>>>", kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z);

    if (capture->launched_at)
        sink_print(out, " at %s", capture->launched_at);
    if (capture->device)
        sink_print(out, " on %s", capture->device);
    if (capture->first_block)
        sink_print(out, ", after its first %lu %s", capture->first_block,
                   dim3_volume(capture->cluster) > 1 ? "clusters" : "blocks");

    uint64_t bytes = 0;
    VEC_EACH(memory, capture->memory)
        bytes += memory->bytes.size;
    sink_print(out, ", with %lu bytes of memory.\n", bytes);
}

static bool is_searching(const struct capture_run *search)
{
    return search->status == CAPTURE_NOTHING_TO_SAVE;
}

static struct error *write_launch(const struct capture_run *search, struct capture *capture)
{
    TRY(error_context(device_capture(search->run.device, capture), "cannot capture the launch"));
    capture->program = search->program;
    TRY(capture_write(capture, search->request->path));

    sink_print(standard_error(), "warpstep: saved %s: ", search->request->path);
    print_capture(standard_error(), capture);
    return NULL;
}

// Saves the launch that is about to run, and ends the search.
static void save(struct capture_run *search)
{
    struct capture capture = {0};
    bool failed = complain(write_launch(search, &capture));
    capture_release(&capture);

    search->status = failed ? CAPTURE_FAILED : CAPTURE_SAVED;
    device_end_announcements(search->run.device);
}

static bool wants_kernel(void *context, const char *mangled_kernel)
{
    const struct capture_run *search = context;
    const char *kernel = search->request->kernel;
    return is_searching(search) && (!kernel || name_matches(kernel, mangled_kernel));
}

// Without --launch, the first launch is meant, or with --on-finding any launch.
static bool wants_launch_number(const struct capture_request *request, unsigned number)
{
    if (request->launch)
        return number == request->launch;
    return request->on_finding || number == 1;
}

static void consider_launch(struct capture_run *search, struct launch *launch)
{
    // A launch that waits is announced again at each of its turns.
    bool has_begun = launch_next_block(launch) > 0;
    if (has_begun || !wants_kernel(search, kernel_describe(launch_describe(launch)->kernel)->function->name))
        return;

    search->candidate = NULL;
    search->matches++;
    if (!wants_launch_number(search->request, search->matches))
        return;

    if (search->request->on_finding) {
        launch_begin_history(launch, UINT64_MAX);
        search->candidate = launch;
    } else {
        save(search);
    }
}

// The launch is taken back to its start and saved, and then runs on to the same place.
static void rewind_and_save(struct capture_run *search, struct launch *launch)
{
    launch_rewind(launch, 0);
    if (launch_is_between_blocks(launch))
        save(search);
    else
        sink_print(standard_error(), "warpstep: this launch cannot be taken back to its start, since it has waited.\n");
}

static void handle_launch_stop(struct capture_run *search, const struct device_event *event)
{
    if (event->finding && is_searching(search)) {
        print_finding(standard_error(), &search->run.executable, event->finding);
        if (event->launch == search->candidate) {
            rewind_and_save(search, event->launch);
            return;
        }
    }

    if (is_kernel_fault(event))
        device_abandon_launch(search->run.device, &event->stop.fault);
}

// Gives whether the program goes on.
static bool handle_event(void *context, const struct device_event *event)
{
    struct capture_run *search = context;
    if (event->message)
        sink_print(standard_error(), "warpstep: %s\n", event->message);
    if (is_unsupported_code(event))
        print_unsupported_code(standard_error(), &search->run, event);

    bool cannot_go_on = is_unsupported_code(event) || event->kind == DEVICE_REFUSED;
    if (cannot_go_on && is_searching(search))
        search->status = CAPTURE_FAILED;
    if (cannot_go_on || event->kind == DEVICE_EXITED)
        return false;

    if (event->kind == DEVICE_LAUNCH_RUNS)
        consider_launch(search, event->launch);
    else if (event->kind == DEVICE_LAUNCH_STOPS)
        handle_launch_stop(search, event);
    else if (event->finding)
        print_finding(standard_error(), &search->run.executable, event->finding);
    return true;
}

// The user should hear what would go wrong at the end of a long run before it starts.
static struct error *validate_request(const struct capture_request *request, const char *program)
{
    const char *path = request->path;
    if (!path || (!request->kernel && !request->on_finding))
        return error_new("`warpstep capture` needs -o FILE, and --kernel NAME or --on-finding");

    AUTO_FREE char *folder = strndup(path, (size_t)(base_name(path) - path));
    if (access(*folder ? folder : ".", W_OK) != 0)
        return error_new("cannot write %s: %s", path, describe_errno(errno));

    struct stat existing;
    if (stat(path, &existing) != 0)
        return NULL;
    if (!S_ISREG(existing.st_mode))
        return error_new("%s is not a plain file; name another file", path);

    struct stat executable;
    if (stat(program, &executable) == 0 && executable.st_ino == existing.st_ino && executable.st_dev == existing.st_dev)
        return error_new("%s is the program; name another file", path);
    return NULL;
}

static struct error *start_program(struct capture_run *search, const struct session_options *options)
{
    const struct capture_request *request = search->request;
    struct device_options device = options->device;
    device.announces_launches = true;
    device.checks = request->on_finding ? chosen_kinds((struct kind_choice){.only = request->kinds}) : 0;
    device.filter = (struct finding_filter){.context = search, .wants_launch = wants_kernel};

    TRY(executable_open(options->program[0], &search->run.executable));
    TRY(validate_request(request, search->run.executable.path));
    return plain_run_start(&search->run, options->program, device);
}

static void explain_nothing_saved(const struct capture_run *search)
{
    const struct sink *out = standard_error();
    const struct capture_request *request = search->request;
    unsigned matches = search->matches;
    sink_print(out, "warpstep: nothing was saved: ");

    if (!matches) {
        sink_print(out, "no kernel");
        if (request->kernel)
            sink_print(out, " named %s", request->kernel);
        sink_print(out, " with PTX was launched. `warpstep doctor` lists the problems of a build.\n");
    } else if (request->on_finding && request->launch <= matches) {
        sink_print(out, "no launch had a finding.\n");
    } else {
        sink_print(out, "there %s only %u such launch%s.\n", matches == 1 ? "was" : "were", matches,
                   plural(matches, "es"));
    }
}

int capture_program(const struct session_options *options, const struct capture_request *request)
{
    struct capture_run search = {.request = request, .program = options->program[0], .status = CAPTURE_NOTHING_TO_SAVE};
    if (complain(start_program(&search, options)))
        search.status = CAPTURE_FAILED;
    else
        event_loop_run(search.run.device, &(struct event_loop){.context = &search, .handle = handle_event});

    if (search.status == CAPTURE_NOTHING_TO_SAVE)
        explain_nothing_saved(&search);
    plain_run_release(&search.run);
    return search.status;
}
