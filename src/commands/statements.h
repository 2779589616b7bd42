// Gathers lines into statements. A statement is one line or, if that opens a block as `while` does, the line and a body
// that runs to the matching `end`.
//
// A body is always read whole before anything is done with it. So the lines of a block that is refused, or whose first
// line is wrong, are never taken for commands.
#pragma once

#include "base/error.h"
#include "base/text.h"

struct interpreter;

enum { DEEPEST_BLOCK = 64, LARGEST_BLOCK = 1 << 20 };

struct statement {
    const char *line;
    const char *body; // Whole lines, indented by their depth. It is null unless the line opens a block.
};

// A zeroed reader is ready for a statement.
struct statement_reader {
    struct text line, body;
    struct text continued; // What came before a backslash at the end of a line.
    size_t depth;          // How many blocks are open.
    bool is_in_text;       // The innermost block's lines are not commands, so only `end` means anything.
    bool is_too_large;
};

// Takes a line without its ending. If that completes a statement, `statement` gets it, in the arena. Otherwise its line
// is null. The error is for a block that has ended, and was too large.
MUST_CHECK struct error *reader_take_line(struct statement_reader *reader, const struct interpreter *interpreter,
                                          const char *line, struct arena *arena, struct statement *statement);
// Forgets what has been read. It fails if that leaves a block without its `end`.
MUST_CHECK struct error *reader_finish(struct statement_reader *reader);

struct statement_list {
    const struct statement *items;
    size_t count;
};

// The result is the arena's.
struct statement_list split_body(const struct interpreter *interpreter, const char *body, struct arena *arena);
// Appends each line of a body, after a margin.
void add_indented(const char *body, const char *margin, struct text *text);
