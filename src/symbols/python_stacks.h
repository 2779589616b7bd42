// Reads the Python stacks in origins (protocol/python_stacks.h), and tells a library's Python from the user's.
#pragma once

#include "symbols/host_lines.h"

// The file of a frame whose code a library has made from a string.
#define GENERATED_PYTHON "<generated>"

// The descriptor of the file that the program's processes write their frames to, or -1 if it cannot be made. There is
// one for as long as warpstep runs, so a stack needs no process to be read.
int python_stacks_file(void);

// Gives the entry that stands for the Python stack among these addresses, or zero.
uint64_t python_stack_in(const uint64_t *addresses, size_t count);

// Appends the stack's frames, innermost first and without the agent's. Their texts are in the arena.
void python_stack_list(uint64_t entry, struct arena *arena, host_line_list *frames);

// Whether the path is Python that was installed or generated: the standard library, a package, a package's command, or
// what torch.compile has written.
bool is_python_library(const char *path);
