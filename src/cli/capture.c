#include "cli/capture.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/executable.h"
#include "cli/cli.h"
#include "device/captures.h"
#include "engine/handover.h"

enum { SAVED, NOTHING_TO_SAVE, CANNOT_SAVE };
enum { KERNEL = FIRST_CAPTURE_OPTION, LAUNCH, OUTPUT, ON_FINDING, ONLY };

const char capture_usage[] =
    "Options of `capture`:\n"
    "  -o FILE        where to save the launch\n"
    "  --kernel NAME  the kernel; --launch N takes its Nth launch (default 1)\n"
    "  --on-finding   check the program, and save the first launch with a finding; --only KINDS chooses the checks\n";

const struct option capture_options[] = {{"kernel", required_argument, NULL, KERNEL},
                                         {"launch", required_argument, NULL, LAUNCH},
                                         {"o", required_argument, NULL, OUTPUT},
                                         {"output", required_argument, NULL, OUTPUT},
                                         {"on-finding", no_argument, NULL, ON_FINDING},
                                         {"only", required_argument, NULL, ONLY},
                                         {0}};

struct error *capture_apply_option(int option, const char *value, struct options *options)
{
    struct capture_request *request = &options->capture;
    request->kernel = option == KERNEL ? value : request->kernel;
    request->path = option == OUTPUT ? value : request->path;
    request->on_finding |= option == ON_FINDING;
    if (option == ONLY)
        return parse_kinds("--only", value, &options->check.tools);
    return option == LAUNCH ? parse_number("--launch", value, 1, UINT32_MAX, &request->launch) : NULL;
}

void print_capture(FILE *stream, const struct capture *capture)
{
    AUTO_FREE char *kernel = demangle_briefly(capture->kernel);
    struct dim3 grid = capture->grid, block = capture->block;
    uint64_t bytes = 0;
    VEC_EACH(memory, capture->memory)
        bytes += memory->bytes.size;
    say(stream, STYLE_PLAIN, "%s<<<(%u,%u,%u), (%u,%u,%u)>>>", kernel, grid.x, grid.y, grid.z, block.x, block.y,
        block.z);
    if (capture->launched_at)
        say(stream, STYLE_PLAIN, " at %s", capture->launched_at);
    if (capture->device)
        say(stream, STYLE_PLAIN, " on %s", capture->device);
    if (capture->first_block)
        fprintf(stream, ", after its first %lu blocks", capture->first_block);
    fprintf(stream, ", with %lu bytes of memory.\n", bytes);
}

struct session {
    const struct capture_request *request;
    const char *program;
    struct device *device;
    unsigned matches;
    const struct launch *candidate; // With --on-finding: its history is being kept.
    bool is_over;
    int status;
    struct executable executable;
};

static void save(struct session *session)
{
    struct capture capture;
    struct error *error = error_context(device_capture(session->device, &capture), "cannot capture the launch");
    capture.program = session->program;
    error = error ? error : capture_write(&capture, session->request->path);
    say(stderr, STYLE_PLAIN,
        error ? "warpstep: %s\n" : "warpstep: saved %s: ", error ? error->message : session->request->path);
    if (!error)
        print_capture(stderr, &capture);
    session->status = error ? CANNOT_SAVE : SAVED;
    session->is_over = true;
    error_free(error);
    capture_release(&capture);
    device_end_announcements(session->device);
}

static bool is_chosen(void *context, const char *mangled_kernel)
{
    const struct session *session = context;
    return !session->is_over && (!session->request->kernel || name_matches(session->request->kernel, mangled_kernel));
}

// A launch that waits is announced again at each of its turns.
static void consider(struct session *session, struct launch *launch)
{
    const struct capture_request *request = session->request;
    if (launch_next_block(launch) ||
        !is_chosen(session, kernel_describe(launch_describe(launch)->kernel)->function->name))
        return;
    session->candidate = NULL;
    if (++session->matches != MAX(request->launch, 1) && (request->launch || !request->on_finding))
        return;
    if (!request->on_finding) {
        save(session);
        return;
    }
    launch_begin_history(launch, UINT64_MAX);
    session->candidate = launch;
}

