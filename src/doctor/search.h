// Finds the instructions that FILE:LINE or a function's name stands for.
#pragma once

#include "base/text.h"
#include "device/library.h"

typedef VEC(struct scope) scope_list;

// Whether what a user typed, such as "a.cu" or "src/a.cu", names the file at a path.
bool file_matches(const char *typed, const char *path);
// These append the sites in one unit.
void search_line(struct symbols *unit, const char *file, unsigned line, scope_list *sites);
void search_function(struct symbols *unit, const char *file, const char *name,
                     scope_list *sites); // `file` may be null.
// The path of a file that device code has lines from, or null. `suggestion` may be null.
const char *search_path(const struct library *library, const char *typed, struct suggestion *suggestion);
