// Which device a program runs on, and what a real GPU and the engine each did.
#pragma once

#include "cli/options.h"

// Settles `auto`, and says how on a machine that has a GPU.
MUST_CHECK struct error *choose_device(struct options *options);
void print_gpu_statistics(FILE *stream, struct device_statistics statistics);
void print_coverage(FILE *stream, uint32_t checks, struct device_statistics statistics);
void print_verdict(FILE *stream, struct device_statistics statistics); // Of --verify.
