// Keeps the program's modules, sends them to warpstep, and finds their variables.
#include "inject/shim/modules.h"

#include "base/map.h"
#include "inject/compilers/origin.h"
#include "inject/images.h"
#include "inject/shim/connection.h"
#include "inject/shim/handles.h"
#include "inject/shim/kernels.h"
#include "inject/shim/memory.h"
#include "inject/shim/require.h"
#include "inject/shim/threads.h"

static VEC(struct shim_module *) modules;
static bool are_all_loaded;
static struct number_map variables; // By shadow.

struct shim_module *module_create(void)
{
    SHIM_LOCKED;
    struct shim_module *module = handle_new(HANDLE_MODULE, sizeof *module);
    VEC_PUSH(modules, module);
    are_all_loaded = false;
    return module;
}

void module_destroy(struct shim_module *module)
{
    SHIM_LOCKED;
    for (size_t i = 0; i < modules.count; i++)
        if (modules.items[i] == module)
            VEC_REMOVE(modules, i);

    VEC_EACH(kernel, module->kernels)
        kernel_destroy(*kernel);
    VEC_EACH(variable, module->variables) {
        number_map_remove(&variables, (uintptr_t)(*variable)->shadow);
        free(*variable);
    }
    VEC_EACH(image, module->owned_images)
        free(*image);

    VEC_FREE(module->owned_images);
    VEC_FREE(module->images);
    VEC_FREE(module->kernels);
    VEC_FREE(module->variables);
    handle_free(module);
}

enum status module_load(struct shim_module *module, bool must_work)
{
    SHIM_LOCKED;
    if (module->is_loaded)
        return SUCCESS;

    AUTO_TEXT struct text payload = {0};
    VEC_EACH(image, module->images)
        image_append(&payload, *image);

    struct request request = {.kind = REQUEST_LOAD, .payload_size = payload.length, .load = {.must_work = must_work}};
    if (module->images.count)
        request.load.producer = producer_at(module->images.items[0]);

    struct reply reply;
    CHECK(exchange(&request, payload.bytes, &reply, NULL));
    module->id = reply.module;
    module->is_loaded = true;
    return SUCCESS;
}

void modules_load_all(void)
{
    SHIM_LOCKED;
    if (are_all_loaded)
        return;

    for (size_t i = 0; i < modules.count; i++)
        if (modules.items[i]->images.count)
            module_load(modules.items[i], false);
    are_all_loaded = true;
}

void modules_forget_loads(void)
{
    VEC_EACH(module, modules)
        (*module)->is_loaded = false;
    are_all_loaded = false;
}

void modules_describe(struct text *payload)
{
    VEC_EACH(module, modules)
        if ((*module)->images.count)
            image_append(payload, (*module)->images.items[0]);
}

static enum status look_up(struct shim_module *module, struct request request, const char *name, struct reply *reply,
                           void **reply_payload)
{
    CHECK(module_load(module, false));
    request.device = this_thread.device;
    request.payload_size = strlen(name);
    request.module = module->id;
    return exchange(&request, name, reply, reply_payload);
}

enum status module_look_up(struct shim_module *module, enum request_kind kind, const char *name, struct reply *reply,
                           void **reply_payload)
{
    return look_up(module, (struct request){.kind = kind}, name, reply, reply_payload);
}

enum status module_look_up_kernel(struct shim_module *module, const char *name, const void *stub, struct reply *reply,
                                  void **reply_payload)
{
    struct request request = {.kind = REQUEST_KERNEL, .kernel_search = {.stub = (uintptr_t)stub}};
    return look_up(module, request, name, reply, reply_payload);
}

void module_add_variable(struct shim_module *module, struct shim_variable variable)
{
    SHIM_LOCKED;
    struct shim_variable *kept = NEW(struct shim_variable);
    *kept = variable;
    kept->module = module;
    VEC_PUSH(module->variables, kept);
    number_map_put(&variables, (uintptr_t)variable.shadow, kept);
}

enum status module_variable(struct shim_module *module, const char *name, struct memory_info *memory)
{
    struct reply reply;
    CHECK(module_look_up(module, REQUEST_VARIABLE, name, &reply, NULL));
    *memory = reply.memory;
    return SUCCESS;
}

const struct shim_variable *symbol_variable(const void *shadow)
{
    SHIM_LOCKED;
    return number_map_get(&variables, (uintptr_t)shadow);
}

enum status symbol_memory(const void *shadow, struct memory_info *memory)
{
    SHIM_LOCKED;
    const struct shim_variable *variable = symbol_variable(shadow);
    if (variable) {
        enum status status = module_variable(variable->module, variable->name, memory);
        return status == NOT_FOUND ? INVALID_SYMBOL : status;
    }

    // The program names a managed variable by its real address.
    *memory = memory_locate(shadow);
    REQUIRE(memory->kind == MEMORY_KIND_MANAGED && memory->address == (uintptr_t)shadow, INVALID_SYMBOL);
    return SUCCESS;
}

enum status symbol_range(const void *shadow, size_t size, size_t offset, void **address)
{
    struct memory_info memory;
    CHECK(symbol_memory(shadow, &memory));
    REQUIRE(offset <= memory.size && size <= memory.size - offset, INVALID_VALUE);
    *address = (void *)(uintptr_t)(memory.address + offset);
    return SUCCESS;
}
