// Where in the program a call into CUDA came from, as return addresses that warpstep later turns into lines.
#pragma once

#include "protocol/messages.h"

// Whether the address lies in the code of this library, which is the shim or the tap.
bool is_own_code(uintptr_t address);

// Writes the calling thread's return addresses over the start of `origin`, which must be zeroed. It leaves out those in
// this library, and those that `is_hidden` picks unless that is null. In a Python program, they end where the
// interpreter begins, and one entry for the Python stack follows them (protocol/python_stacks.h).
void origin_record(uint64_t origin[ORIGIN_DEPTH], bool (*is_hidden)(uintptr_t address));
