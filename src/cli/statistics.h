// Says, at the end of a run, what a real GPU and the engine each did.
#pragma once

#include "commands/sink.h"
#include "device/device.h"

// For --stats.
void print_statistics(const struct sink *out, struct device_statistics statistics);

// For `warpstep check` on a real GPU: which of the checks were made where, and what could not be checked.
void print_coverage(const struct sink *out, uint32_t checks, struct device_statistics statistics);

// For --verify.
void print_verification(const struct sink *out, struct device_statistics statistics);
