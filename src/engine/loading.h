// Loading code. An *image* is a set of PTX modules that have been linked, with memory for their variables. Its
// functions are lowered to ops when they are first needed. image.c implements all of this.
#pragma once

#include "engine/memory_map.h"
#include "ptx/module.h"

struct code;
struct image;
struct kernel;

// What an image needs from whoever loads it.
struct image_host {
    void *context;

    // Gives memory for a __device__, __constant__ or __managed__ variable, or null if there is none to be had. It sets
    // `initialized` if another image shares the variable.
    struct region *(*allocate)(void *context, const struct ptx_variable *variable, bool *initialized);

    // Under a debugger, this marks the registers that a user can ask for, which then survive optimisation. Calls do not
    // overlap, but come from any thread.
    void (*mark_visible)(void *context, const struct ptx_function *function, bool *registers);
    bool only_with_variables; // Code without variables is optimised as if there were no debugger.

    // Under the checkers, this makes a function's `check_info`. It is called as `mark_visible` is.
    void (*annotate)(void *context, struct code *code, struct arena *arena);
};

// Links the modules, which must outlive the image, and gives its variables their initial values.
MUST_CHECK struct error *image_create(struct ptx_module *const *modules, size_t count, struct image_host host,
                                      struct image **result);
void image_destroy(struct image *image);
// Gives the image its own descriptions of its variables, so that it can be run on another GPU once they are freed.
void image_outlive_variables(struct image *image);

struct region *image_find_variable(struct image *image, const char *name);
const struct ptx_function *image_function_at(const struct image *image, uint64_t address);

// Gives null, and no error, if the image has no such kernel.
MUST_CHECK struct error *image_find_kernel(struct image *image, const char *name, struct kernel **result);

struct kernel_info {
    const struct ptx_function *function;
    struct image *image;
    const uint32_t *parameter_offsets;
    uint32_t parameter_bytes, shared_bytes, local_bytes, constant_bytes;
};

const struct kernel_info *kernel_describe(const struct kernel *kernel);

// Visits the mnemonics that the engine knows, by family, for the manual.
void engine_list_instructions(void (*visit)(void *context, const char *family, const char *mnemonic), void *context);
