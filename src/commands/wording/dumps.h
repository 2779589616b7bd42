// Words what a GPU core dump holds.
#pragma once

#include "commands/sink.h"
#include "debugger/dumps.h"

// The GPU, the launch that faulted, and which memory there is.
void print_dump_summary(const struct sink *out, const struct dump_view *view);
// Names the thread in focus, as far as it is known.
void print_dump_thread(const struct sink *out, const struct dump_view *view);
// What to bear in mind about the frames and registers of the thread in focus. It may be nothing.
void print_dump_remarks(const struct sink *out, const struct dump_view *view);

void print_dump_gpus(const struct sink *out, const struct dump_view *view);
void print_dump_kernels(const struct sink *out, const struct dump_view *view);
void print_dump_threads(const struct sink *out, const struct dump_view *view);
void print_dump_memory(const struct sink *out, const struct dump_view *view);
