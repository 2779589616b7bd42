// Words a finding as a compiler words an error, so that editors can jump to it.
#pragma once

#include "commands/sink.h"

struct executable;
struct finding;

// Writes the message, the source line, the callers and a note for each related place, and then flushes the sink.
// The executable says where to look for source files.
void print_finding(const struct sink *out, const struct executable *executable, const struct finding *finding);

// Writes the names of a set of kinds of finding, such as "race, barrier".
void print_finding_kinds(const struct sink *out, uint32_t kinds);
