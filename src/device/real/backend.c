#include "device/real/backend.h"

#include "device/limits.h"
#include "device/memory.h"
#include "device/real/commands.h"
#include "device/real/discovery.h"
#include "device/real/handover.h"
#include "device/real/plan.h"
#include "device/real/requests.h"
#include "device/real/state.h"
#include "device/real/variables.h"
#include "device/real/view.h"
#include "device/timeline/entries.h"

// The device

static struct error *start(struct device *device, const char *path, char *const *arguments)
{
    // The tap must come before any driver that is preloaded.
    static const struct injected_library tap = {
        .name = "tap", .socket_variable = TAP_SOCKET_VARIABLE, .soname = "libwarpstep-tap.so", .loads_first = true};

    device->backend_state = NEW(struct real_device);
    return device_spawn_program(device, path, arguments, &tap);
}

static void release(struct device *device)
{
    struct real_device *state = real_device_of(device);
    if (state)
        free(state->access_obstacle);
    free(state);
}

// The tap remembers which kernels cannot stop, and does not ask about them again until the generation changes.
static void refresh_stops(struct device *device)
{
    struct real_device *state = real_device_of(device);
    struct tap_shared_header *header = shared_header(device);
    struct stop_summary summary = summarize_stops(device);
    bool records = device_keeps_timelines(device);

    if (summary.version != state->stops_version || records != header->records)
        header->generation++;
    header->records = records;
    header->idle = summary.is_idle && !device->options.scouts_all && !state->needs_every_launch && !records;
    state->stops_version = summary.version;

    VEC_EACH(process, device->processes)
        recorder_follow_timeline(real_gpu_of(*process));
}

static void resume(struct device *device)
{
    struct real_device *state = real_device_of(device);
    refresh_stops(device);
    state->has_synced_memory_maps = false;
    free(state->access_obstacle);
    state->access_obstacle = NULL;

    VEC_EACH(process, device->processes)
        idle_access_end(real_gpu_of(*process));
}

static void add_statistics(const struct device *device, struct device_statistics *statistics)
{
    const struct work_queue *queue = &device->queue;
    if (queue->current && !queue->current->is_counted)
        handover_count_unfinished(real_gpu_of(queue->current->process), statistics);

    const struct tap_shared_header *header = shared_header(device);
    statistics->on_gpu = true;
    statistics->gpu_launches += header->launches;
    statistics->gpu_blocks += header->blocks;
    statistics->launches_without_ptx = header->launches_without_ptx;
}

static uint64_t count_submissions(const struct device *device)
{
    return __atomic_load_n(&shared_header(device)->submissions, __ATOMIC_RELAXED);
}

// Processes

static void configure_tap(struct tap_shared_header *header, const struct device_options *options)
{
    if (!header->generation)
        header->generation = 1;

    bool only_checks = options->checks && !options->debugging;
    header->counting = options->counts || only_checks || options->verifies;
    header->checking = only_checks || (options->debugging && options->scouts_all);
    header->marks_unwritten = only_checks && options->checks & CHECK_OF(FINDING_UNINITIALIZED);
    header->debugging = options->debugging;
    header->watching = header->checking || options->debugging || options->verifies || options->announces_launches;
}

static void init_process(struct process *process)
{
    const struct device_options *options = &process->device->options;
    struct real_gpu *real = NEW(struct real_gpu);
    real->process = process;
    pthread_mutex_init(&real->command_lock, NULL);
    process->backend_state = real;

    process->gpu.bring = view_fetch;
    process->gpu.discover = discover_region;

    // Each GPU of the model stands for one of the program's contexts.
    process->model = limits_model(options->architecture, MOST_GPUS);
    configure_tap(shared_header(process->device), options);
}

static void deinit_process(struct process *process)
{
    struct real_gpu *real = real_gpu_of(process);
    records_release(&real->records);
    recorder_release(&real->recorder);
    idle_access_release(&real->idle_access);
    VEC_FREE(real->textures.records);
    free(real->hold.obstacle);
    pthread_mutex_destroy(&real->command_lock);
    free(real);
}

// Memory

static bool needs_idle_access(const struct process *process, const struct region *region)
{
    return region->is_remote && !holds_launch(real_gpu_of(process));
}

static bool read_region(struct process *process, struct region *region, uint64_t address, void *bytes, size_t size)
{
    if (needs_idle_access(process, region))
        return idle_access_read(real_gpu_of(process), region, address, bytes, size);
    return memory_read(process, region, address, bytes, size);
}

static bool write_region(struct process *process, struct region *region, uint64_t address, const void *bytes,
                         size_t size)
{
    if (!needs_idle_access(process, region))
        return memory_write(process, region, address, bytes, size);
    if (!idle_access_write(real_gpu_of(process), region, address, bytes, size))
        return false;

    recorder_note_user_write(real_gpu_of(process), region, address, bytes, size);
    return true;
}

static const char *access_obstacle(const struct device *device)
{
    return real_device_of(device)->access_obstacle;
}

static bool is_on_gpu(struct process *process, uint64_t address)
{
    const struct region *region = memory_map_find(&process->gpu.memory, address);
    return region && region->is_remote;
}

static void copy_for_kernel(struct process *process, struct device_copy copy)
{
    if (!is_on_gpu(process, copy.to) || !is_on_gpu(process, copy.from))
        memory_copy(process, copy);
    else if (gpu_start_copy(real_gpu_of(process), copy.to, copy.from, copy.size) != SUCCESS)
        process->sticky_status = ILLEGAL_ADDRESS;
    else
        recorder_note_child_copy(real_gpu_of(process), copy);
}

const struct backend real_backend = {
    .capabilities = {.is_hardware = true, .reserves_host_addresses = true},

    .start = start,
    .release = release,
    .resume = resume,
    .refresh_stops = refresh_stops,
    .add_statistics = add_statistics,
    .count_submissions = count_submissions,

    .init_process = init_process,
    .deinit_process = deinit_process,
    .serve = real_serve,
    .forget_client = idle_access_forget_client,

    .sync_memory_maps = real_receive_notifications,
    .read = read_region,
    .write = write_region,
    .access_obstacle = access_obstacle,
    .read_recorded = replicas_read,
    .forget_region = replicas_forget,
    .copy = copy_for_kernel,
    .place_variable = variables_place,
    .find_unloaded_variable = idle_access_find_variable,

    .run = handover_run,
    .end_launch = handover_end_launch,
    .prepare_for_engine = plan_prepare_for_engine,
    .gpu_replay = &segments_gpu_replay,
};
