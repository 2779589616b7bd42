// The interpreter as its commands see it. Front ends include interpreter.h instead.
#pragma once

#include "commands/interpreter.h"
#include "commands/source_files.h"
#include "device/findings.h"
#include "symbols/scope.h"

// An expression that is shown at each stop.
struct display {
    unsigned number;
    char *text; // With its format, as in "/x mask".
};

// What `list` last showed.
struct list_state {
    unsigned first_line;
    struct source_position next; // Its file is null if nothing has been listed since the last stop.
};

// What `x` uses for whatever is left out.
struct examine_state {
    uint64_t next_address; // Zero until an address has been given.
    char letter;           // The format, as after print/.
    char unit;             // 'b', 'h', 'w' or 'g'.
};

struct interpreter {
    struct debugger *debugger;
    struct arena arena; // Lasts as long as the interpreter.

    // These belong to the front end's call that is in progress.
    const struct sink *out;
    const struct sink *errors;
    struct command_result result;

    unsigned script_depth;         // How many files of commands are being run.
    unsigned command_depth;        // How many commands are, as when `eval` runs another.
    struct text repeat_line;       // What an empty line does.
    VEC(char *) program_arguments; // Ends with null.

    struct source_cache sources;
    struct list_state list;
    struct examine_state examine;
    VEC(struct display) displays;
    unsigned last_display_number;
    unsigned launch_breakpoint; // The number of the one that `set cuda break_on_launch` made, or zero.
    unsigned last_breakpoint;   // What $bpnum stands for. It is zero if the last try to make one failed.
    unsigned stops_shown;       // It changes whenever the program has moved.
    unsigned kept_hits;         // As of the last stop, so that the user hears only of new ones.
};

// For a command that runs others. They write to the same sinks, and report their own errors.
void run_line(struct interpreter *interpreter, const char *line);
void run_file(struct interpreter *interpreter, const char *path);
// Runs a line with its output and its errors added to a text. Gives whether it succeeded.
bool capture_line(struct interpreter *interpreter, const char *line, struct text *output);

// For a command that may take long. It fails if the user has interrupted since debugger_interruptions gave `before`.
MUST_CHECK struct error *check_interrupt(const struct interpreter *interpreter, unsigned before);

// Writes an error, frees it, and marks the command as failed. A null error is ignored.
void report_error(struct interpreter *interpreter, struct error *error);

// Chooses what an empty line does after this command, in place of repeating it.
PRINTF_LIKE(2, 3) void set_repeat_line(struct interpreter *interpreter, const char *format, ...);
