// The lists of words in a launch configuration. Each is an array of strings, or one string that is split as a shell
// would split it, but without running commands.
#pragma once

#include "dap/json.h"

// The list is on the heap, and its words are in an arena.
typedef VEC(char *) word_list;

// The files that a string of arguments sends the program's streams to. Null is no redirection.
struct redirections {
    char *input, *output;
    bool appends; // The output is added to the end of its file.
};

// Appends the words of the member `key`, if there is one.
MUST_CHECK struct error *read_words(json_t *configuration, const char *key, struct arena *arena, word_list *words);

// The same for "args". cuda-gdb gives a string of arguments to a shell, so configurations written for it may have
// <FILE, >FILE and >>FILE there.
MUST_CHECK struct error *read_program_arguments(json_t *configuration, struct arena *arena, word_list *words,
                                                struct redirections *redirections);
