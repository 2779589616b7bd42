// For a launch whose blocks the engine shares with a real GPU, or that a capture takes up part of the way through.
// "Blocks" here are the launch's clusters, which are its blocks unless it has larger ones.
#pragma once

#include "engine/launch.h"
#include "engine/loading.h"
#include "engine/traps.h"

uint64_t launch_block_count(const struct launch *launch);
uint64_t launch_next_block(const struct launch *launch); // The first that has not started.
uint64_t launch_block_number(const struct launch *launch, struct dim3 block);
struct dim3 launch_block_position(const struct launch *launch, uint64_t number); // That of a cluster's first block.
uint32_t launch_cluster_size(const struct launch *launch);                       // How many real blocks each is.
bool launch_is_between_blocks(const struct launch *launch);

// As launch_run, but LAUNCH_FINISHED means that the blocks below `end` have, and LAUNCH_WAITING that they may
// wait for later ones.
void launch_run_below(struct launch *launch, uint64_t end, const struct launch_control *control,
                      struct launch_stop *stop);

// Takes the blocks below `block` to have run elsewhere. History starts again there. No block may be under way.
void launch_skip_to(struct launch *launch, uint64_t block);

// Drops any blocks that are under way, and starts history again before `block`. Blocks that `repeat` print nothing and
// are not checked; a jump back to where they were left takes up the checks and the output as they were.
void launch_jump_to(struct launch *launch, uint64_t block, uint64_t time, bool repeats);
bool launch_repeats(const struct launch *launch);

// Lets the blocks that were repeating have their effects again. They stay unchecked.
void launch_stop_repeating(struct launch *launch);

// These give what the image links a declaration to, or null.
struct ptx_function *image_function_definition(const struct image *image, const struct ptx_function *function);
const struct ptx_variable *image_variable_definition(const struct image *image, const struct ptx_variable *variable);
struct region *image_variable_region(const struct image *image, const struct ptx_variable *variable);

// Asks the decoders, by lowering the function. Gives why its first refused instruction cannot run, or null if all can.
const char *image_find_refusal(struct image *image, const struct ptx_function *function, uint32_t *instruction);

// Gives a function the address that it has on a real GPU, before any code is run. False if another has that address.
bool image_place_function(struct image *image, const struct ptx_function *function, uint64_t address);
uint64_t image_function_address(const struct image *image, const struct ptx_function *function);
