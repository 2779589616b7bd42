// Finds the instructions that FILE:LINE or a function's name stands for.
#pragma once

#include "base/text.h"
#include "device/library.h"
#include "doctor/line_runs.h"

// Whether what a user typed, such as "a.cu" or "src/a.cu", names the file at a path.
bool file_matches(const char *typed, const char *path);

// Appends the instructions of one unit at which a breakpoint on the line goes. A line with no code moves to the next.
void search_line(struct symbols *unit, const char *file, unsigned line, scope_list *sites);

// Whether a site that was found for a line is on a later one, or only inside a lambda that opens there. If all are, and
// the host has code on the very line, then the line is the host's.
bool site_is_past_line(struct scope site, unsigned line);

// Optimised code does not say where a lambda begins. A line with no code may be in one if device code comes no later
// than the host's next line, and a breakpoint must then not move to the host's.
bool may_be_in_optimised_lambda(const struct library *library, const char *file, unsigned line, unsigned host_line);

// The same as search_line for the start of a function, and of each inlined call of it. `file` may be null.
void search_function(struct symbols *unit, const char *file, const char *name, scope_list *sites);

// The path of a file that device code has lines from, or null. `suggestion` may be null.
const char *search_path(const struct library *library, const char *typed, struct suggestion *suggestion);

// Numba's own target makes a kernel that only calls the user's function, and has the same name. In optimised code, that
// call is inlined.
bool is_numba_wrapper(const struct ptx_function *function);
