// The engine's helper threads, started when first needed and kept for later launches.
#pragma once

// Calls work(context, 0) here and offers work(context, 1 .. count - 1) to helpers, then waits for the calls that began.
// A helper that has not begun when the first call returns is not called.
void pool_run(unsigned count, void (*work)(void *context, unsigned member), void *context);
