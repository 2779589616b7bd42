// Tells whether the function whose frame held an address has returned.
//
// While a function runs, its own return address and those of its callers stay as they are on the stack. Once it has
// returned, the next call by whichever caller is left overwrites one of them. A *mark* records them and their places.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MARKED_FRAMES = 16 };

struct stack_mark {
    unsigned count;
    struct {
        uint64_t place, value;
    } returns[MARKED_FRAMES];
};

// The mark is empty unless the address is in one of the calling thread's frames.
void stack_mark_take(struct stack_mark *mark, uint64_t address);

// Any thread may ask. An empty mark is never broken.
bool stack_mark_is_broken(const struct stack_mark *mark);
