// malloc, free, and launches and copies from device code.
#include "engine/ops/device_runtime.h"

#include "cuda/status.h"
#include "engine/access.h"
#include "engine/heap.h"
#include "engine/ops/calls.h"

enum {
    TAIL_LAUNCH_STREAM = 3, // cudaStreamTailLaunch
    ANY_HANDLE = 0x100,     // Every stream and event that device code creates is this one.
};

// Gives the address, or 0 if there is no room.
static uint64_t take_from_heap(struct launch *launch, uint64_t size)
{
    const struct gpu *gpu = launch->gpu;
    uint64_t room = gpu->heap_limit - MIN(gpu->heap_used, gpu->heap_limit);
    if (!size || size > room || gpu->heap_next + size >= HEAP_END)
        return 0;

    struct region *region = heap_allocate(launch, size);
    if (!region)
        return 0;
    region_track(region, launch->observer != NULL);
    return region->start;
}

bool runtime_malloc(const struct builtin_call *call)
{
    return builtin_return(call, take_from_heap(call->launch, builtin_argument(call, 0)));
}

bool runtime_aligned_malloc(const struct builtin_call *call)
{
    uint64_t alignment = builtin_argument(call, 1);
    bool possible = alignment && HEAP_GAP % alignment == 0;
    return builtin_return(call, possible ? take_from_heap(call->launch, builtin_argument(call, 0)) : 0);
}

bool runtime_cuda_malloc(const struct builtin_call *call)
{
    uint64_t address = take_from_heap(call->launch, builtin_argument(call, 1));
    if (!builtin_store(call, builtin_argument(call, 0), &address, sizeof address))
        return false;
    return builtin_return(call, address ? SUCCESS : OUT_OF_MEMORY);
}

static struct region *heap_region_at(struct launch *launch, uint64_t address)
{
    struct region *region = memory_map_find(&launch->gpu->memory, address);
    return region && region->kind == REGION_HEAP ? region : NULL;
}

bool runtime_free(const struct builtin_call *call)
{
    uint64_t address = builtin_argument(call, 0);
    struct region *region = heap_region_at(call->launch, address);
    if (region && region->start == address) {
        heap_free(call->launch, region);
        runner_forget_windows(call->warp->runner);
    } else if (address) {
        warp_fault(call->warp, call->op, call->lane, (struct fault){.kind = FAULT_BAD_FREE, .address = address});
        return false;
    }
    return builtin_return(call, SUCCESS);
}

// What precedes a child launch's parameters in its buffer.
struct child_header {
    _Alignas(64) uint64_t function;
    struct dim3 grid, block;
    uint32_t dynamic_shared;
};

// If the address is not that of a kernel, this stops the warp and gives null.
static struct kernel *child_kernel(const struct builtin_call *call, uint64_t address)
{
    struct function *function = image_callee_at(call->launch->config.kernel->info.image, address);
    struct kernel *kernel = NULL;
    if (function && function->source->is_kernel)
        error_free(function_kernel(function, &kernel));
    if (!kernel)
        warp_fault(call->warp, call->op, call->lane, (struct fault){.kind = FAULT_BAD_CALL, .address = address});
    return kernel;
}

bool runtime_begin_launch(const struct builtin_call *call)
{
    struct child_header header = {.function = builtin_argument(call, 0),
                                  .dynamic_shared = (uint32_t)builtin_argument(call, 3)};
    call_read_argument(call->warp, call->op, 1, call->lane, &header.grid, sizeof header.grid);
    call_read_argument(call->warp, call->op, 2, call->lane, &header.block, sizeof header.block);
    const struct kernel *kernel = child_kernel(call, header.function);
    if (!kernel)
        return false;
    if (kernel->info.function->required_cluster[0]) {
        warp_fail(call->warp, call->op, call->lane, FAULT_UNSUPPORTED,
                  "device code launches a kernel with __cluster_dims__ or __block_size__, which is not modelled");
        return false;
    }

    struct region *buffer = heap_allocate(call->launch, sizeof header + kernel->info.parameter_bytes + 1);
    memcpy(buffer->bytes, &header, sizeof header);
    return builtin_return(call, buffer->start + sizeof header);
}

