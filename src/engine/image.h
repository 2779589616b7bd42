// An image is a set of PTX modules that have been linked. This is the engine's own view of one.
#pragma once

#include <pthread.h>

#include "engine/loading.h"
#include "engine/op.h"

struct function;

struct image {
    struct arena arena;
    struct image_host host;
    VEC(struct ptx_module *) modules;

    VEC(struct function *) functions;
    struct number_map function_of_source; // From a ptx_function that is a definition.
    struct number_map placed_functions;   // By the addresses that a real GPU has them at.
    struct name_map exported_functions, exported_variables;

    struct number_map region_of_variable;         // For global and constant variables.
    struct number_map shared_address_of_variable; // Filled as they are first used.
    uint32_t next_shared_granule;
    uint32_t pair_bit; // SHARED_PAIR_BIT if its blocks work in pairs, and otherwise zero.
    uint32_t constant_bytes;

    VEC(struct op *) traps;
    uint64_t trap_generation;
};

// Lowering, and the tables of an image that are filled on first use, change only under this lock.
extern pthread_mutex_t lowering_lock;

// These follow a declaration to the definition that the link chose, and give null if there is none.
struct function *image_resolve_function(const struct image *image, const struct ptx_function *function);
const struct ptx_variable *image_resolve_variable(const struct image *image, const struct ptx_variable *variable);

// The address in its own state space of a global, constant or shared variable, or of a kernel's parameter.
bool image_variable_address(struct image *image, const struct ptx_variable *variable, uint64_t *address);

// The function that a pointer points to, or null.
struct function *image_callee_at(const struct image *image, uint64_t address);
