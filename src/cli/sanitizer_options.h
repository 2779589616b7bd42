// compute-sanitizer's options, all of which `warpstep check` knows. Each is honoured, or is accepted as needless, or is
// refused with advice. None is taken to mean something else.
#pragma once

#include "cli/check_options.h"

// The start of each line that compute-sanitizer prints, by which CTest knows them.
#define SANITIZER_PREFIX "========="

// The short forms, as getopt takes them.
#define SANITIZER_LETTERS "s:c:"

size_t sanitizer_option_count(void);
// Describes one for getopt, which is to give `code` for it.
struct option sanitizer_option_describe(size_t index, int code);

// Takes a name without its dashes, which may be followed by "=VALUE". Gives -1 if there is no such option.
int sanitizer_option_find(const char *word);

// `value` is null if the option takes none.
MUST_CHECK struct error *sanitizer_option_apply(size_t index, const char *value, struct check_request *request);
