// The interpreter as its commands see it. Front ends include interpreter.h instead.
#pragma once

#include "commands/actions.h"
#include "commands/definitions.h"
#include "commands/interpreter.h"
#include "commands/logging.h"
#include "commands/source_files.h"
#include "commands/statements.h"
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

// What the statements that are running depend on. Whatever changes it for some statements puts it back afterwards.
struct script_context {
    const struct call_arguments *arguments; // Null outside the user's own commands.
    unsigned call_depth;                    // How many of those are running.
    unsigned interruptions;                 // As debugger_interruptions gave when the outermost statement began.
    bool is_in_loop;
    bool defers_actions; // A stop's commands wait, because a hook or an earlier stop's are running.
};

enum loop_jump { JUMP_NONE, JUMP_BREAK, JUMP_CONTINUE };

struct interpreter {
    struct debugger *debugger;
    struct arena arena; // Lasts as long as the interpreter.

    // These belong to the front end's call that is in progress.
    const struct sink *out;
    const struct sink *errors;
    struct command_result result;
    unsigned failures; // How many errors have been reported.

    unsigned script_depth;         // How many files of commands are being run.
    unsigned command_depth;        // How many commands are, as when `eval` runs another.
    unsigned capture_depth;        // How many of those have their output captured.
    struct text repeat_line;       // What an empty line does.
    VEC(char *) program_arguments; // Ends with null.
    const char *typed_arguments;   // Those with their redirections, or null if no command gave them.

    struct statement_reader typed; // For the lines that a front end gives one at a time.
    const char *body;              // Of the block whose command is being called. Running another command replaces it.
    struct script_context script;
    enum loop_jump jump;  // Statements are passed over until the innermost loop has seen it.
    bool refuses_repeat;  // The user's command has said `dont-repeat`.
    bool traces_commands; // Each is shown before it is run.
    struct canceller canceller;
    yes_or_no_asker *asker;
    VEC(struct definition *) definitions;
    VEC(struct breakpoint_actions) actions;
    struct text due_actions; // The commands of the latest stop, until they are run.
    struct logging logging;

    bool hides_accesses; // Stops in optimised code do not list what their lines load and store.
    struct source_cache sources;
    struct list_state list;
    unsigned list_size; // Zero until `set listsize` has been given.
    struct examine_state examine;
    VEC(struct display) displays;
    unsigned last_display_number;
    unsigned launch_breakpoint;    // The number of the one that `set cuda break_on_launch` made, or zero.
    unsigned last_breakpoint;      // What $bpnum stands for. It is zero if the last try to make one failed.
    unsigned first_new_breakpoint; // The first that the same command made.
    unsigned stops_shown;          // It changes whenever the program has moved.
    unsigned kept_hits;            // As of the last stop, so that the user hears only of new ones.
};

// How many lines `list` shows.
enum { UNLIMITED_LIST_SIZE = 1 << 30 };
unsigned list_size(const struct interpreter *interpreter);

// For a command that runs others. They write to the same sinks, and report their own errors.
void run_line(struct interpreter *interpreter, const char *line);
void run_file(struct interpreter *interpreter, const char *path);
// These two put in the arguments of the user's command, and run the commands of any breakpoint that is reached. The
// second gives false if it was ended by an error, by `quit` or by a jump.
void run_statement(struct interpreter *interpreter, struct statement statement);
bool run_statements(struct interpreter *interpreter, struct statement_list list);
// Runs a line with its output and its errors added to a text. Gives whether it succeeded.
bool capture_line(struct interpreter *interpreter, const char *line, struct text *output);

// For a command that may take long. It fails if the user has interrupted since debugger_interruptions gave `before`.
MUST_CHECK struct error *check_interrupt(const struct interpreter *interpreter, unsigned before);
// The same since the outermost statement began, for loops and calls.
MUST_CHECK struct error *check_script_interrupt(const struct interpreter *interpreter);

// Zero says that a breakpoint could not be made.
void note_new_breakpoint(struct interpreter *interpreter, unsigned number);

// Writes an error, frees it, and marks the command as failed. A null error is ignored.
void report_error(struct interpreter *interpreter, struct error *error);

// Chooses what an empty line does after this command, in place of repeating it.
PRINTF_LIKE(2, 3) void set_repeat_line(struct interpreter *interpreter, const char *format, ...);
