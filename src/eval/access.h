// Reads and changes the value of an expression in one thread.
#pragma once

#include "eval/expression.h"

// Reads memory as the subject sees it. This also serves a value of host code, which has no thread.
bool subject_read_memory(struct subject subject, uint64_t address, void *bytes, size_t size);

MUST_CHECK struct error *expression_address(const struct expression *expression, struct subject subject,
                                            uint64_t *address);

// An integer extended by its own sign, or the bits of a double. An array gives its address.
MUST_CHECK struct error *expression_scalar(const struct expression *expression, struct subject subject,
                                           uint64_t *value);

// Gives the value as it would lie in memory, or false if it cannot be read. `bytes` has room for its type.
bool expression_read(const struct expression *expression, struct subject subject, void *bytes);

// The same for `size` bytes from `offset`, which must lie within the value.
bool expression_read_part(const struct expression *expression, struct subject subject, uint64_t offset, void *bytes,
                          size_t size);

// The number that expression_read gave the bytes of.
double number_from_bytes(const struct type *type, const void *bytes);

// A scalar is converted to the target's type.
MUST_CHECK struct error *expression_assign(const struct expression *target, const struct expression *value,
                                           struct subject subject);
