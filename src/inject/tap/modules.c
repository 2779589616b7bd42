// Follows the loading of modules and the finding of kernels, and introduces them to warpstep.
#include "inject/tap/modules.h"

#include <stdio.h>
#include <sys/auxv.h>

#include "base/map.h"
#include "inject/compilers/origin.h"
#include "inject/images.h"
#include "inject/linux/elf_object.h"
#include "inject/tap/connection.h"
#include "inject/tap/hooks.h"
#include "inject/tap/linking.h"
#include "inject/tap/runtime.h"
#include "inject/tap/tables.h"

// The driver has two kinds of handle for loaded code.
enum module_form { FORM_MODULE, FORM_LIBRARY };

struct tap_module {
    void *handle; // A CUmodule or a CUlibrary.
    enum module_form form;
    VEC(CUmodule) other_handles; // Those of a library's modules.
    VEC(struct tap_kernel *) kernels;

    const uint8_t *image;
    const uint8_t *const *linked_images; // The fatbins that it was linked from, or null.
    uint8_t *owned_image;                // The image, if it is the tap's own copy.
    bool is_in_program;                  // It came from the executable, and not from a shared library.

    bool was_sent;
    uint64_t id; // warpstep gives it one when it is sent.
};

static struct number_map modules, kernels; // By handle.

static struct tap_module *find_module(const void *handle)
{
    return number_map_get(&modules, (uintptr_t)handle);
}

struct tap_kernel *kernel_find_known(const void *handle)
{
    return number_map_get(&kernels, (uintptr_t)handle);
}

// The program may free an image once it is loaded, so the tap copies any that is not a fatbin in a loaded file.
static void keep_image(struct tap_module *module, const uint8_t *image)
{
    const fatbin_wrapper *wrapper = image_as_wrapper(image);
    if (wrapper) {
        module->image = wrapper->data;
        module->linked_images = wrapper_linked_images(wrapper);
    } else if (module->owned_image || (image_is_fatbin(image) && loaded_file_of(image))) {
        module->image = image;
    } else {
        module->owned_image = image_duplicate(image);
        module->image = module->owned_image;
    }
}

// `owned_image` is the image again if the module is to take it over, and otherwise null.
static void add_module(void *handle, enum module_form form, const uint8_t *image, uint8_t *owned_image)
{
    struct tap_module *module = NEW(struct tap_module);
    *module = (struct tap_module){.handle = handle, .form = form, .owned_image = owned_image};
    keep_image(module, image);
    if (module->owned_image)
        module->linked_images = linking_find_inputs(module->owned_image);

    const void *program = loaded_file_of((const void *)getauxval(AT_PHDR));
    module->is_in_program = loaded_file_of(image) == program;

    TABLES_LOCKED;
    number_map_put(&modules, (uintptr_t)handle, module);
}

static void note_loaded_image(void *handle, enum module_form form, const void *image)
{
    if (shared_header()->watching)
        add_module(handle, form, image, NULL);
}

static void note_loaded_file(void *handle, enum module_form form, const char *path)
{
    if (!shared_header()->watching)
        return;
    FILE *file = fopen(path, "re");
    if (!file)
        return;

    size_t size = fseek(file, 0, SEEK_END) == 0 ? (size_t)ftell(file) : 0;
    uint8_t *contents = allocate(size + 1);
    if (fseek(file, 0, SEEK_SET) == 0 && fread(contents, 1, size, file) == size)
        add_module(handle, form, contents, contents);
    else
        free(contents);
    fclose(file);
}

HOOK(cuModuleLoadData, 2000, (CUmodule * module, const void *image), (module, image))
{
    enum status status = original(module, image);
    if (status == SUCCESS)
        note_loaded_image(*module, FORM_MODULE, image);
    return status;
}

HOOK(cuModuleLoadDataEx, 2010,
     (CUmodule * module, const void *image, unsigned count, CUjit_option *options, void **values),
     (module, image, count, options, values))
{
    enum status status = original(module, image, count, options, values);
    if (status == SUCCESS)
        note_loaded_image(*module, FORM_MODULE, image);
    return status;
}

HOOK(cuModuleLoadFatBinary, 2000, (CUmodule * module, const void *image), (module, image))
{
    enum status status = original(module, image);
    if (status == SUCCESS)
        note_loaded_image(*module, FORM_MODULE, image);
    return status;
}

HOOK(cuModuleLoad, 2000, (CUmodule * module, const char *path), (module, path))
{
    enum status status = original(module, path);
    if (status == SUCCESS)
        note_loaded_file(*module, FORM_MODULE, path);
    return status;
}

HOOK(cuLibraryLoadData, 12000,
     (CUlibrary * library, const void *image, CUjit_option *jit_options, void **jit_values, unsigned jit_count,
      CUlibraryOption *options, void **values, unsigned count),
     (library, image, jit_options, jit_values, jit_count, options, values, count))
{
    enum status status = original(library, image, jit_options, jit_values, jit_count, options, values, count);
    if (status == SUCCESS)
        note_loaded_image(*library, FORM_LIBRARY, image);
    return status;
}

