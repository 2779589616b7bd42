// Runs the timer of the progress line, and draws the line.
#include "cli/progress.h"

#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "engine/blocks.h"
#include "engine/loading.h"
#include "symbols/names.h"

enum { REDRAW_MICROSECONDS = 500000 };

static const char erase_line[] = "\r\033[K";

static atomic_bool is_redraw_due;

static void on_timer(int signal_number)
{
    is_redraw_due = true;
}

// A period of zero stops it.
static void set_timer(suseconds_t microseconds)
{
    struct timeval period = {.tv_usec = microseconds};
    setitimer(ITIMER_REAL, &(struct itimerval){.it_interval = period, .it_value = period}, NULL);
}

struct progress_line progress_line_start(void)
{
    struct progress_line line = {.is_enabled = isatty(STDERR_FILENO)};
    if (line.is_enabled) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
        set_timer(REDRAW_MICROSECONDS);
    }
    return line;
}

void progress_line_stop(const struct progress_line *line)
{
    if (line->is_enabled)
        set_timer(0);
}

const atomic_bool *progress_line_pause_flag(void)
{
    return &is_redraw_due;
}

static void draw(struct device *device, const struct launch *launch)
{
    const struct launch_config *config = launch_describe(launch);
    AUTO_FREE char *name = demangle_briefly(kernel_describe(config->kernel)->function->name);
    size_t found;
    size_t suppressed;
    device_findings(device, &found, &suppressed);

    sink_print_styled(standard_error(), STYLE_QUIET, "Checking launch %lu, %.24s: block %lu of %lu; %zu found",
                      device_statistics(device).launches + 1, name, launch_blocks_started(launch),
                      dim3_volume(config->grid), found);
}

void progress_line_update(struct progress_line *line, struct device *device, const struct device_event *event)
{
    is_redraw_due = false;

    bool is_paused = event->kind == DEVICE_LAUNCH_STOPS && event->stop.outcome == LAUNCH_PAUSED;
    bool shows = line->is_enabled && is_paused;
    if (shows || line->is_shown)
        sink_write(standard_error(), erase_line);
    if (shows)
        draw(device, event->launch);
    line->is_shown = shows;
}
