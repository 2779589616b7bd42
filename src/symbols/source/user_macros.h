// What the user has said of the build, with the `macro` command. Like gdb's, it holds for the whole process.
#pragma once

#include "symbols/source/macros.h"

// `definition` is what would follow "#define". It overrides the source's.
MUST_CHECK struct error *user_macro_define(const char *definition);

// Drops the user's definition. The name then counts as one that the build's flags left undefined.
MUST_CHECK struct error *user_macro_undefine(const char *name);

const struct macro *user_macro_named(const struct lexeme *name); // Null if the user has said nothing of it.

// Appends the commands that would say it all again, one on each line.
void user_macros_list(struct text *text);

// Whether the user vouches for source files that may have changed since the build.
void user_trust_sources(bool trusts);
bool user_trusts_sources(void);

// Changes with the user's macros, so that what was read under the old ones can be read again.
uint32_t user_macros_version(void);
