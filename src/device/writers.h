// Records which launch, transfer or debugger command last changed each byte of global memory, for the `origin` command.
//
// A launch's part is found by comparing the pages that its history saved with what they have become. So a write that
// changed nothing is not seen, and launches are recorded only when debugging.
#pragma once

#include <stddef.h>

#include "protocol/messages.h"

struct process;
struct writers;

enum writer_kind {
    WRITER_LAUNCH,
    WRITER_DEVICE_COPY,
    WRITER_HOST_COPY,
    WRITER_FILL,
    WRITER_WORD,
    WRITER_LIBRARY,
    WRITER_USER
};

struct memory_writer {
    enum writer_kind kind;
    const char *kernel;     // A launch's mangled name.
    uint64_t launch_number; // Zero for the other kinds.
    uint32_t newest_region; // A region with a later serial is not one that it wrote, even at the same address.
    const uint64_t *origin; // Null for the user.
};

// The engine's `note_write` hook, whose context is the process.
void writers_note_launch(void *context, uint64_t address, const uint8_t *before, const uint8_t *now, size_t size);
void writers_note_transfer(struct process *process, const struct request *request);
void writers_note_user(struct process *process, uint64_t address, size_t size);

// Gives the latest writer of any of the bytes, or null. It is valid until the next write is noted.
const struct memory_writer *writers_find_last(const struct process *process, uint64_t address, size_t size);
void writers_destroy(struct writers *writers);
