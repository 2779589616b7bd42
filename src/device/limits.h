// The virtual GPU's model, and the launches that a real GPU of its architecture would refuse.
#pragma once

#include "device/modules.h"
#include "engine/launch.h"
#include "protocol/messages.h"
#include "ptx/module.h"

// An architecture that is not in the table is taken to be like the nearest one before it.
struct gpu_model limits_model(unsigned architecture, unsigned gpu_count);

// Gives the size of the largest block that a kernel's launch bounds and its registers allow.
uint32_t limits_most_threads(const struct ptx_function *kernel, uint32_t registers);
// Gives how many such blocks can be resident on one multiprocessor.
uint32_t limits_occupancy(const struct gpu_model *model, const struct kernel_facts *facts, uint64_t threads,
                          uint64_t dynamic_shared);

enum status limits_check_shape(struct dim3 grid, struct dim3 block);
// This also fills in the sizes that the launch leaves to the kernel, and makes its grid count blocks.
enum status limits_check_launch(const struct gpu_model *model, const struct loaded_kernel *kernel,
                                struct launch_request *launch);

// The grid that the program asked for, which for a kernel with __block_size__ counts clusters.
struct dim3 limits_requested_grid(const struct launch_config *config);

// The size that a buffer of the kernel's packed arguments must have. Zero if only the driver knows, because it places a
// parameter that has a wide alignment in a way of its own.
uint32_t limits_buffer_bytes(const struct loaded_kernel *kernel);
bool limits_buffer_is_too_long(const struct loaded_kernel *kernel, const struct launch_request *launch);
