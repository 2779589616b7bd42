// Shows positions in source files, and their lines.
#pragma once

#include "commands/sink.h"
#include "symbols/scope.h"

struct interpreter;

// Writes "kernel.cu:12". The position must have a file.
void print_position(const struct sink *out, struct source_position position);

// Writes those lines from `first` to `last` that the file has, each after its number. Gives how many that is.
unsigned print_source_lines(struct interpreter *interpreter, const char *path, unsigned first, unsigned last);

// The same for one line. Gives whether the file has it.
bool print_source_line(struct interpreter *interpreter, struct source_position position);
