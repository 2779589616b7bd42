// Puts a comparison of two arrays into words.
#pragma once

#include "commands/sink.h"

struct comparison;

// Says how many numbers differ, which is the first and the worst, and in what pattern.
void print_differences(const struct sink *out, const struct comparison *comparison);

// Says what the writers of the differing numbers have in common. It searches history, which Ctrl-C cuts short.
void print_writers(const struct sink *out, const struct comparison *comparison);
// The same, but the search has no limit of time.
void print_writers_patiently(const struct sink *out, const struct comparison *comparison);
