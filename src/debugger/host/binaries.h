// The executable and the libraries that a host process has loaded. warpstep reads them itself, so that it can tell
// where a breakpoint belongs without starting gdb.
#pragma once

#include <sys/types.h>

#include "binary/executable.h"

struct debugger;

// Adds to the host side's `binaries` those of the process that are not there yet.
void host_list_binaries(struct debugger *debugger, pid_t pid);
void host_forget_binaries(struct debugger *debugger);
// Whether any of them, other than warpstep's own, has device code or links to CUDA.
bool host_binaries_use_cuda(const struct debugger *debugger);

// Whether it is neither the program's own file nor one of warpstep's libraries.
bool is_other_binary(const struct debugger *debugger, const struct executable *binary);

// Whether the binary has a host function of that name, other than the one that nvcc makes to launch a kernel.
bool binary_defines_host_function(const struct executable *binary, const char *name);
// The first line from `line` on that has host code in the binary, or zero.
unsigned binary_find_host_line(const struct executable *binary, const char *file, unsigned line);

bool host_runs_python(const struct debugger *debugger);
// Whether the program is Python, and the binary is the interpreter, a package's or the system's.
bool is_installed_with_python(const struct debugger *debugger, const struct executable *binary);
