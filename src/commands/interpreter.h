// Runs lines of the command language, such as "break a.cu:7" or "print sum", for any front end.
//
// An interpreter keeps what lasts from one command to the next: the program's arguments, the displays, and where `list`
// and `x` go on from. It writes only to the sinks that each call gives it. What happens while the program runs, such as
// a breakpoint that binds, goes to the debugger's listener, which is the front end's own.
//
// The commands are in builtin/, and command.h says how to add one. wording/ has the text that several of them, or a
// front end, show.
//
// Use it on the thread that uses the debugger. A listener may run a command in the middle of another.
#pragma once

#include "commands/sink.h"

struct debugger;
struct interpreter;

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
void interpreter_destroy(struct interpreter *interpreter);

struct command_result interpreter_execute(struct interpreter *interpreter, const char *line,
                                          struct command_sinks sinks);
// Runs a file of commands. It goes on after an error, and stops at `quit`.
struct command_result interpreter_execute_file(struct interpreter *interpreter, const char *path,
                                               struct command_sinks sinks);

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