HOOK(cuLibraryLoadFromFile, 12000,
     (CUlibrary * library, const char *path, CUjit_option *jit_options, void **jit_values, unsigned jit_count,
      CUlibraryOption *options, void **values, unsigned count),
     (library, path, jit_options, jit_values, jit_count, options, values, count))
{
    enum status status = original(library, path, jit_options, jit_values, jit_count, options, values, count);
    if (status == SUCCESS)
        note_loaded_file(*library, FORM_LIBRARY, path);
    return status;
}

HOOK(cuLibraryGetModule, 12000, (CUmodule * module, CUlibrary library), (module, library))
{
    enum status status = original(module, library);
    if (status != SUCCESS)
        return status;

    TABLES_LOCKED;
    struct tap_module *known = find_module(library);
    if (known) {
        VEC_PUSH(known->other_handles, *module);
        number_map_put(&modules, (uintptr_t)*module, known);
    }
    return SUCCESS;
}

// The driver reuses handles, so the table may by now have another kernel under this one's.
static void destroy_kernel(struct tap_kernel *kernel)
{
    if (kernel_find_known(kernel->handle) == kernel)
        number_map_remove(&kernels, (uintptr_t)kernel->handle);
    free(kernel->name);
    free(kernel->parameters.items);
    VEC_FREE(kernel->driver_parameters);
    free(kernel);
}

static void forget_module(void *handle)
{
    CONNECTION_LOCKED; // A request that is under way may be using the module or its variables.
    TABLES_LOCKED;
    struct tap_module *module = find_module(handle);
    if (!module || module->handle != handle)
        return;

    number_map_remove(&modules, (uintptr_t)handle);
    VEC_EACH(other, module->other_handles)
        if (find_module(*other) == module)
            number_map_remove(&modules, (uintptr_t)*other);
    if (module->was_sent)
        connection_notify_of_loss(
            (struct tap_notification){.kind = NOTIFY_UNLOADED, .memory = {.address = module->id}});

    VEC_EACH(kernel, module->kernels)
        destroy_kernel(*kernel);
    VEC_FREE(module->kernels);
    VEC_FREE(module->other_handles);
    free(module->owned_image);
    free(module);
}

HOOK(cuModuleUnload, 2000, (CUmodule module), (module))
{
    forget_module(module);
    return original(module);
}

HOOK(cuLibraryUnload, 12000, (CUlibrary library), (library))
{
    forget_module(library);
    return original(library);
}

// The caller holds the tables' lock. A null module is one that the tap does not know, and nothing is added.
static void add_kernel(struct tap_module *module, void *handle, const char *name, bool is_function)
{
    if (!module)
        return;
    const struct tap_kernel *known = kernel_find_known(handle);
    if (known && known->module == module && string_equal(known->name, name))
        return;

    struct tap_kernel *kernel = NEW(struct tap_kernel);
    *kernel =
        (struct tap_kernel){.module = module, .name = copy_string(name), .handle = handle, .is_function = is_function};
    VEC_PUSH(module->kernels, kernel);
    number_map_put(&kernels, (uintptr_t)handle, kernel);
}

HOOK(cuModuleGetFunction, 2000, (CUfunction * function, CUmodule module, const char *name), (function, module, name))
{
    enum status status = original(function, module, name);
    TABLES_LOCKED;
    if (status == SUCCESS)
        add_kernel(find_module(module), *function, name, true);
    return status;
}

HOOK(cuLibraryGetKernel, 12000, (CUkernel * kernel, CUlibrary library, const char *name), (kernel, library, name))
{
    enum status status = original(kernel, library, name);
    TABLES_LOCKED;
    if (status == SUCCESS)
        add_kernel(find_module(library), *kernel, name, false);
    return status;
}

HOOK(cuKernelGetFunction, 12000, (CUfunction * function, CUkernel kernel), (function, kernel))
{
    enum status status = original(function, kernel);
    TABLES_LOCKED;
    const struct tap_kernel *known = kernel_find_known(kernel);
    if (status == SUCCESS && known)
        add_kernel(known->module, *function, known->name, true);
    return status;
}

// A handle may have come by a way that has no hook, such as from listing a module's functions.
static void ask_driver_about_kernel(void *handle)
{
    const char *name = NULL;
    CUmodule module = NULL;
    if (DRIVER(cuFuncGetModule)(&module, handle) == SUCCESS) {
        if (find_module(module) && DRIVER(cuFuncGetName)(&name, handle) == SUCCESS)
            add_kernel(find_module(module), handle, name, true);
        return;
    }

    CUlibrary library = NULL;
    DRIVER(cuKernelGetLibrary)(&library, handle);
    if (find_module(library) && DRIVER(cuKernelGetName)(&name, handle) == SUCCESS)
        add_kernel(find_module(library), handle, name, false);
}

