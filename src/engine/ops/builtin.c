// Finds and runs the functions that the driver provides.
#include "engine/ops/builtin.h"

#include "engine/access.h"
#include "engine/ops/calls.h"
#include "engine/ops/device_runtime.h"
#include "engine/ops/printf.h"

uint64_t builtin_argument(const struct builtin_call *call, unsigned index)
{
    uint64_t value;
    call_read_argument(call->warp, call->op, index, call->lane, &value, sizeof value);
    return value;
}

bool builtin_load(const struct builtin_call *call, uint64_t address, void *bytes, size_t size)
{
    return access_copy(call->warp, call->op, call->lane, address, bytes, size, MEMORY_ANYWHERE | MEMORY_READ);
}

bool builtin_store(const struct builtin_call *call, uint64_t address, void *bytes, size_t size)
{
    return access_copy(call->warp, call->op, call->lane, address, bytes, size, MEMORY_ANYWHERE | MEMORY_WRITE);
}

bool builtin_return(const struct builtin_call *call, uint64_t result)
{
    call_write_result(call->warp, call->op, call->lane, result);
    return true;
}

bool launch_claim_output(struct launch *launch)
{
    if (launch->repeats)
        return false;

    bool is_new = launch->outputs == launch->outputs_done;
    launch->outputs++;
    if (is_new)
        launch->outputs_done++;
    return is_new;
}

// An op's `operation` is an index into this.
static const struct builtin {
    const char *name;
    unsigned argument_count;
    builtin_fn *run;
} builtins[] = {
    {"vprintf", 2, builtin_vprintf},
    {"__assertfail", 5, builtin_assert_fail},
    {"malloc", 1, runtime_malloc},
    {"free", 1, runtime_free},
    {"__cuda_syscall_aligned_malloc", 2, runtime_aligned_malloc},
    {"cudaGraphSetConditional", 2, runtime_set_graph_condition},
    {"cudaMalloc", 2, runtime_cuda_malloc},
    {"cudaFree", 1, runtime_free},
    {"cudaGetParameterBufferV2", 4, runtime_begin_launch},
    {"cudaLaunchDeviceV2", 2, runtime_finish_launch},
    {"cudaLaunchDeviceV2_ptsz", 2, runtime_finish_launch},
    {"cudaMemcpyAsync", 5, runtime_memcpy_async},
    {"cudaMemcpyAsync_ptsz", 5, runtime_memcpy_async},
    {"cudaGetErrorString", 1, runtime_error_string},
    {"cudaGetLastError", 0, runtime_take_error},
    {"cudaPeekAtLastError", 0, runtime_peek_error},
    {"cudaStreamCreateWithFlags", 2, runtime_create_handle},
    {"cudaEventCreateWithFlags", 2, runtime_create_handle},
    {"cudaStreamDestroy", 1, runtime_succeed},
    {"cudaEventDestroy", 1, runtime_succeed},
    {"cudaEventRecord", 2, runtime_succeed},
    {"cudaStreamWaitEvent", 3, runtime_succeed},
};

static bool run_for_each_lane(struct warp *warp, const struct op *op, uint32_t lanes, struct text *output)
{
    EACH_LANE(lane, lanes) {
        struct builtin_call call = {warp, op, lane, warp->runner->launch, output};
        if (!builtins[op->operation].run(&call))
            return false;
    }
    return true;
}

static const struct op *run_builtin(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (warp_must_wait(warp, op))
        return LEAVE;

    AUTO_TEXT struct text output = {0};
    struct launch *launch = warp->runner->launch;
    pthread_mutex_lock(&launch->lock);
    bool has_run = run_for_each_lane(warp, op, lanes, &output);
    if (has_run && output.length && launch_claim_output(launch))
        launch->gpu->print(launch->gpu->context, output.bytes, output.length);
    pthread_mutex_unlock(&launch->lock);
    return has_run ? op + 1 : LEAVE;
}

// From CUDA 12 on, the device runtime's calls have a prefix of their own.
bool emit_builtin(struct decoder *decoder, const char *name, const struct call_site *site)
{
    bool of_the_runtime = starts_with(name, "__cudaCDP2");
    if (of_the_runtime)
        name = arena_format(&decoder->lowering->scratch, "cuda%s", name + strlen("__cudaCDP2"));

    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (string_equal(builtins[i].name, name) && builtins[i].argument_count == site->argument_count) {
            decoder->op.operation = (uint8_t)i;
            emit(decoder, OP_BUILTIN_CALL, run_builtin);
            return true;
        }
    }

    if (of_the_runtime || string_equal(name, "cudaDeviceSynchronize")) // NVIDIA's definition needs the real driver.
        refuse(decoder, "%s is not modelled in device code", name);
    return false;
}
