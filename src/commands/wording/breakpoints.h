// Words breakpoints: what kind each is, and where it has bound.
#pragma once

#include "commands/sink.h"

struct breakpoint;
struct debugger;

// Such as "Temporary breakpoint" or "Read watchpoint".
const char *breakpoint_title(const struct breakpoint *breakpoint);

// Writes where a breakpoint at a place has bound, such as "a.cu:7 in scale (2 locations)".
void print_breakpoint_sites(const struct sink *out, const struct breakpoint *breakpoint);

// Announces that a breakpoint has bound, and flushes the sink, since the program may be running.
void print_binding(const struct sink *out, const struct breakpoint *breakpoint);

// At the end of a run, says which breakpoints never bound, and why.
void print_unbound_breakpoints(const struct sink *out, const struct debugger *debugger);
