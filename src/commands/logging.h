// `set logging`, which copies what commands write to a file.
#pragma once

#include "base/error.h"
#include "commands/sink.h"

struct interpreter;

// Zeroed, it has gdb's defaults.
struct logging {
    FILE *file; // Null unless it is on.
    char *path; // Null for the default.
    bool overwrites;
    bool redirects; // Output goes only to the file. Errors still go to both.
};

// A sink that writes to another, and to the log whenever that is on.
struct logged_sink {
    struct sink sink;
    const struct sink *inner;
    const struct logging *logging;
    bool is_for_errors;
};

// The result is part of `logged`, whose other members must be set.
const struct sink *logged_sink_open(struct logged_sink *logged);
void logging_release(struct logging *logging);

// The text is what follows "set logging".
MUST_CHECK struct error *set_logging(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *show_logging(struct interpreter *interpreter, const char *text);
