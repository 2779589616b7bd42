// The driver API: modules, linking, launches, streams and events.
#include <stdio.h>

#include "inject/shim/driver.h"

enum { OPTION_INFO_LOG = 3, OPTION_ERROR_LOG = 5 };

static void clear_logs(unsigned count, const int *options, void **values)
{
    for (unsigned i = 0; i < count; i++)
        if ((options[i] == OPTION_INFO_LOG || options[i] == OPTION_ERROR_LOG) && values[i])
            *(char *)values[i] = 0;
}

static enum status read_file(const char *path, struct text *contents)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    REQUIRE(file, FILE_NOT_FOUND);
    text_add_stream(contents, file);
    fclose(file);
    return contents->length ? SUCCESS : INVALID_IMAGE;
}

// What cuLinkComplete gives is no cubin, but this mark and then the inputs, which are linked when they are loaded.
static const char link_mark[] = "warpstep link\n";

static void keep_image(struct module *module, const uint8_t *image)
{
    size_t size = image_size(image);
    VEC_PUSH(module->owned, memcpy(allocate(size + 1), image, size));
    VEC_PUSH(module->images, VEC_LAST(module->owned));
}

static enum status load_module(struct module **result, const uint8_t *image)
{
    enum { WRAPPER_MAGIC = 0x466243b1 };
    REQUIRE(result && image, INVALID_VALUE);
    LOCKED;
    struct module *module = module_create();
    if (starts_with((const char *)image, link_mark)) {
        const uint8_t *next = image + sizeof link_mark;
        keep_image(module, (const uint8_t *)""); // The place of the linked code.
        for (; *next; next += image_size(next) + 1)
            keep_image(module, next);
    } else {
        keep_image(module, strnlen((const char *)image, 4) == 4 && *(const uint32_t *)image == WRAPPER_MAGIC
                               ? ((const uint8_t *const *)image)[1]
                               : image);
    }
    enum status status = module_load(module, true);
    if (status != SUCCESS)
        module_destroy(module);
    *result = status == SUCCESS ? module : NULL;
    return status;
}

DRIVER(cuModuleLoadData, (struct module * *module, const uint8_t *image), (module, image))
{
    return load_module(module, image);
}
DRIVER_ALIAS(cuModuleLoadFatBinary, cuModuleLoadData);

DRIVER(cuModuleLoadDataEx,
       (struct module * *module, const uint8_t *image, unsigned count, const int *options, void **values),
       (module, image, count, options, values))
{
    clear_logs(count, options, values);
    return load_module(module, image);
}

BOTH_APIS(cudaLibraryLoadFromFile, cuLibraryLoadFromFile, (struct module * *module, const char *path), (module, path))
{
    AUTO_TEXT struct text contents = {0};
    CHECK(read_file(path, &contents));
    return load_module(module, (const uint8_t *)contents.bytes);
}

DRIVER(cuModuleLoad, (struct module * *module, const char *path), (module, path))
{
    return both_cudaLibraryLoadFromFile(module, path);
}

DRIVER(cuLibraryGetModule, (struct module * *module, struct module *library), (module, library))
{
    REQUIRE(handle_is(HANDLE_MODULE, library), INVALID_HANDLE);
    REQUIRE(module, INVALID_VALUE);
    *module = library;
    return SUCCESS;
}

DRIVER_ANYWHERE(cuModuleGetLoadingMode, (int *mode), (mode))
{
    enum { LAZY = 2 };
    return give(mode, LAZY);
}

BOTH_APIS(cudaLibraryLoadData, cuLibraryLoadData, (struct module * *module, const uint8_t *image), (module, image))
{
    return load_module(module, image);
}

BOTH_APIS(cudaLibraryUnload, cuModuleUnload, (struct module * module), (module))
{
    REQUIRE(handle_is(HANDLE_MODULE, module), INVALID_HANDLE);
    enum status status = ask(REQUEST_UNLOAD, module->id, 0, NULL);
    module_destroy(module);
    return status;
}
DRIVER_ALIAS(cuLibraryUnload, cuModuleUnload);

BOTH_APIS(cudaLibraryGetKernel, cuModuleGetFunction,
          (struct kernel * *function, struct module *module, const char *name), (function, module, name))
{
    struct kernel_on_device *here;
    REQUIRE(handle_is(HANDLE_MODULE, module), INVALID_HANDLE);
    REQUIRE(function && name, INVALID_VALUE);
    LOCKED;
    struct kernel *kernel = NULL;
    VEC_EACH(known, module->kernels)
        kernel = string_equal((*known)->name, name) ? *known : kernel;
    return kernel_find(kernel ? kernel : module_add_kernel(module, name, NULL), function, &here);
}
DRIVER_ALIAS(cuLibraryGetKernel, cuModuleGetFunction);

