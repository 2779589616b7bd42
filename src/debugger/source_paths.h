// Where the program's sources are now. Everything that reads source goes by this, through binary/sources.h. Inside
// warpstep, a file keeps the name that the compiler gave it.
#pragma once

#include "binary/sources.h"

struct debugger;

const struct source_paths *debugger_source_paths(const struct debugger *debugger);

// Takes the place of any substitution for the same folder.
void debugger_substitute_path(struct debugger *debugger, const char *from, const char *to);
// A null folder stands for all. Gives whether there was any such substitution.
bool debugger_drop_substitution(struct debugger *debugger, const char *from);

// The folder is searched before those that were added earlier.
void debugger_add_directory(struct debugger *debugger, const char *folder);
void debugger_drop_directories(struct debugger *debugger);

// The user may name a file by where it is now. This gives a tail of that path which fits the compiler's name too.
const char *without_new_folder(const struct debugger *debugger, const char *path);

// gdb has the paths only while it runs one of the user's commands, because they change the names in its frames.
void lend_paths_to_gdb(struct debugger *debugger);
void take_paths_from_gdb(struct debugger *debugger);
