// Modules and their variables. A module is sent to warpstep when something first needs it.
#pragma once

#include "base/text.h"
#include "protocol/messages.h"

struct shim_variable {
    struct shim_module *module;
    void *shadow; // The host's symbol for it. For a managed variable, this is the host's pointer to it.
    const char *name;
    bool is_managed;
};

struct shim_module {
    VEC(const uint8_t *) images; // If there are several, the first was linked from the rest.
    VEC(uint8_t *) owned_images; // Those that are the shim's own copies.
    VEC(struct shim_kernel *) kernels;
    VEC(struct shim_variable *) variables;
    bool is_loaded;
    uint64_t id; // warpstep gives it one when it is loaded.
};

struct shim_module *module_create(void);

// This forgets the module in the shim only.
void module_destroy(struct shim_module *module);

// Sends the module to warpstep unless it is there. With `must_work`, code that cannot run is an error at once.
enum status module_load(struct shim_module *module, bool must_work);
void modules_load_all(void);

// A forked child calls this, since warpstep has none of its modules.
void modules_forget_loads(void);

// Builds the payload of REQUEST_HELLO. The caller holds the shim's lock.
void modules_describe(struct text *payload);

// Asks about the module's kernels or variables on the current device, and loads the module first if need be.
enum status module_look_up(struct shim_module *module, enum request_kind kind, const char *name, struct reply *reply,
                           void **reply_payload);
enum status module_look_up_kernel(struct shim_module *module, const char *name, const void *stub, struct reply *reply,
                                  void **reply_payload);

void module_add_variable(struct shim_module *module, struct shim_variable variable);
enum status module_variable(struct shim_module *module, const char *name, struct memory_info *memory);

// Finds the device variable that the host's symbol stands for.
const struct shim_variable *symbol_variable(const void *shadow);
enum status symbol_memory(const void *shadow, struct memory_info *memory);

// Gives the address of `size` bytes at `offset` in that variable, if they are all inside it.
enum status symbol_range(const void *shadow, size_t size, size_t offset, void **address);
