// How a program hands CUDA a launch's arguments and attributes.
#pragma once

#include "cuda/launch.h"
#include "protocol/launch.h"

// Where a kernel's parameters lie, as warpstep has told it.
struct parameter_layout {
    struct kernel_parameter *items;
    size_t count;
};

// The two ways to pass arguments. Only the driver API has the second.
struct launch_arguments {
    void **pointers; // One to each argument, or null.
    void **extra;    // Keys and values that name one buffer of packed arguments.
};

// Gives the buffer of packed arguments, or null if they were not passed that way.
const uint8_t *launch_arguments_buffer(struct launch_arguments arguments);
// Gives the size of the buffer of packed arguments, as far as it fits, or zero if they were not passed that way.
uint16_t launch_arguments_buffer_bytes(struct launch_arguments arguments);

// Lays the arguments out in `packed`, which has `size` bytes. Gives false if the program passed them in neither way.
bool launch_arguments_pack(struct launch_arguments arguments, struct parameter_layout layout, uint8_t *packed,
                           size_t size);

// What a launch's attributes change about its result. The other attributes tune speed, or allow more overlap.
struct launch_options {
    struct dim3 cluster;
    bool cooperative;
    bool records_event;
};

// Changes only the options that the attributes mention.
void launch_options_read(struct launch_options *options, const CUlaunchAttribute *attributes, unsigned count);