DRIVER(cuKernelGetFunction, (struct kernel * *function, struct kernel *kernel), (function, kernel))
{
    struct kernel_on_device *here;
    return function ? kernel_find(kernel, function, &here) : INVALID_VALUE;
}

BOTH_APIS(cudaLibraryGetGlobal, cuLibraryGetGlobal,
          (uint64_t * address, size_t *size, struct module *module, const char *name), (address, size, module, name))
{
    struct memory_info memory;
    REQUIRE(handle_is(HANDLE_MODULE, module), INVALID_HANDLE);
    REQUIRE(name, INVALID_VALUE);
    CHECK(module_variable(module, name, &memory));
    if (address)
        *address = memory.address;
    if (size)
        *size = memory.size;
    return SUCCESS;
}
ALIAS(cudaLibraryGetManaged, cudaLibraryGetGlobal);
DRIVER_ALIAS(cuLibraryGetManaged, cuLibraryGetGlobal);

DRIVER(cuModuleGetGlobal_v2, (uint64_t * address, size_t *size, struct module *module, const char *name),
       (address, size, module, name))
{
    return both_cudaLibraryGetGlobal(address, size, module, name);
}

DRIVER(cuLinkCreate_v2, (unsigned count, const int *options, void **values, struct text **link),
       (count, options, values, link))
{
    REQUIRE(link, INVALID_VALUE);
    clear_logs(count, options, values);
    *link = handle_new(HANDLE_LINK, sizeof **link);
    text_append(*link, link_mark, sizeof link_mark);
    return SUCCESS;
}
DRIVER_ALIAS(cuLinkCreate, cuLinkCreate_v2);

DRIVER(cuLinkAddData_v2, (struct text * link, int kind, const char *data, size_t size), (link, kind, data, size))
{
    enum { INPUT_PTX = 1, INPUT_FATBIN = 2 };
    REQUIRE(handle_is(HANDLE_LINK, link), INVALID_HANDLE);
    REQUIRE(data && size, INVALID_VALUE);
    if (kind > INPUT_FATBIN)
        refuse("linking host objects, libraries or NVVM IR with cuLinkAddData is not supported by the virtual GPU");
    text_append(link, data, kind == INPUT_PTX ? strnlen(data, size) : image_size((const uint8_t *)data));
    text_append(link, "", 1);
    return SUCCESS;
}
DRIVER_ALIAS(cuLinkAddData, cuLinkAddData_v2);

DRIVER(cuLinkAddFile_v2, (struct text * link, int kind, const char *path), (link, kind, path))
{
    AUTO_TEXT struct text contents = {0};
    CHECK(read_file(path, &contents));
    return do_cuLinkAddData_v2(link, kind, contents.bytes, contents.length);
}
DRIVER_ALIAS(cuLinkAddFile, cuLinkAddFile_v2);

DRIVER(cuLinkComplete, (struct text * link, void **image, size_t *size), (link, image, size))
{
    REQUIRE(handle_is(HANDLE_LINK, link), INVALID_HANDLE);
    REQUIRE(image, INVALID_VALUE);
    *image = link->bytes;
    if (size)
        *size = link->length + 1;
    return SUCCESS;
}

DRIVER(cuLinkDestroy, (struct text * link), (link))
{
    REQUIRE(handle_is(HANDLE_LINK, link), INVALID_HANDLE);
    text_release(link);
    handle_free(link);
    return SUCCESS;
}

DRIVER(cuFuncGetAttribute, (int *value, int attribute, const void *function), (value, attribute, function))
{
    return kernel_get_attribute(function, attribute, value);
}

DRIVER(cuFuncSetAttribute, (const void *function, int attribute, int value), (function, attribute, value))
{
    return kernel_set_attribute(function, attribute, value);
}

DRIVER(cuFuncSetCacheConfig, (const void *function, int config), (function, config))
{
    return kernel_get_attribute(function, KERNEL_CACHE_MODE, &config);
}
DRIVER_ALIAS(cuFuncSetSharedMemConfig, cuFuncSetCacheConfig);

DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, const void *function, int threads, size_t shared),
       (blocks, function, threads, shared))
{
    return kernel_occupancy(function, threads, shared, blocks);
}
DRIVER_ALIAS(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, cuOccupancyMaxActiveBlocksPerMultiprocessor);