// Returns an error that cudaGetLastError will give too.
static bool return_and_keep_error(const struct builtin_call *call, int status)
{
    if (status != SUCCESS)
        call->warp->last_errors[call->lane] = (uint16_t)status;
    return builtin_return(call, (uint32_t)status);
}

bool runtime_finish_launch(const struct builtin_call *call)
{
    struct gpu *gpu = call->launch->gpu;
    struct region *buffer = heap_region_at(call->launch, builtin_argument(call, 0));
    if (!buffer || buffer->start + sizeof(struct child_header) != builtin_argument(call, 0))
        return builtin_return(call, INVALID_VALUE);

    const struct child_header *header = (struct child_header *)buffer->bytes;
    struct launch_config config = {.kernel = child_kernel(call, header->function),
                                   .grid = header->grid,
                                   .block = header->block,
                                   .dynamic_shared = header->dynamic_shared,
                                   .parameters = (const uint8_t *)(header + 1)};
    if (!config.kernel)
        return false;
    if (buffer->size < sizeof *header + config.kernel->info.parameter_bytes)
        return builtin_return(call, INVALID_VALUE);

    int status = gpu->check_child(gpu->context, &config);
    if (status == SUCCESS && launch_claim_output(call->launch))
        gpu->launch_child(gpu->context, &config, builtin_argument(call, 1) == TAIL_LAUNCH_STREAM);
    heap_free(call->launch, buffer);
    return return_and_keep_error(call, status);
}

static bool can_copy(const struct builtin_call *call, uint64_t address, uint64_t size)
{
    const struct region *region = memory_map_find(&call->launch->gpu->memory, address);
    return region && region->kind != REGION_REGISTERED && region_holds(region, address, size);
}

bool runtime_memcpy_async(const struct builtin_call *call)
{
    struct gpu *gpu = call->launch->gpu;
    struct device_copy copy = {builtin_argument(call, 0), builtin_argument(call, 1), builtin_argument(call, 2)};
    if (copy.size && !(can_copy(call, copy.to, copy.size) && can_copy(call, copy.from, copy.size)))
        return return_and_keep_error(call, INVALID_VALUE);
    if (copy.size && launch_claim_output(call->launch))
        gpu->copy_as_child(gpu->context, copy, builtin_argument(call, 4) == TAIL_LAUNCH_STREAM);
    return builtin_return(call, SUCCESS);
}

// These are all the errors that device code is given.
bool runtime_error_string(const struct builtin_call *call)
{
    static const char *const meanings[] = {
        [SUCCESS] = "no error",
        [INVALID_VALUE] = "invalid argument",
        [OUT_OF_MEMORY] = "out of memory",
        [INVALID_CONFIGURATION] = "invalid configuration argument",
    };

    uint32_t error = (uint32_t)builtin_argument(call, 0);
    if (error >= COUNT_OF(meanings) || !meanings[error]) {
        warp_fail(call->warp, call->op, call->lane, FAULT_UNSUPPORTED, "cudaGetErrorString(%u) in device code", error);
        return false;
    }

    struct region *text = heap_allocate(call->launch, strlen(meanings[error]) + 1);
    memcpy(text->bytes, meanings[error], text->size);
    return builtin_return(call, text->start);
}

bool runtime_peek_error(const struct builtin_call *call)
{
    return builtin_return(call, call->warp->last_errors[call->lane]);
}

bool runtime_take_error(const struct builtin_call *call)
{
    runtime_peek_error(call);
    call->warp->last_errors[call->lane] = SUCCESS;
    return true;
}

bool runtime_create_handle(const struct builtin_call *call)
{
    if (!builtin_store(call, builtin_argument(call, 0), &(uint64_t){ANY_HANDLE}, sizeof(uint64_t)))
        return false;
    return builtin_return(call, SUCCESS);
}

bool runtime_set_graph_condition(const struct builtin_call *call)
{
    return builtin_store(call, builtin_argument(call, 0), &(uint32_t){(uint32_t)builtin_argument(call, 1)},
                         sizeof(uint32_t));
}

bool runtime_succeed(const struct builtin_call *call)
{
    return builtin_return(call, SUCCESS);
}
