#include "device/process.h"

#include "device/backend.h"
#include "device/checking.h"
#include "device/child_launches.h"
#include "device/exchanges.h"
#include "device/memory.h"
#include "device/python/test_findings.h"
#include "device/reports/host.h"
#include "device/state.h"
#include "device/timeline/recording.h"
#include "device/timeline/visit.h"
#include "device/writers.h"
#include "symbols/host_lines.h"
#include "symbols/windows_modules.h"

enum { MOST_PENDING_OUTPUT = 64 << 20 };

static void print_from_kernel(void *context, const char *text, size_t length)
{
    struct process *process = context;
    struct text *output = &process->output;

    // A GPU's buffer is a ring, so there too the oldest output is what is lost.
    if (output->length > MOST_PENDING_OUTPUT) {
        size_t dropped = MOST_PENDING_OUTPUT / 2;
        memmove(output->bytes, output->bytes + dropped, output->length - dropped);
        output->length -= dropped;
    }
    text_append(output, text, length);
}

static void init_engine(struct process *process)
{
    const struct device_options *options = &process->device->options;
    struct gpu *gpu = &process->gpu;
    gpu_init(gpu, options->threads);
    gpu->repeatable = options->repeatable;
    gpu->seed = options->seed;
    VEC_PUSH(gpu->textures, NULL); // No texture has the handle zero.

    gpu->context = process;
    gpu->print = print_from_kernel;
    gpu->fetch = mirror_fetch;
    gpu->check_child = child_launch_check;
    gpu->launch_child = child_launch_add;
    gpu->copy_as_child = child_launch_add_copy;
    if (device_capabilities(process->device)->sees_all_writes)
        gpu->note_write = writers_note_launch;
}

struct process *process_create(struct device *device, pid_t pid)
{
    struct process *process = NEW(struct process);
    process->device = device;
    process->pid = pid;
    process->is_windows = device->program.is_windows;
    process->rank = program_mpi_rank(pid);
    process->host_lines = host_lines_create(pid);
    mirrors_init(&process->mirrors);
    init_engine(process);

    if (device->backend->init_process)
        device->backend->init_process(process);
    checking_init_process(process);
    test_runner_inherit(process);
    if (device_keeps_timelines(device))
        timeline_begin(process);

    VEC_PUSH(device->processes, process);
    return process;
}

static void remove_from_device(struct process *process)
{
    struct device *device = process->device;
    for (size_t i = 0; i < device->processes.count; i++) {
        if (device->processes.items[i] == process) {
            VEC_REMOVE(device->processes, i);
            return;
        }
    }
}

static void release_origins(struct process *process)
{
    for (size_t i = 0; i < process->origins.capacity; i++)
        free(process->origins.entries[i].value);
    number_map_release(&process->origins);
}

void process_destroy(struct process *process)
{
    const struct backend *backend = process->device->backend;
    device_end_visit(process->device);
    work_drop_all(process);
    timeline_end(process);
    report_leaks(process, EVERY_GPU);
    remove_from_device(process);
    fputs(text_string(&process->output), stdout);
    fflush(stdout);

    VEC_EACH(module, process->modules) {
        module_unload(*module);
        free(*module);
    }
    memory_free_all(process, EVERY_GPU);
    gpu_deinit(&process->gpu);
    if (backend->deinit_process)
        backend->deinit_process(process);

    test_runner_leave(process);
    checking_deinit_process(process);
    writers_destroy(process->writers);
    host_lines_destroy(process->host_lines);
    windows_modules_forget(process->pid);
    mirrors_deinit(&process->mirrors);
    exchanges_destroy(process);
    release_origins(process);

    VEC_FREE(process->modules);
    VEC_FREE(process->kernels);
    VEC_FREE(process->graph_memory);
    text_release(&process->output);
    free(process);
}

struct process *process_find(const struct device *device, pid_t pid)
{
    VEC_EACH(process, device->processes)
        if ((*process)->pid == pid)
            return *process;
    return NULL;
}

const uint64_t *process_keep_origin(struct process *process, const uint64_t *origin)
{
    size_t size = ORIGIN_DEPTH * sizeof *origin;
    uint64_t key = hash_bytes(origin, size);
    uint64_t *kept = number_map_get(&process->origins, key);
    if (!kept) {
        kept = memcpy(allocate(size), origin, size);
        number_map_put(&process->origins, key, kept);
    }
    return kept;
}

unsigned process_gpu_of(const struct process *process, const struct request *request)
{
    return process->real_gpu_count ? process->gpu_of_context[request->device % MOST_GPUS] : request->device;
}

struct loaded_module *process_module(const struct process *process, uint64_t number)
{
    return number < process->modules.count ? process->modules.items[number] : NULL;
}

struct loaded_kernel *process_kernel(const struct process *process, uint64_t number)
{
    return number < process->kernels.count ? &process->kernels.items[number] : NULL;
}

static bool is_from_one_to(uint64_t value, uint64_t most)
{
    return value >= 1 && value <= most;
}

bool texture_is_sound(const struct texture *texture)
{
    enum { MOST_CHANNELS = 4, MOST_CHANNEL_BYTES = 4 };
    if (!is_from_one_to(texture->level_count, MOST_MIP_LEVELS) || !is_from_one_to(texture->channels, MOST_CHANNELS) ||
        !is_from_one_to(texture->channel_bytes, MOST_CHANNEL_BYTES))
        return false;

    for (unsigned i = 0; i < texture->level_count; i++) {
        const struct texture_level *level = &texture->levels[i];
        if (!level->width || !level->height || !level->depth)
            return false;
    }

    for (unsigned axis = 0; axis < COUNT_OF(texture->addressing); axis++)
        if (texture->addressing[axis] > TEXTURE_BORDER)
            return false;
    return true;
}

void process_set_texture(struct process *process, uint64_t handle, const struct texture *texture)
{
    struct gpu *gpu = &process->gpu;
    while (gpu->textures.count <= handle)
        VEC_PUSH(gpu->textures, NULL);
    gpu->textures.items[handle] = memcpy(NEW(struct texture), texture, sizeof *texture);
    timeline_note_texture(process, handle, texture);
}