DRIVER(cuOccupancyMaxPotentialBlockSize,
       (int *grid, int *block, const void *function, size_t (*shared_for)(int threads), size_t shared, int limit),
       (grid, block, function, shared_for, shared, limit))
{
    int most, best = 0;
    REQUIRE(grid && block && limit >= 0, INVALID_VALUE);
    CHECK(kernel_get_attribute(function, KERNEL_MOST_THREADS, &most));
    *grid = *block = 0;
    for (int threads = limit ? MIN(limit, most) : most, blocks; threads > 0; threads = (threads - 1) / 32 * 32) {
        CHECK(kernel_occupancy(function, threads, shared_for ? shared_for(threads) : shared, &blocks));
        if (blocks * threads > best) {
            best = blocks * threads;
            *block = threads;
            *grid = blocks * (int)session()->model.multiprocessors;
        }
    }
    return SUCCESS;
}
DRIVER_ALIAS(cuOccupancyMaxPotentialBlockSizeWithFlags, cuOccupancyMaxPotentialBlockSize);

#define SHAPE_PARAMETERS unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared

DRIVER(cuLaunchKernel, (const void *function, SHAPE_PARAMETERS, void *stream, void **arguments, void **extra),
       (function, gx, gy, gz, bx, by, bz, shared, stream, arguments, extra))
{
    return launch(function, (struct launch_shape){{gx, gy, gz}, {bx, by, bz}, shared}, arguments, extra, stream);
}
DRIVER_ALIAS(cuLaunchKernel_ptsz, cuLaunchKernel);

DRIVER(cuLaunchCooperativeKernel, (const void *function, SHAPE_PARAMETERS, void *stream, void **arguments),
       (function, gx, gy, gz, bx, by, bz, shared, stream, arguments))
{
    return launch(function, (struct launch_shape){{gx, gy, gz}, {bx, by, bz}, shared, .cooperative = true}, arguments,
                  NULL, stream);
}
DRIVER_ALIAS(cuLaunchCooperativeKernel_ptsz, cuLaunchCooperativeKernel);

DRIVER(cuLaunchKernelEx, (const struct launch_config *config, const void *function, void **arguments, void **extra),
       (config, function, arguments, extra))
{
    REQUIRE(config, INVALID_VALUE);
    return launch(function,
                  (struct launch_shape){config->grid, config->block, config->dynamic_shared, config->attributes,
                                        config->attribute_count},
                  arguments, extra, (void *)(uintptr_t)config->stream);
}
DRIVER_ALIAS(cuLaunchKernelEx_ptsz, cuLaunchKernelEx);

DRIVER(cuLaunchHostFunc, (void *stream, void (*function)(void *), void *data), (stream, function, data))
{
    return stream_call_host(stream, (struct host_call){.function = function, .data = data});
}
DRIVER_ALIAS(cuLaunchHostFunc_ptsz, cuLaunchHostFunc);

DRIVER(cuStreamCreate, (struct stream * *stream, unsigned flags), (stream, flags))
{
    return stream_create(stream, flags, 0);
}

DRIVER(cuStreamCreateWithPriority, (struct stream * *stream, unsigned flags, int priority), (stream, flags, priority))
{
    return stream_create(stream, flags, priority);
}

DRIVER(cuStreamDestroy_v2, (struct stream * stream), (stream))
{
    return stream_destroy(stream);
}
DRIVER_ALIAS(cuStreamDestroy, cuStreamDestroy_v2);

DRIVER(cuStreamSynchronize, (void *stream), (stream))
{
    return stream_wait(stream, WAIT_UNTIL_DONE);
}
DRIVER_ALIAS(cuStreamSynchronize_ptsz, cuStreamSynchronize);

DRIVER(cuStreamQuery, (void *stream), (stream))
{
    return stream_wait(stream, WAIT_ONLY_ASK);
}
DRIVER_ALIAS(cuStreamQuery_ptsz, cuStreamQuery);

DRIVER(cuStreamWaitEvent, (void *stream, struct event *event), (stream, event))
{
    return stream_wait_event(stream, event);
}
DRIVER_ALIAS(cuStreamWaitEvent_ptsz, cuStreamWaitEvent);

DRIVER(cuEventCreate, (struct event * *event, unsigned flags), (event, flags))
{
    return event_create(event, flags);
}

DRIVER(cuEventRecord, (struct event * event, void *stream), (event, stream))
{
    return event_record(event, stream);
}
DRIVER_ALIAS(cuEventRecord_ptsz, cuEventRecord);

DRIVER(cuEventSynchronize, (struct event * event), (event))
{
    return event_wait(event, WAIT_UNTIL_DONE);
}

DRIVER(cuEventQuery, (struct event * event), (event))
{
    return event_wait(event, WAIT_ONLY_ASK);
}

DRIVER(cuEventElapsedTime, (float *milliseconds, struct event *start, struct event *end), (milliseconds, start, end))
{
    return event_elapsed(milliseconds, start, end);
}
DRIVER_ALIAS(cuEventElapsedTime_v2, cuEventElapsedTime);

DRIVER(cuEventDestroy_v2, (struct event * event), (event))
{
    return event_destroy(event);
}
DRIVER_ALIAS(cuEventDestroy, cuEventDestroy_v2);
