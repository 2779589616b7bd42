// The user's own commands and aliases, and the hooks among them.
#pragma once

#include "base/error.h"
#include "base/text.h"

struct interpreter;

enum { DEEPEST_CALL = 1024, LONGEST_LINE = 1 << 16 };

// It lasts as long as the interpreter, though its texts may be replaced.
struct definition {
    char *name;
    char *body;      // Null for an alias.
    char *expansion; // What an alias stands for.
    char *help;      // It may be null.
    bool is_hooking; // It is running as a hook, and so does not run as one again.
};

// The words that a user's command was called with.
struct call_arguments {
    const char **words;
    size_t count;
};

// Gives null if nothing has exactly that name.
struct definition *find_definition(const struct interpreter *interpreter, const char *name, size_t length);
// The same, but a start of the name will do if it is the start of no other.
struct definition *find_abbreviated_definition(const struct interpreter *interpreter, const char *word, size_t length);
// Exactly one of `body` and `expansion` is null. The name keeps its help.
void add_definition(struct interpreter *interpreter, const char *name, const char *body, const char *expansion);
void release_definitions(struct interpreter *interpreter);

// Replaces an alias at the start of a line. Any other line is given back as it is.
const char *expand_alias(const struct interpreter *interpreter, const char *line, struct arena *arena);
// Replaces $argc, $arg0 and so on by the text of the arguments of the command that is running, if one is.
MUST_CHECK struct error *substitute_arguments(const struct interpreter *interpreter, const char *line,
                                              struct arena *arena, const char **result);

// The errors of its body are reported, and end it.
MUST_CHECK struct error *call_definition(struct interpreter *interpreter, const struct definition *definition,
                                         const char *argument);
// Runs the command whose name is the prefix and the name, as "hook-stop" is, if there is one. Gives false if it failed.
bool run_hook(struct interpreter *interpreter, const char *prefix, const char *name);
