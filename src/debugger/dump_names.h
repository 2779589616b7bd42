// The names that an expression can use in a core dump's frame, and the memory that it can read.
#pragma once

#include "debugger/dumps.h"
#include "eval/expression.h"

typedef VEC(const char *) dump_name_list;

// These need a dump in focus. `index` is that of one of its frames.
struct environment dump_environment(const struct debugger *debugger, size_t index);

// Only a kernel's frame has arguments. One that the kernel may have changed is named as in count@entry.
void dump_list_arguments(const struct debugger *debugger, size_t index, struct arena *arena, dump_name_list *names);
// Each name starts with a percent sign.
void dump_list_registers(const struct debugger *debugger, struct arena *arena, dump_name_list *names);

size_t dump_read_memory(const struct debugger *debugger, uint64_t address, void *bytes, size_t size);