// The launch is taken back to its start, is saved, and then runs on to the same place.
static void hear_stop(struct session *session, const struct device_event *event)
{
    bool faults = event->stop.outcome == LAUNCH_FAULTED;
    if (event->finding && !session->is_over)
        print_finding(stderr, &session->executable, event->finding);
    if (event->finding && !session->is_over && event->launch == session->candidate) {
        launch_rewind(event->launch, 0);
        if (launch_is_between_blocks(event->launch)) {
            save(session);
            return;
        }
        say(stderr, STYLE_PLAIN, "warpstep: this launch cannot be taken back to its start, since it has waited.\n");
    } else if (faults && event->finding) {
        device_abandon_launch(session->device, &event->stop.fault);
    }
}

static void serve(struct session *session)
{
    for (struct device_event event;;) {
        device_run(session->device, &(struct launch_control){.until = TIME_UNKNOWN}, NULL, &event);
        bool is_unsupported =
            event.kind == DEVICE_LAUNCH_STOPS && event.stop.outcome == LAUNCH_FAULTED && !event.finding;
        if (event.message)
            say(stderr, STYLE_PLAIN, "warpstep: %s\n", event.message);
        if (is_unsupported)
            print_unsupported(stderr, session->device, &event.stop);
        if ((is_unsupported || event.kind == DEVICE_REFUSED) && !session->is_over)
            session->status = CANNOT_SAVE;
        if (is_unsupported || event.kind == DEVICE_REFUSED || event.kind == DEVICE_EXITED)
            return;
        if (event.kind == DEVICE_LAUNCH_RUNS)
            consider(session, event.launch);
        else if (event.kind == DEVICE_LAUNCH_STOPS)
            hear_stop(session, &event);
        else if (event.finding)
            print_finding(stderr, &session->executable, event.finding);
    }
}

// What would go wrong at the end of a long run should be heard of before it.
static struct error *check_request(const struct capture_request *request, const char *program)
{
    if (!request->path || (!request->kernel && !request->on_finding))
        return error_new("`warpstep capture` needs -o FILE, and --kernel NAME or --on-finding");
    struct stat old, own;
    AUTO_FREE char *folder = strndup(request->path, (size_t)(base_name(request->path) - request->path));
    if (access(*folder ? folder : ".", W_OK) != 0)
        return error_new("cannot write %s: %s", request->path, strerror(errno));
    if (stat(request->path, &old) != 0)
        return NULL;
    if (!S_ISREG(old.st_mode) || (stat(program, &own) == 0 && own.st_ino == old.st_ino && own.st_dev == old.st_dev))
        return error_new("%s is %s; name another file", request->path,
                         S_ISREG(old.st_mode) ? "the program" : "not a plain file");
    return NULL;
}

static void explain_absence(const struct session *session)
{
    const struct capture_request *request = session->request;
    fputs("warpstep: nothing was saved: ", stderr);
    if (session->matches && request->on_finding && request->launch <= session->matches)
        fputs("no launch had a finding.\n", stderr);
    else if (session->matches)
        fprintf(stderr, "there %s only %u such launch%s.\n", session->matches == 1 ? "was" : "were", session->matches,
                session->matches == 1 ? "" : "es");
    else
        say(stderr, STYLE_PLAIN,
            "no kernel%s%s with PTX was launched. `warpstep doctor` lists the problems of a build.\n",
            request->kernel ? " named " : "", request->kernel ? request->kernel : "");
}

int capture_program(struct options *options)
{
    struct session session = {&options->capture, options->program[0], .status = NOTHING_TO_SAVE};

    struct library library = {0};
    options->device.announces_launches = true;
    options->device.checks = options->capture.on_finding ? check_kinds(&options->check) : 0;
    options->device.filter = (struct finding_filter){&session, is_chosen};
    struct error *error = executable_open(options->program[0], &session.executable);
    error = error ? error : check_request(session.request, session.executable.path);
    error = error ? error
                  : device_start(session.executable.path, options->program, options->device, &library, &session.device);
    if (error)
        say(stderr, STYLE_PLAIN, "warpstep: %s\n", error->message);
    else
        serve(&session);
    if (!error && session.status == NOTHING_TO_SAVE)
        explain_absence(&session);
    session.status = error ? CANNOT_SAVE : session.status;
    error_free(error);
    device_destroy(session.device);
    library_release(&library);
    executable_close(&session.executable);
    return session.status;
}
