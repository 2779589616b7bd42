// Runs lines of the command language, such as "break a.cu:7" or "print sum", for any front end.
//
// An interpreter keeps what lasts from one command to the next: the program's arguments, the displays, the user's
// own commands, and where `list` and `x` go on from. It writes only to the sinks that each call gives it. What happens
// while the program runs, such as a breakpoint that binds, goes to the debugger's listener, which is the front end's
// own.
//
// The commands are in builtin/, and command.h says how to add one. wording/ has the text that several of them, or a
// front end, show.
//
// Use it on the thread that uses the debugger. A listener may run a command in the middle of another.
#pragma once

#include "commands/sink.h"

struct debugger;
struct interpreter;
struct stop;

// The two may be one sink.
struct command_sinks {
    const struct sink *output;
    const struct sink *errors; // For errors and warnings.
};

struct command_result {
    bool failed;     // An error has been written.
    bool quit;       // The user asked to leave, which is for the front end to do.
    int exit_status; // As given to `quit`.
};

// The interpreter borrows the debugger. Destroying it does not touch the debugger, and a null one is ignored.
struct interpreter *interpreter_create(struct debugger *debugger);
struct debugger *interpreter_debugger(const struct interpreter *interpreter);
void interpreter_destroy(struct interpreter *interpreter);

// Takes one line or several. Those of a block, such as `while`, are kept from call to call until its `end`.
struct command_result interpreter_execute(struct interpreter *interpreter, const char *line,
                                          struct command_sinks sinks);
// Runs a file of commands. It goes on after an error, and stops at `quit`.
struct command_result interpreter_execute_file(struct interpreter *interpreter, const char *path,
                                               struct command_sinks sinks);

// Whether a block, or a line that ended in a backslash, is unfinished.
bool interpreter_awaits_more(const struct interpreter *interpreter);
// Drops what is unfinished, which is an error.
struct command_result interpreter_end_input(struct interpreter *interpreter, struct command_sinks sinks);

// For a stop that no command has caused: runs `hook-stop` and the breakpoint's commands, which may move the program.
struct command_result interpreter_follow_stop(struct interpreter *interpreter, const struct stop *stop,
                                              struct command_sinks sinks);
// For a session that is a core dump's file: says what it is of, and shows its fault as a stop.
void interpreter_explain_dump(struct interpreter *interpreter, const struct sink *out);
// Where the command that is running writes, or null. What a listener writes there is logged and piped with the rest.
const struct sink *interpreter_output(const struct interpreter *interpreter);

// For a front end that cannot use debugger_interrupt while the program is stopped. Long commands ask it now and then.
struct canceller {
    void *context;
    bool (*is_cancelled)(void *context);
};

void interpreter_set_canceller(struct interpreter *interpreter, struct canceller canceller);

// Puts a question to the user, and gives whether the answer is yes. Without one, commands ask nothing.
typedef bool yes_or_no_asker(const char *question);
void interpreter_set_asker(struct interpreter *interpreter, yes_or_no_asker *asker);

// Whether a line starts with one of the user's own commands or aliases.
bool interpreter_defines(const struct interpreter *interpreter, const char *line);

// The command that an empty line at a prompt stands for. It is empty unless the last command repeats.
const char *interpreter_repeat_line(const struct interpreter *interpreter);

// The arguments for the next run, without the program's name. The list ends with null, and is copied.
void interpreter_set_program_arguments(struct interpreter *interpreter, char *const *arguments);
char *const *interpreter_program_arguments(const struct interpreter *interpreter);

// The length of the word that names a command, such as 1 for "x/4w p".
size_t command_word_length(const char *line);
// The full name of the command that a line starts with, or null if there is not exactly one. It is null too for the
// lesser commands, such as `output` and `find`, whose names are likelier to be a variable's.
const char *command_full_name(const char *line);
