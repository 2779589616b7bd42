// Tells which parts of the GPU's memory have changed, without fetching any. A small kernel reduces each *piece* of
// memory to a 64-bit *fingerprint*, which is zero for a piece of zeros.
//
// A change to one word always changes the fingerprint. Any other change is missed with a chance of about one in 2^64.
#pragma once

#include "device/real/scratch.h"

enum { PIECE_SIZE = 64 << 10 };

// Its pieces are cut from its start. The kernel reads a table of these.
struct fingerprinted_range {
    uint64_t start, size;
    uint64_t first_piece; // How many pieces the ranges before it have.
};

typedef VEC(struct fingerprinted_range) fingerprinted_ranges;

// What the kernel needs in one context. A zeroed one has nothing yet.
struct fingerprinter {
    uint64_t stream, function;   // The driver's handles.
    struct scratch scratch;      // For the table, and then the results.
    fingerprinted_ranges loaded; // What the table holds.
};

static inline uint64_t piece_count(uint64_t size)
{
    return (size + PIECE_SIZE - 1) / PIECE_SIZE;
}

// These two give CUDA's status, and need the fingerprinter's context to be current.

// Gives it a stream and the kernel, unless it has them.
int fingerprinter_prepare(struct real_gpu *real, struct fingerprinter *fingerprinter);
// It runs in the stream of the commands. There must be a range, and none may be empty. `results` gets a fingerprint for
// each piece.
int fingerprints_take(struct real_gpu *real, struct fingerprinter *fingerprinter, const fingerprinted_ranges *ranges,
                      uint64_t *results);

// Leaves it zeroed. What it has on the GPU goes with its context.
void fingerprinter_release(struct fingerprinter *fingerprinter);
