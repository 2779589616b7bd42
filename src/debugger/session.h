// A debugging session: one program, which may be run many times, with the breakpoints and settings that outlast a run.
//
// Everything in debugger/ gives back data, and a front end words it. All calls come from one thread, apart from the two
// that are marked async-signal-safe.
#pragma once

#include "binary/executable.h"
#include "device/device.h"
#include "ptx/module.h"

struct breakpoint;
struct debugger;
struct stop;

struct progress {
    const struct ptx_function *kernel; // Null if none is running.
    uint64_t block;                    // How many blocks have finished.
    uint64_t blocks;
};

// Hears of what happens while the program runs, and does not stop it.
struct listener {
    void *context;
    void (*notice)(void *context, const char *message);
    // What kernels have printed, which a stop would otherwise hold back. It may have null bytes in it.
    void (*output)(void *context, const struct text *text);
    // A pending breakpoint has found its code.
    void (*bound)(void *context, const struct breakpoint *breakpoint);

    // The rest may be null. The first two come before and after each motion, whoever asked for it.
    void (*moving)(void *context);
    void (*stopped)(void *context, const struct stop *stop);
    // Answers debugger_call_back. It may change the breakpoints.
    void (*called_back)(void *context, const struct progress *progress);
    // A line from a breakpoint that prints. If this is null, the line goes to `output`.
    void (*log)(void *context, const char *line);
};

MUST_CHECK struct error *debugger_create(const char *program, struct device_options options, struct listener listener,
                                         struct debugger **result);
void debugger_destroy(struct debugger *debugger);

const char *debugger_program(const struct debugger *debugger);
const struct executable *debugger_executable(const struct debugger *debugger);
// Null unless the "program" is a capture.
const struct capture *debugger_capture(const struct debugger *debugger);
// Whether the program's own file has device code. A script's or an interpreter's does not.
bool debugger_embeds_code(const struct debugger *debugger);
// Whether there is a run, stopped or not.
bool debugger_is_running(const struct debugger *debugger);
// Fails if there is none.
MUST_CHECK struct error *debugger_need_run(const struct debugger *debugger);
// The statistics of the latest run.
struct device_statistics debugger_statistics(const struct debugger *debugger);

// Asks a running program to stop. Async-signal-safe.
void debugger_interrupt(struct debugger *debugger);
// How often that has been called. Whatever takes many motions, or none, looks at this to know when to give up.
unsigned debugger_interruptions(const struct debugger *debugger);
// Asks a running program to pause for the listener's `called_back`. Async-signal-safe.
void debugger_call_back(struct debugger *debugger);
// Ends the run, if there is one.
void debugger_kill(struct debugger *debugger);
// At a stop in host code, ends the run if gdb has been killed meanwhile, and says so.
void debugger_notice_death(struct debugger *debugger);
// Much is simply left out if gdb does not answer. This gives the error, if that has happened since the last call.
MUST_CHECK struct error *debugger_take_missed_answer(struct debugger *debugger);
// Gives the listener what device code has printed.
void debugger_flush_output(struct debugger *debugger);

// Checks

enum api_failures { FAILURES_IGNORED, FAILURES_WARNED_OF, FAILURES_STOPPED_AT };

// The set of the kinds of finding that are looked for.
uint32_t debugger_checks(const struct debugger *debugger);
void debugger_set_checks(struct debugger *debugger, uint32_t kinds);
// Until this is called, only the first and last blocks of a large grid are checked for more than bad addresses.
void debugger_check_every_block(struct debugger *debugger);
void debugger_set_api_failures(struct debugger *debugger, enum api_failures choice);
// The findings of this run.
const struct finding *const *debugger_findings(const struct debugger *debugger, size_t *count);