struct tap_kernel *kernel_find(void *handle)
{
    TABLES_LOCKED;
    struct tap_kernel *kernel = kernel_find_known(handle);
    if (kernel || !handle)
        return kernel;

    ask_driver_about_kernel(handle);
    return kernel_find_known(handle);
}

void kernels_forget_context(unsigned context)
{
    for (size_t i = 0; i < kernels.capacity; i++) {
        struct tap_kernel *kernel = kernels.entries[i].value;
        if (kernel)
            kernel->in_context[context].is_known = false;
    }
}

enum status module_find_variable(const struct tap_module *module, const char *name, struct tap_variable *variable)
{
    if (!module)
        return NOT_FOUND;
    if (module->form == FORM_MODULE)
        return DRIVER(cuModuleGetGlobal_v2)(&variable->address, &variable->size, module->handle, name);

    if (DRIVER(cuLibraryGetGlobal)(&variable->address, &variable->size, module->handle, name) == SUCCESS)
        return SUCCESS;
    return DRIVER(cuLibraryGetManaged)(&variable->address, &variable->size, module->handle, name);
}

// Asking a library for a variable loads it, which for one of NVIDIA's takes long. So the others are left out.
enum status program_find_variable(const char *name, struct tap_variable *variable)
{
    if (!tables_try_lock())
        return NOT_READY;

    enum status status = NOT_FOUND;
    for (size_t i = 0; i < modules.capacity && status != SUCCESS; i++) {
        const struct tap_module *module = modules.entries[i].value;
        if (module && (module->was_sent || module->is_in_program))
            status = module_find_variable(module, name, variable);
    }

    tables_unlock();
    return status;
}

static void send_module(struct tap_module *module)
{
    AUTO_TEXT struct text payload = {0};
    image_append(&payload, module->image);
    for (const uint8_t *const *linked = module->linked_images; linked && *linked; linked++)
        image_append(&payload, *linked);

    struct request request = {.kind = REQUEST_LOAD, .payload_size = payload.length};
    request.load.producer = producer_at(module->image);
    module->id = connection_ask(request, payload.bytes, NULL, NULL).module;
    module->was_sent = true;
}

bool kernel_introduce(struct tap_kernel *kernel, unsigned context, CUstream stream)
{
    if (kernel->lacks_ptx)
        return false;
    if (kernel->in_context[context].is_known)
        return true;
    if (!kernel->module->was_sent)
        send_module(kernel->module);

    struct request request = {
        .kind = TAP_KERNEL,
        .device = context,
        .payload_size = strlen(kernel->name),
        .stream = (uintptr_t)stream,
        .kernel_search = {kernel->module->id, runtime_find_stub(kernel->name, kernel->module->image)},
    };
    void *parameters = NULL;
    struct reply reply =
        connection_ask(request, kernel->name, &(struct request_context){.module = kernel->module}, &parameters);

    free(kernel->parameters.items);
    kernel->parameters = (struct parameter_layout){parameters, reply.payload_size / sizeof(struct kernel_parameter)};
    kernel->parameter_bytes = reply.kernel.parameter_bytes;
    kernel->in_context[context].is_known = true;
    kernel->in_context[context].id = reply.kernel.id;
    kernel->lacks_ptx = reply.status != SUCCESS;
    return !kernel->lacks_ptx;
}

// A copy to a variable may come before its module's first launch, and history must know the variable by then. Shared
// libraries are left out, since NVIDIA's are large.
static enum status introduce_variables(enum status status, const void *handle)
{
    const struct tap_shared_header *header = shared_header();
    if (status != SUCCESS || !header->records || header->captures)
        return status;

    CONNECTION_LOCKED;
    unsigned context = current_context_number(NULL);
    tables_lock();
    struct tap_module *module = find_module(handle);
    tables_unlock();
    if (!module || context == NO_CONTEXT || !(module->is_in_program || module->owned_image))
        return SUCCESS;

    if (!module->was_sent)
        send_module(module);
    struct request request = {
        .kind = TAP_VARIABLES, .device = context, .stream = (uintptr_t)CU_STREAM_PER_THREAD, .module = module->id};
    connection_ask(request, NULL, &(struct request_context){.module = module}, NULL);
    return SUCCESS;
}

HOOK(cuModuleGetGlobal_v2, 3020, (CUdeviceptr * address, size_t *size, CUmodule module, const char *name),
     (address, size, module, name))
{
    return introduce_variables(original(address, size, module, name), module);
}

HOOK(cuLibraryGetGlobal, 12000, (CUdeviceptr * address, size_t *size, CUlibrary library, const char *name),
     (address, size, library, name))
{
    return introduce_variables(original(address, size, library, name), library);
}
