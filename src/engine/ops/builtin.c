// The functions that the driver provides to device code: printf, assert, the heap and device-side launches.
#include <stdio.h>

#include "base/text.h"
#include "engine/access.h"
#include "engine/decoder.h"

enum { LONGEST_STRING = 1 << 20, WIDEST_FIELD = 1 << 16 };
enum { CUDA_SUCCESS, CUDA_INVALID_VALUE, CUDA_OUT_OF_MEMORY, CUDA_INVALID_CONFIGURATION = 9 };
enum { TAIL_LAUNCH_STREAM = 3 };

// One lane's call.
struct call {
    struct warp *warp;
    const struct op *op;
    unsigned lane;
    struct launch *launch;
    struct text *output;
};

static uint64_t argument(const struct call *call, unsigned index)
{
    uint64_t value;
    call_read_argument(call->warp, call->op, index, call->lane, &value, sizeof value);
    return value;
}

// These give false once the warp has stopped at a bad address.
static bool load(const struct call *call, uint64_t address, void *bytes, size_t size)
{
    return access_copy(call->warp, call->op, call->lane, address, bytes, size, MEMORY_ANYWHERE | MEMORY_READ);
}

static bool store(const struct call *call, uint64_t address, void *bytes, size_t size)
{
    return access_copy(call->warp, call->op, call->lane, address, bytes, size, MEMORY_ANYWHERE | MEMORY_WRITE);
}

static bool load_string(const struct call *call, uint64_t address, size_t longest, struct text *string)
{
    for (char c; string->length < longest; text_append(string, &c, 1)) {
        if (!load(call, address++, &c, 1))
            return false;
        if (!c)
            break;
    }
    return true;
}

static bool give(const struct call *call, uint64_t result)
{
    call_write_result(call->warp, call->op, call->lane, result);
    return true;
}

struct formatter {
    const struct call *call;
    const char *next;
    uint64_t arguments;
    int count;
};

static bool next_argument(struct formatter *formatter, size_t size, uint64_t *value)
{
    uint64_t address = align_up(formatter->arguments, size);
    formatter->arguments = address + size;
    formatter->count++;
    *value = 0;
    return load(formatter->call, address, value, size);
}

