// Says who wrote some code, and so whether a step may stop in it. symbols/ownership.h has the rules for a file.
#pragma once

#include "symbols/scope.h"

struct debugger;

// A step has a *reach*, which is the last of these whose code it stops in.
enum author {
    AUTHOR_USER,
    AUTHOR_LIBRARY,
    AUTHOR_SYSTEM,  // CUDA's and the system's headers, and the functions that the compiler writes by itself.
    AUTHOR_UNKNOWN, // There are no lines.
};

// Whether steps pass through code that is not the user's. They do at first.
bool debugger_just_my_code(const struct debugger *debugger);
void debugger_set_just_my_code(struct debugger *debugger, bool is_on);

bool debugger_is_own_file(const struct debugger *debugger, const char *file);

// The rest is for debugger/ itself.

struct authors *authors_create(void);
void authors_destroy(struct authors *authors);
// For when the sources are to be looked for somewhere else.
void authors_forget_files(const struct debugger *debugger);

// The file may be null.
enum author author_of_file(const struct debugger *debugger, const char *file);
// Judges by the function's first line.
enum author author_of_function(const struct debugger *debugger, const struct ptx_function *function);
enum author author_of_routine(const struct debugger *debugger, struct scope scope);
// The project that holds `main` is the user's, even if it has no device code.
void authors_note_main(const struct debugger *debugger, const char *file);

// The reach of a step that sets out from this author's code. A stop inside a library can thus be stepped from.
enum author reach_from(const struct debugger *debugger, enum author author);
// Whether the kernel, or any function that it names, has a line within the reach.
bool kernel_has_code_within(const struct debugger *debugger, const struct ptx_function *kernel, enum author reach);
