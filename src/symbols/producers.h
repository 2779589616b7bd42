// What to advise about code that lacks lines, variables or PTX, in the terms of whatever made it.
#pragma once

#include <stdbool.h>

#include "protocol/producers.h"

struct symbols;

// A module is taken to be nvcc's until it is known better.
enum producer symbols_producer(const struct symbols *symbols);
void symbols_set_producer(struct symbols *symbols, enum producer producer);

// Whether the code is a library's own, which the user cannot build in another way.
bool producer_is_library(enum producer producer);

// A whole sentence that says how to get lines and variables, or why there are none to be had.
const char *producer_advice(enum producer producer);

// A clause that says what to do about machine code alone, which the virtual GPU cannot run. It is null for nvcc, whose
// advice depends on the architecture.
const char *producer_advice_on_ptx(enum producer producer);
