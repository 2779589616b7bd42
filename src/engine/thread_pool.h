// The engine's worker threads, started when first needed and kept for later launches.
#pragma once

// Calls work(context, 0) here and offers work(context, 1 .. count - 1) to workers, then waits for the calls that began.
// A worker that has not begun when the first call returns is not called.
void thread_pool_run(unsigned count, void (*work)(void *context, unsigned member), void *context);
