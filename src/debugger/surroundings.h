// What the next run starts with, besides its arguments: its environment, its folder and its standard streams. Until one
// is changed, it is warpstep's own.
#pragma once

#include "base/error.h"

struct debugger;
struct surroundings;

// One of the program's three standard streams goes to a file, or to where another of them then goes.
struct stream_redirection {
    int stream;
    const char *path; // If it is null, `other` is the stream to follow.
    int open_flags;
    int other;
};

// They are carried out in order, and are copied.
void debugger_set_redirections(struct debugger *debugger, const struct stream_redirection *redirections, size_t count);
// A null value removes the variable, and a null name removes all of them.
void debugger_set_environment(struct debugger *debugger, const char *name, const char *value);
// Entries such as "NAME=VALUE". The list ends with null.
char *const *debugger_environment(struct debugger *debugger);
// Null stands for warpstep's own folder.
void debugger_set_program_folder(struct debugger *debugger, const char *folder);
const char *debugger_program_folder(struct debugger *debugger);
// Moves warpstep itself.
MUST_CHECK struct error *debugger_change_folder(struct debugger *debugger, const char *folder);

// The rest is for debugger/ itself.

// Opens the files of a run that is about to start, and puts what it needs in the device's options.
MUST_CHECK struct error *surroundings_prepare(struct debugger *debugger);
// The descriptor of warpstep's that the run's standard output goes to.
int surroundings_output(const struct debugger *debugger);
void surroundings_destroy(struct surroundings *surroundings);
