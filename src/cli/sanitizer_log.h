// A log in compute-sanitizer's style, in which each line starts with a prefix. CTest reads such a log: it counts a line
// whose text starts with a capitalised word as a defect of that name, and passes over one that is indented.
#pragma once

#include "commands/sink.h"

struct sanitizer_log {
    struct sink file;
    const char *prefix;
    struct text line; // What has been written of an indented line that has not ended yet.
};

// Gives a sink that indents each line after the prefix. The log must outlive it.
struct sink sanitizer_log_details(struct sanitizer_log *log);

// These write lines that are not indented.
void sanitizer_log_banner(const struct sanitizer_log *log);
void sanitizer_log_defect(const struct sanitizer_log *log, const char *name);
void sanitizer_log_total(const struct sanitizer_log *log, size_t defects);

void sanitizer_log_release(struct sanitizer_log *log);