static bool read_field(struct formatter *formatter, int *number)
{
    uint64_t value;
    char *end;
    if (*formatter->next == '*') {
        formatter->next++;
        if (!next_argument(formatter, sizeof(int), &value))
            return false;
    } else {
        value = strchr("0123456789", *formatter->next) ? strtoull(formatter->next, &end, 10) : 0;
        formatter->next += strspn(formatter->next, "0123456789");
    }
    *number = MAX(MIN((int)value, WIDEST_FIELD), -WIDEST_FIELD);
    return true;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" // Each format is built here, from checked parts.
static bool format_conversion(struct formatter *formatter)
{
    struct text *output = formatter->call->output;
    const char *start = formatter->next++, *flags = formatter->next;
    int flag_count = (int)strspn(flags, "-+ #0"), width, precision = -1;
    formatter->next += flag_count;
    if (!read_field(formatter, &width) ||
        (*formatter->next == '.' && (formatter->next++, !read_field(formatter, &precision))))
        return false;
    size_t halves = strspn(formatter->next, "h"), longs = strspn(formatter->next + halves, "lzjt");
    char conversion = formatter->next[halves + longs], format[24];
    formatter->next += halves + longs + (conversion != 0);
    if (!conversion || !strchr("diouxXcspeEfFgGaA", conversion)) {
        text_append(output, start, conversion == '%' ? 1 : (size_t)(formatter->next - start));
        return true;
    }
    bool is_integer = strchr("diouxX", conversion);
    uint64_t value;
    unsigned bits = conversion == 'c' || (is_integer && !longs) ? 32 : 64;
    if (!next_argument(formatter, bits / 8, &value))
        return false;
    snprintf(format, sizeof format, "%%%.*s*.*%s%c", MIN(flag_count, 8), flags, is_integer ? "ll" : "", conversion);
    AUTO_TEXT struct text string = {0};
    if (conversion == 's' && value &&
        !load_string(formatter->call, value, precision < 0 ? LONGEST_STRING : (size_t)precision, &string))
        return false;
    bits >>= MIN(halves, 2);
    if (is_integer)
        text_format(output, format, width, precision,
                    strchr("di", conversion) ? (uint64_t)sign_extend(value, bits) : low_bits(value, bits));
    else if (conversion == 's')
        text_format(output, format, width, precision, value ? text_string(&string) : "(null)");
    else if (conversion == 'c' || conversion == 'p')
        text_format(output, format, width, -1, value);
    else
        text_format(output, format, width, precision, double_from_bits(value));
    return true;
}
#pragma GCC diagnostic pop

static bool print(const struct call *call)
{
    AUTO_TEXT struct text format = {0};
    if (!argument(call, 0))
        return give(call, UINT32_MAX);
    if (!load_string(call, argument(call, 0), LONGEST_STRING, &format))
        return false;
    struct formatter formatter = {call, text_string(&format), argument(call, 1), 0};
    while (*formatter.next) {
        size_t plain = strcspn(formatter.next, "%");
        text_append(call->output, formatter.next, plain);
        formatter.next += plain;
        if (*formatter.next && !format_conversion(&formatter))
            return false;
    }
    return give(call, (uint32_t)formatter.count);
}

static bool fail_assertion(const struct call *call)
{
    AUTO_TEXT struct text condition = {0};
    if (load_string(call, argument(call, 0), LONGEST_STRING, &condition))
        warp_fail(call->warp, call->op, call->lane, FAULT_ASSERT, "%s", text_string(&condition));
    return false;
}

static uint64_t take_from_heap(struct launch *launch, uint64_t size)
{
    const struct gpu *gpu = launch->gpu;
    bool fits =
        size && size <= gpu->heap_limit - MIN(gpu->heap_used, gpu->heap_limit) && gpu->heap_next + size < HEAP_END;
    struct region *region = fits ? heap_allocate(launch, size) : NULL;
    if (region)
        region_track(region, launch->observer != NULL);
    return region ? region->start : 0;
}

static bool allocate_memory(const struct call *call)
{
    return give(call, take_from_heap(call->launch, argument(call, 0)));
}

static bool allocate_aligned(const struct call *call)
{
    uint64_t alignment = argument(call, 1);
    bool possible = alignment && HEAP_GAP % alignment == 0;
    return give(call, possible ? take_from_heap(call->launch, argument(call, 0)) : 0);
}

static bool allocate_through_pointer(const struct call *call)
{
    uint64_t address = take_from_heap(call->launch, argument(call, 1));
    return store(call, argument(call, 0), &address, sizeof address) &&
           give(call, address ? CUDA_SUCCESS : CUDA_OUT_OF_MEMORY);
}

static struct region *heap_region_at(struct launch *launch, uint64_t address)
{
    struct region *region = memory_map_find(&launch->gpu->memory, address);
    return region && region->kind == REGION_HEAP ? region : NULL;
}

static bool free_memory(const struct call *call)
{
    uint64_t address = argument(call, 0);
    struct region *region = heap_region_at(call->launch, address);
    if (region && region->start == address) {
        heap_free(call->launch, region);
        runner_forget_windows(call->warp->runner);
    } else if (address) {
        warp_fault(call->warp, call->op, call->lane, (struct fault){.kind = FAULT_BAD_FREE, .address = address});
        return false;
    }
    return give(call, CUDA_SUCCESS);
}

// What precedes a child launch's parameters in its buffer.
struct child_header {
    _Alignas(64) uint64_t function;
    struct dim3 grid, block;
    uint32_t dynamic_shared;
};

static struct kernel *child_kernel(const struct call *call, uint64_t address)
{
    struct function *function = image_callee_at(call->launch->config.kernel->info.image, address);
    struct kernel *kernel = NULL;
    if (function && function->source->is_kernel)
        error_free(function_kernel(function, &kernel));
    if (!kernel)
        warp_fault(call->warp, call->op, call->lane, (struct fault){.kind = FAULT_BAD_CALL, .address = address});
    return kernel;
}

static bool begin_child_launch(const struct call *call)
{
    struct child_header header = {.function = argument(call, 0), .dynamic_shared = (uint32_t)argument(call, 3)};
    call_read_argument(call->warp, call->op, 1, call->lane, &header.grid, sizeof header.grid);
    call_read_argument(call->warp, call->op, 2, call->lane, &header.block, sizeof header.block);
    const struct kernel *kernel = child_kernel(call, header.function);
    if (!kernel)
        return false;
    struct region *buffer = heap_allocate(call->launch, sizeof header + kernel->info.parameter_bytes + 1);
    memcpy(buffer->bytes, &header, sizeof header);
    return give(call, buffer->start + sizeof header);
}

// Whether an effect outside the launch is happening for the first time, and not in a replay.
static bool is_new_output(struct launch *launch)
{
    bool is_new = !launch->repeats && launch->outputs++ == launch->outputs_done;
    launch->outputs_done += is_new;
    return is_new;
}

static bool finish_child_launch(const struct call *call)
{
    struct gpu *gpu = call->launch->gpu;
    struct region *buffer = heap_region_at(call->launch, argument(call, 0));
    if (!buffer || buffer->start + sizeof(struct child_header) != argument(call, 0))
        return give(call, CUDA_INVALID_VALUE);
    const struct child_header *header = (struct child_header *)buffer->bytes;
    struct launch_config config = {.kernel = child_kernel(call, header->function),
                                   .grid = header->grid,
                                   .block = header->block,
                                   .dynamic_shared = header->dynamic_shared,
                                   .parameters = (const uint8_t *)(header + 1)};
    if (!config.kernel)
        return false;
    if (buffer->size < sizeof *header + config.kernel->info.parameter_bytes)
        return give(call, CUDA_INVALID_VALUE);
    int status = gpu->check_child(gpu->context, &config);
    if (status == CUDA_SUCCESS && is_new_output(call->launch))
        gpu->launch_child(gpu->context, &config, argument(call, 1) == TAIL_LAUNCH_STREAM);
    if (status != CUDA_SUCCESS)
        call->warp->last_errors[call->lane] = (uint16_t)status;
    heap_free(call->launch, buffer);
    return give(call, (uint32_t)status);
}

static bool can_copy(const struct call *call, uint64_t address, uint64_t size)
{
    const struct region *region = memory_map_find(&call->launch->gpu->memory, address);
    return region && region->kind != REGION_REGISTERED && region_holds(region, address, size);
}

static bool copy_in_stream(const struct call *call)
{
    struct gpu *gpu = call->launch->gpu;
    struct device_copy copy = {argument(call, 0), argument(call, 1), argument(call, 2)};
    if (copy.size && !(can_copy(call, copy.to, copy.size) && can_copy(call, copy.from, copy.size)))
        return give(call, call->warp->last_errors[call->lane] = CUDA_INVALID_VALUE);
    if (copy.size && is_new_output(call->launch))
        gpu->copy_as_child(gpu->context, copy, argument(call, 4) == TAIL_LAUNCH_STREAM);
    return give(call, CUDA_SUCCESS);
}

// These are all the errors that device code is given.
static bool describe_error(const struct call *call)
{
    static const char *const meanings[] = {
        "no error", "invalid argument",
        "out of memory", [CUDA_INVALID_CONFIGURATION] = "invalid configuration argument"};
    uint32_t error = (uint32_t)argument(call, 0);
    if (error >= COUNT_OF(meanings) || !meanings[error]) {
        warp_fail(call->warp, call->op, call->lane, FAULT_UNSUPPORTED, "cudaGetErrorString(%u) in device code", error);
        return false;
    }
    struct region *text = heap_allocate(call->launch, strlen(meanings[error]) + 1);
    memcpy(text->bytes, meanings[error], text->size);
    return give(call, text->start);
}

static bool peek_at_error(const struct call *call)
{
    return give(call, call->warp->last_errors[call->lane]);
}

static bool take_error(const struct call *call)
{
    peek_at_error(call);
    call->warp->last_errors[call->lane] = CUDA_SUCCESS;
    return true;
}

// Child grids run one after another, which every stream and event allows.
static bool create_handle(const struct call *call)
{
    return store(call, argument(call, 0), &(uint64_t){0x100}, sizeof(uint64_t)) && give(call, CUDA_SUCCESS);
}

static bool set_graph_condition(const struct call *call)
{
    return store(call, argument(call, 0), &(uint32_t){(uint32_t)argument(call, 1)}, sizeof(uint32_t));
}

static bool succeed(const struct call *call)
{
    return give(call, CUDA_SUCCESS);
}

static const struct builtin {
    const char *name;
    unsigned argument_count;
    bool (*run)(const struct call *call);
} builtins[] = {
    {"vprintf", 2, print},
    {"__assertfail", 5, fail_assertion},
    {"malloc", 1, allocate_memory},
    {"free", 1, free_memory},
    {"__cuda_syscall_aligned_malloc", 2, allocate_aligned},
    {"cudaGraphSetConditional", 2, set_graph_condition},
    {"cudaMalloc", 2, allocate_through_pointer},
    {"cudaFree", 1, free_memory},
    {"cudaGetParameterBufferV2", 4, begin_child_launch},
    {"cudaLaunchDeviceV2", 2, finish_child_launch},
    {"cudaLaunchDeviceV2_ptsz", 2, finish_child_launch},
    {"cudaMemcpyAsync", 5, copy_in_stream},
    {"cudaMemcpyAsync_ptsz", 5, copy_in_stream},
    {"cudaGetErrorString", 1, describe_error},
    {"cudaGetLastError", 0, take_error},
    {"cudaPeekAtLastError", 0, peek_at_error},
    {"cudaStreamCreateWithFlags", 2, create_handle},
    {"cudaEventCreateWithFlags", 2, create_handle},
    {"cudaStreamDestroy", 1, succeed},
    {"cudaEventDestroy", 1, succeed},
    {"cudaEventRecord", 2, succeed},
    {"cudaStreamWaitEvent", 3, succeed},
};

static const struct op *run_builtin(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (warp_must_wait(warp, op))
        return LEAVE;
    AUTO_TEXT struct text output = {0};
    struct launch *launch = warp->runner->launch;
    bool good = true;
    pthread_mutex_lock(&launch->lock);
    EACH_LANE(lane, lanes)
        good = good && builtins[op->variant].run(&(struct call){warp, op, lane, launch, &output});
    if (good && output.length && is_new_output(launch))
        launch->gpu->print(launch->gpu->context, output.bytes, output.length);
    pthread_mutex_unlock(&launch->lock);
    return good ? op + 1 : LEAVE;
}

// From CUDA 12 on, the device runtime's calls have a prefix of their own.
bool emit_builtin(struct decoder *decoder, const char *name, const struct call_site *site)
{
    bool of_the_runtime = starts_with(name, "__cudaCDP2");
    if (of_the_runtime)
        name = arena_format(&decoder->lowering->scratch, "cuda%s", name + strlen("__cudaCDP2"));
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (string_equal(builtins[i].name, name) && builtins[i].argument_count == site->argument_count) {
            decoder->op.variant = (uint8_t)i;
            emit(decoder, OP_BUILTIN_CALL, run_builtin);
            return true;
        }
    }
    if (of_the_runtime || string_equal(name, "cudaDeviceSynchronize")) // NVIDIA's definition needs the real driver.
        refuse(decoder, "%s is not modelled in device code", name);
    return false;
}
