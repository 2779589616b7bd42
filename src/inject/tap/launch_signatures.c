#include "inject/tap/launch_signatures.h"

#include "base/map.h"
#include "inject/tap/driver.h"
#include "inject/tap/modules.h"

static enum status ask_for_parameter(const struct tap_kernel *kernel, size_t index, size_t *offset, size_t *size)
{
    if (kernel->is_function)
        return DRIVER(cuFuncGetParamInfo)(kernel->handle, index, offset, size);
    return DRIVER(cuKernelGetParamInfo)(kernel->handle, index, offset, size);
}

// Gives null for a kernel that the tap does not know.
static const struct tap_kernel *find_described_kernel(CUfunction function)
{
    struct tap_kernel *kernel = kernel_find(function);
    if (!kernel || kernel->name_hash)
        return kernel;

    kernel->name_hash = hash_bytes(kernel->name, strlen(kernel->name));
    size_t offset, size;
    while (ask_for_parameter(kernel, kernel->driver_parameters.count, &offset, &size) == SUCCESS)
        VEC_PUSH(kernel->driver_parameters, {(uint32_t)offset, (uint32_t)size});
    return kernel;
}

static uint64_t add_to_hash(uint64_t hash, const void *bytes, size_t size)
{
    return hash * 31 + hash_bytes(bytes, size);
}

// What lies between parameters is left out, since it is nobody's.
static uint64_t hash_packed_arguments(const struct tap_kernel *kernel, const uint8_t *packed, size_t size)
{
    uint64_t hash = 0;
    VEC_EACH(parameter, kernel->driver_parameters) {
        if (parameter->offset + parameter->size > size)
            return 0;
        hash = add_to_hash(hash, packed + parameter->offset, parameter->size);
    }
    return hash;
}

static uint64_t hash_arguments(const struct tap_kernel *kernel, struct launch_arguments arguments)
{
    if (!arguments.pointers)
        return hash_packed_arguments(kernel, launch_arguments_buffer(arguments),
                                     launch_arguments_buffer_bytes(arguments));

    uint64_t hash = 0;
    for (size_t i = 0; i < kernel->driver_parameters.count; i++)
        hash = add_to_hash(hash, arguments.pointers[i], kernel->driver_parameters.items[i].size);
    return hash;
}

struct launch_signature signature_of(CUfunction function, struct dim3 grid, struct dim3 block,
                                     struct launch_arguments arguments)
{
    struct launch_signature signature = {.function = function, .grid = grid, .block = block};
    const struct tap_kernel *kernel = find_described_kernel(function);
    if (kernel) {
        signature.name_hash = kernel->name_hash;
        signature.arguments_hash = hash_arguments(kernel, arguments);
    }
    return signature;
}

// One kernel has several handles, so those are not compared.
bool signatures_equal(const struct launch_signature *a, const struct launch_signature *b)
{
    return a->name_hash == b->name_hash && dim3_equal(a->grid, b->grid) && dim3_equal(a->block, b->block) &&
           a->arguments_hash == b->arguments_hash;
}

bool signature_has_name(const struct launch_signature *signature, const struct tap_launch_search *search)
{
    return signature->name_hash == hash_bytes(search->bytes, search->name_length);
}

static bool arguments_fit(const struct launch_signature *signature, const struct tap_launch_search *search)
{
    // The kernel's module may have been unloaded since.
    const struct tap_kernel *kernel = kernel_find_known(signature->function);
    if (!kernel || kernel->name_hash != signature->name_hash)
        return true;

    uint64_t dumped = hash_packed_arguments(kernel, search->bytes + search->name_length, search->parameter_bytes);
    return !dumped || !signature->arguments_hash || dumped == signature->arguments_hash;
}

bool signature_fits(const struct launch_signature *signature, const struct tap_launch_search *search)
{
    if (!signature_has_name(signature, search))
        return false;
    if (!search->grid.x)
        return true;
    return dim3_equal(signature->grid, search->grid) && dim3_equal(signature->block, search->block) &&
           arguments_fit(signature, search);
}
