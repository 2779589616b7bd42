// The words for the explanation of a value.
#pragma once

#include "commands/sink.h"
#include "debugger/why/outline.h"

struct interpreter;

// Writes "sum = 12.5", or whichever of the two the node has.
void print_why_value(const struct sink *out, const struct why_node *node);
// Writes the rest of one line: the node's note, and where it was computed. The launch, the block and the thread are
// left out where they are those of `above`, which may be null. It may write nothing.
void print_why_remark(const struct sink *out, const struct why_node *node, const struct why_node *above);

void print_why_outline(struct interpreter *interpreter, const struct why_outline *outline);
