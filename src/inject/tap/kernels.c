// The program's modules and kernels. Libraries load hundreds of megabytes of code that they never run, so a module is
// sent to warpstep only at the first launch from it.
#include <dlfcn.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "inject/images.h"
#include "inject/tap/tap.h"

static struct number_map modules, kernels; // By handle.

static const void *file_of(const void *address)
{
    Dl_info found;
    return dladdr(address, &found) ? found.dli_fbase : NULL;
}

static void add_module(const struct call *call, const uint8_t *image, uint8_t *copy)
{
    enum { WRAPPER_MAGIC = 0x466243b1 };
    struct module *module = NEW(struct module);
    *module = (struct module){*POINTER(word, call->words[0]), starts_with(call->hook->name, "cuLibrary"),
                              .image = image, .copy = copy};
    if (strnlen((const char *)image, 4) == 4 && *(const uint32_t *)image == WRAPPER_MAGIC) {
        const struct fatbin_wrapper *wrapper = (const struct fatbin_wrapper *)image;
        module->image = wrapper->image;
        module->linked = wrapper->version == 2 ? wrapper->linked : NULL;
    } else if (!copy && !(starts_with((const char *)image, "\x50\xed\x55\xba") && file_of(image))) {
        size_t size = image_size(image);
        module->image = module->copy = memcpy(allocate(size + 1), image, size);
    }
    module->is_in_program = file_of(image) == file_of(POINTER(void, getauxval(AT_PHDR)));
    TABLES_LOCKED;
    number_map_put(&modules, module->handle, module);
}

static int load_bytes(const struct call *call)
{
    int status = forward(call);
    if (status == SUCCESS && board()->watching)
        add_module(call, POINTER(const uint8_t, call->words[1]), NULL);
    return status;
}
HOOK(cuModuleLoadData, 2000, load_bytes)
HOOK(cuModuleLoadDataEx, 2010, load_bytes)
HOOK(cuModuleLoadFatBinary, 2000, load_bytes)
HOOK(cuLibraryLoadData, 12000, load_bytes)

static int load_file(const struct call *call)
{
    int status = forward(call);
    FILE *file = status == SUCCESS && board()->watching ? fopen(POINTER(const char, call->words[1]), "re") : NULL;
    if (!file)
        return status;
    size_t size = fseek(file, 0, SEEK_END) == 0 ? (size_t)ftell(file) : 0;
    uint8_t *contents = allocate(size + 1);
    if (fseek(file, 0, SEEK_SET) == 0 && fread(contents, 1, size, file) == size)
        add_module(call, contents, contents);
    else
        free(contents);
    fclose(file);
    return SUCCESS;
}
HOOK(cuModuleLoad, 2000, load_file)
HOOK(cuLibraryLoadFromFile, 12000, load_file)

// A library's module has a handle of its own.
static int get_module(const struct call *call)
{
    int status = forward(call);
    TABLES_LOCKED;
    struct module *library = status == SUCCESS ? number_map_get(&modules, call->words[1]) : NULL;
    if (library) {
        VEC_PUSH(library->other_handles, *POINTER(word, call->words[0]));
        number_map_put(&modules, VEC_LAST(library->other_handles), library);
    }
    return status;
}
HOOK(cuLibraryGetModule, 12000, get_module)

static void forget_module(word handle)
{
    TABLES_LOCKED;
    struct module *module = number_map_get(&modules, handle);
    if (!module || module->handle != handle)
        return;
    number_map_remove(&modules, handle);
    VEC_EACH(other, module->other_handles)
        if (number_map_get(&modules, *other) == module)
            number_map_remove(&modules, *other);
    if (module->sent)
        add_note((struct tap_notification){NOTIFY_UNLOADED, {.address = module->number}});
    VEC_EACH(kernel, module->kernels) {
        if (number_map_get(&kernels, (*kernel)->handle) == *kernel)
            number_map_remove(&kernels, (*kernel)->handle);
        free((*kernel)->name);
        free((*kernel)->parameters);
        free(*kernel);
    }
    VEC_FREE(module->kernels);
    VEC_FREE(module->other_handles);
    free(module->copy);
    free(module);
}

static int unload(const struct call *call)
{
    wait_for_line();
    forget_module(call->words[0]);
    return forward(call);
}
HOOK(cuModuleUnload, 2000, unload)
HOOK(cuLibraryUnload, 12000, unload)

static void add_kernel(struct module *module, word handle, const char *name, bool is_function)
{
    const struct kernel *known = number_map_get(&kernels, handle);
    if (known && known->module == module && string_equal(known->name, name))
        return;
    struct kernel *kernel = NEW(struct kernel);
    *kernel = (struct kernel){module, handle, is_function, .name = copy_string(name)};
    VEC_PUSH(module->kernels, kernel);
    number_map_put(&kernels, handle, kernel);
}

