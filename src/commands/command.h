// What a command is, and how one is found by name and run.
//
// Each file in builtin/ holds some commands' functions and, at its end, their table. To add a command, write its
// function and give it a row in that table; help, abbreviations and completion follow from the row. Only a new file's
// table needs to be listed, in builtin/tables.h and builtin/tables.c.
#pragma once

#include "base/error.h"

struct interpreter;

// What the words after a command's name are completed as.
enum completion { COMPLETE_NOTHING, COMPLETE_PLACE, COMPLETE_EXPRESSION, COMPLETE_COMMAND, COMPLETE_INFO };

// What the lines are that follow a command, up to `end`.
enum body_kind { BODY_NONE, BODY_COMMANDS, BODY_TEXT };

struct command {
    const char *name;
    const char *aliases; // Separated by '|', or null. An alias wins over the abbreviation of another name.

    // `argument` is the rest of the line, without spaces at either end. While a host frame is selected, an error of the
    // kind ERROR_UNKNOWN_ARGUMENT is dropped, and gdb is given the command instead.
    struct error *(*run)(struct interpreter *interpreter, const char *argument, int variant);
    int variant; // Passed to `run`, so that one function can serve several commands.

    enum completion completion;
    enum body_kind body; // `run` finds it in the interpreter's `body`.
    bool evaluates; // The argument is expressions, which are evaluated once, and so may change convenience variables.
    bool takes_numbers;  // A convenience variable in the argument is replaced by its number.
    bool repeats;        // An empty line runs it again.
    bool is_device_only; // While a host frame is selected, gdb's command of the same name is run instead.
    bool gives_way;      // An abbreviation means this only if it fits no command without the flag.
    const char *syntax;  // Of the argument. The words after `info` have none.
    const char *help;    // Its first line is the summary.
};

// A list of tables ends with one that has no commands.
struct command_table {
    const struct command *commands; // Ends with one that has no name.
    const char *heading;            // In `help`. Null if it goes on under the heading before.
};

// Finds the command that has a word as its name, as an alias, or as the start of its name and of no other.
// The error's kind is ERROR_UNKNOWN_COMMAND only if the word matches nothing.
MUST_CHECK struct error *command_find(const struct command_table *tables, const char *word, size_t length,
                                      const struct command **result);

// Whether the word is a command's whole name, or one of its aliases.
bool command_has_name(const struct command_table *tables, const char *word);

// Runs a command, or has gdb run it. `prefix` is what comes before its name: "" or "info ".
MUST_CHECK struct error *command_run(struct interpreter *interpreter, const char *prefix, const struct command *command,
                                     const char *argument);

// Makes an error one of the kind ERROR_UNKNOWN_ARGUMENT, which lets gdb try the command. A null error stays null.
MUST_CHECK struct error *as_unknown_argument(struct error *error);
