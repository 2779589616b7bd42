// The state of a session. Only the files in debugger/ see it.
#pragma once

#include "debugger/breakpoints/hits.h"
#include "debugger/breakpoints/traps.h"
#include "debugger/focus.h"
#include "debugger/host/state.h"
#include "debugger/motion/present.h"
#include "debugger/motion/stepping.h"
#include "debugger/session.h"
#include "debugger/settings.h"
#include "debugger/user_writes.h"
#include "eval/value_history.h"

struct debugger {
    // These last for the whole session.
    struct executable executable;
    struct device_options options;
    struct listener listener;
    struct library library;
    bool own_code_loaded;              // The library has the executable's own device code.
    struct source_build *host_sources; // For the macros of host code. It may be null.
    enum api_failures api_failures;
    struct session_settings settings;
    struct authors *authors;
    struct skips *skips;
    struct source_paths *source_paths;   // The executable points to them too.
    struct dump_view *dumps;             // See dumps.h. It may be null.
    struct value_history values;         // What $1, $2... and $NAME name.
    struct device_statistics statistics; // Of the last run that has ended.
    uint64_t resumptions;                // How many times the user has set the program going.

    struct explanation *explanation; // The nodes of `why` (why/tree.h), or null.
    unsigned explanations_forgotten;

    // Other threads and signal handlers set these.
    atomic_bool interrupt;
    atomic_uint interruptions; // How often that has been raised. Unlike the flag, this outlasts a motion.
    atomic_bool call_back;
    atomic_bool wake; // Gets the device's attention, for either of those or for news from gdb.

    VEC(struct breakpoint *) breakpoints;
    unsigned breakpoints_made;
    uint64_t generation; // Changes with the breakpoints, so that each image, and gdb, is given them again.
    struct trap_table traps;

    // These last for one run.
    struct device *device; // Null if there is no run.
    struct host_side host;
    struct travel travel;
    bool paused_by_signal; // The program's host threads have been stopped without gdb.

    // These say how to come to the present stop again.
    VEC(char *) arguments; // The program's.
    struct {
        enum stop_kind kind;
        unsigned breakpoint;
    } last_stop;

    // These last for one launch.
    struct launch *launch;            // The one that ran last, or null.
    VEC(struct breakpoint *) watches; // The watchpoints that are enabled and apply to the launch.
    VEC(uint64_t) seen_moments;       // Hits at these moments (see hits.h) have been dealt with.
    VEC(struct user_write) user_writes;
    bool warned_of_atomics; // The user has been told that a GPU replay may differ from what happened.
    bool is_at_launch_end;  // A catchpoint has stopped it there, and it has not gone back since.
    bool faulted;
    struct fault fault;

    // These last for one motion. The engine's hooks use them to tell the event loop why they stopped the launch.
    struct step step;
    struct hit hit;
    bool going_back;                // Hits are recorded, and neither counted nor stopped at.
    bool stopped_quietly;           // The launch is to go on without the user hearing of the stop.
    const struct trap *trap_to_log; // The quiet stop is for printing this trap's logs.

    // These last for one stop.
    struct focus_state focus;
    bool stopped_on_host;
    struct arena stop_arena;
};

// Tells the user of something that is not a stop.
PRINTF_LIKE(2, 3) void notify(const struct debugger *debugger, const char *format, ...);
// Moves a text, which may be null, from the heap to the stop's arena.
const char *keep_for_stop(struct debugger *debugger, char *text);
// Makes the event loop come round. It is async-signal-safe, and takes `void *` so that it can be a callback.
void wake_debugger(void *debugger);

// Whether the launch has stopped at a fault that it cannot go on from. A `brkpt` instruction is not one.
bool has_fatal_fault(const struct debugger *debugger);

// These two need a launch.
struct image *current_image(const struct debugger *debugger);
const struct ptx_function *current_kernel(const struct debugger *debugger);

// Reads the executable's own device code before it runs, so that a breakpoint can be judged when it is set.
void load_own_code(struct debugger *debugger);
// Reads the executable again if its file has changed, and binds the breakpoints anew.
MUST_CHECK struct error *reload_if_rebuilt(struct debugger *debugger);