static int get_by_name(const struct call *call)
{
    int status = forward(call);
    TABLES_LOCKED;
    struct module *module = status == SUCCESS ? number_map_get(&modules, call->words[1]) : NULL;
    if (module)
        add_kernel(module, *POINTER(word, call->words[0]), POINTER(const char, call->words[2]),
                   starts_with(call->hook->name, "cuModule"));
    return status;
}
HOOK(cuModuleGetFunction, 2000, get_by_name)
HOOK(cuLibraryGetKernel, 12000, get_by_name)

static int get_function(const struct call *call)
{
    int status = forward(call);
    TABLES_LOCKED;
    const struct kernel *kernel = status == SUCCESS ? number_map_get(&kernels, call->words[1]) : NULL;
    if (kernel)
        add_kernel(kernel->module, *POINTER(word, call->words[0]), kernel->name, true);
    return status;
}
HOOK(cuKernelGetFunction, 12000, get_function)

// The handle may have come by a way that has no hook, such as from listing a module's functions.
struct kernel *kernel_of(word handle)
{
    TABLES_LOCKED;
    struct kernel *kernel = number_map_get(&kernels, handle);
    if (kernel || !handle)
        return kernel;
    word owner = 0;
    const char *name = NULL;
    bool is_function = DRIVE(cuFuncGetModule, AT(&owner), handle) == SUCCESS;
    if (!is_function)
        DRIVE(cuKernelGetLibrary, AT(&owner), handle);
    struct module *module = number_map_get(&modules, owner);
    if (module &&
        (is_function ? DRIVE(cuFuncGetName, AT(&name), handle) : DRIVE(cuKernelGetName, AT(&name), handle)) == SUCCESS)
        add_kernel(module, handle, name, is_function);
    return number_map_get(&kernels, handle);
}

void kernels_forget_context(unsigned context)
{
    for (size_t i = 0; i < kernels.capacity; i++)
        if (kernels.entries[i].value)
            ((struct kernel *)kernels.entries[i].value)->numbers[context] = 0;
}

int module_variable(const struct module *module, const char *name, word *address_and_size)
{
    word address = AT(address_and_size), size = AT(address_and_size + 1);
    if (!module || !module->is_library)
        return module ? DRIVE(cuModuleGetGlobal_v2, address, size, module->handle, AT(name)) : NOT_FOUND;
    int status = DRIVE(cuLibraryGetGlobal, address, size, module->handle, AT(name));
    return status == SUCCESS ? SUCCESS : DRIVE(cuLibraryGetManaged, address, size, module->handle, AT(name));
}

// Asking a library for a variable loads it, which for one of NVIDIA's takes long.
int program_variable(const char *name, word *address_and_size)
{
    int status = NOT_FOUND;
    if (!tables_try_lock())
        return NOT_READY;
    for (size_t i = 0; i < modules.capacity && status != SUCCESS; i++) {
        const struct module *module = modules.entries[i].value;
        if (module && (module->sent || module->is_in_program))
            status = module_variable(module, name, address_and_size);
    }
    tables_unlock(NULL);
    return status;
}

static void send_module(struct module *module)
{
    AUTO_TEXT struct text payload = {0};
    append_image(&payload, module->image);
    for (const uint8_t *const *linked = module->linked; linked && *linked; linked++)
        append_image(&payload, *linked);
    module->number =
        converse((struct request){.kind = REQUEST_LOAD, .payload_size = payload.length}, payload.bytes, NULL, NULL)
            .values[0];
    module->sent = true;
}

// Gives whether warpstep has code for it.
bool kernel_introduce(struct kernel *kernel, unsigned context, word stream)
{
    if (kernel->numbers[context] || kernel->lacks_ptx)
        return !kernel->lacks_ptx;
    if (!kernel->module->sent)
        send_module(kernel->module);
    void *parameters = NULL;
    struct request request = {TAP_KERNEL, context, strlen(kernel->name), stream, .values = {kernel->module->number}};
    struct reply reply = converse(request, kernel->name, &(struct errand){kernel->module}, &parameters);
    free(kernel->parameters);
    kernel->parameters = parameters;
    kernel->parameter_count = reply.payload_size / sizeof(struct kernel_parameter);
    kernel->parameter_bytes = reply.kernel.parameter_bytes;
    kernel->numbers[context] = reply.kernel.id + 1;
    kernel->lacks_ptx = reply.status != SUCCESS;
    return !kernel->lacks_ptx;
}
