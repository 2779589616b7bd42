// Answers a debugger's questions about threads, frames, registers and memory.
#include "engine/threads.h"

#include "engine/access.h"

enum thread_state thread_state(struct thread thread)
{
    const struct group *group = warp_find_group(thread.warp, thread.lane);
    if (!group)
        return THREAD_EXITED;
    if (group->state == GROUP_AT_BARRIER)
        return THREAD_AT_BARRIER;
    if (group->state == GROUP_AT_COLLECTIVE)
        return THREAD_AT_WARP_SYNC;

    bool others_run_next = thread.warp->running && thread.warp->running != group;
    return others_run_next ? THREAD_DIVERGED : THREAD_ACTIVE;
}

struct dim3 thread_index(struct thread thread)
{
    const struct warp *warp = thread.warp;
    return (struct dim3){warp->specials[ROW_TID_X][thread.lane], warp->specials[ROW_TID_Y][thread.lane],
                         warp->specials[ROW_TID_Z][thread.lane]};
}

struct launch *warp_launch(const struct warp *warp)
{
    return warp->block->cluster->launch;
}

struct dim3 warp_block(const struct warp *warp)
{
    return warp->block->index;
}

unsigned warp_number(const struct warp *warp)
{
    return warp->index;
}

uint32_t warp_live_lanes(const struct warp *warp)
{
    return warp->alive;
}

bool warp_is_frozen(const struct warp *warp)
{
    return warp->frozen;
}

void warp_freeze(struct warp *warp, bool frozen)
{
    warp->frozen = frozen;
}

const struct tensor_memory *warp_tensor_memory(const struct warp *warp)
{
    return warp->block->tensor_memory;
}

struct thread warp_sibling(const struct warp *warp, unsigned number)
{
    return (struct thread){&warp->block->warps[number / WARP_SIZE], number % WARP_SIZE};
}

uint32_t warp_running_lanes(const struct warp *warp)
{
    return warp->running->lanes;
}

uint32_t warp_running_frame(const struct warp *warp)
{
    return warp->running->frame;
}

// The call that comes just before an op, or null.
static const struct op *call_before(const struct code *code, const struct op *op)
{
    return op > code->ops && op_effects(op - 1)->calls ? op - 1 : NULL;
}

static struct call_frame describe_frame(const struct warp *warp, uint32_t id, const struct op *op)
{
    const struct warp_frame *frame = &warp->frames.items[id];
    const struct op *call = call_before(frame->code, op);

    return (struct call_frame){
        .function = frame->code->function->source,
        .instruction = op->instruction,
        .returned_from = call ? call->instruction : op->instruction,
        .id = id,
        .depth = frame->depth,
        .starts_line = op->flags & OP_STARTS_LINE,
    };
}

bool thread_top_frame(struct thread thread, struct call_frame *frame)
{
    const struct group *group = warp_find_group(thread.warp, thread.lane);
    if (!group)
        return false;

    *frame = describe_frame(thread.warp, group->frame, group->pc);
    return true;
}

bool warp_caller_frame(const struct warp *warp, struct call_frame *frame)
{
    const struct warp_frame *callee = &warp->frames.items[frame->id];
    if (callee->depth == 0)
        return false;

    *frame = describe_frame(warp, callee->parent, callee->call);
    return true;
}

uint64_t warp_frame_start(const struct warp *warp, uint32_t frame)
{
    return STACK_START + warp->frames.items[frame].local_base;
}

struct register_row {
    void *values;
    enum width width;
};

static struct register_row find_register(const struct warp *warp, uint32_t frame, uint32_t reg)
{
    const struct warp_frame *holder = &warp->frames.items[frame];
    slot_t slot = holder->code->registers[reg].slot;
    return (struct register_row){frame_row(warp, holder, slot), slot_width(slot)};
}

void warp_read_register(const struct warp *warp, uint32_t frame, uint32_t reg, uint64_t values[WARP_SIZE])
{
    struct register_row stored = find_register(warp, frame, reg);
    if (stored.width == WIDTH_64) {
        memcpy(values, stored.values, WARP_SIZE * sizeof *values);
        return;
    }

    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        values[lane] = row_get(stored.values, stored.width, lane);
}

const uint32_t *warp_register_words(const struct warp *warp, uint32_t frame, uint32_t reg)
{
    const struct warp_frame *holder = &warp->frames.items[frame];
    slot_t slot = holder->code->registers[reg].slot;
    return slot_width(slot) == WIDTH_32 ? frame_row(warp, holder, slot) : NULL;
}

void thread_write_register(struct thread thread, uint32_t frame, uint32_t reg, uint64_t value)
{
    struct register_row stored = find_register(thread.warp, frame, reg);
    row_set(stored.values, stored.width, thread.lane, value);
}

const uint32_t *warp_coordinate_words(const struct warp *warp, enum coordinate coordinate, unsigned axis)
{
    static const enum special_row x_rows[] = {
        [THREAD_INDEX] = ROW_TID_X,
        [BLOCK_INDEX] = ROW_CTAID_X,
        [BLOCK_SIZE] = ROW_NTID_X,
        [GRID_SIZE] = ROW_NCTAID_X,
    };
    return warp->specials[x_rows[coordinate] + axis];
}

static bool stack_variable_address(const struct warp *warp, uint32_t frame, const struct ptx_variable *variable,
                                   uint64_t *address)
{
    const struct code *code = warp->frames.items[frame].code;
    uint64_t offset_plus_one = (uintptr_t)number_map_get(&code->locals, (uintptr_t)variable);
    *address = warp_frame_start(warp, frame) + offset_plus_one - 1;
    return offset_plus_one != 0;
}

static bool static_variable_address(const struct warp *warp, const struct ptx_variable *variable, uint64_t *address)
{
    struct known_address *known = &warp->runner->addresses[(uintptr_t)variable / sizeof *variable % KNOWN_ADDRESSES];
    if (known->variable == variable) {
        *address = known->address;
        return true;
    }

    pthread_mutex_lock(&lowering_lock);
    bool found = image_variable_address(warp_launch(warp)->config.kernel->info.image, variable, address);
    pthread_mutex_unlock(&lowering_lock);
    if (!found)
        return false;

    if (variable->space == PTX_SHARED)
        *address += SHARED_WINDOW;
    *known = (struct known_address){variable, *address};
    return true;
}

bool warp_variable_address(const struct warp *warp, uint32_t frame, const struct ptx_variable *variable,
                           uint64_t *address)
{
    bool is_call_parameter = variable->space == PTX_PARAM && !variable->function->is_kernel;
    if (variable->space == PTX_LOCAL || is_call_parameter)
        return stack_variable_address(warp, frame, variable, address);
    return static_variable_address(warp, variable, address);
}

bool thread_read_memory(struct thread thread, uint64_t address, void *bytes, size_t size)
{
    return access_copy(thread.warp, NULL, thread.lane, address, bytes, size, MEMORY_ANYWHERE | MEMORY_READ);
}

// The call that a thread has just returned from.
struct finished_call {
    const struct op *op; // Null if there is none.
    uint32_t frame;
};

static struct finished_call find_finished_call(struct thread thread)
{
    const struct group *group = warp_find_group(thread.warp, thread.lane);
    if (!group)
        return (struct finished_call){0};

    const struct warp_frame *frame = &thread.warp->frames.items[group->frame];
    return (struct finished_call){call_before(frame->code, group->pc), group->frame};
}

// Reads an argument or a result of the call.
static bool read_place(struct thread thread, struct finished_call call, struct place place, void *bytes, size_t size)
{
    if (size > place.size)
        return false;
    if (place.in_memory)
        return thread_read_memory(thread, warp_frame_start(thread.warp, call.frame) + place.at, bytes, size);

    const struct warp_frame *frame = &thread.warp->frames.items[call.frame];
    slot_t slot = call.op->args[place.at];
    uint64_t value = row_get(frame_row(thread.warp, frame, slot), slot_width(slot), thread.lane);
    memcpy(bytes, &value, size);
    return true;
}

bool thread_read_returned(struct thread thread, void *bytes, size_t size)
{
    struct finished_call call = find_finished_call(thread);
    if (!call.op || call.op->call_site->result_count != 1)
        return false;
    return read_place(thread, call, call.op->call_site->results[0], bytes, size);
}

bool thread_read_returned_by_address(struct thread thread, void *bytes, size_t size)
{
    struct finished_call call = find_finished_call(thread);
    if (!call.op || call.op->call_site->argument_count == 0)
        return false;

    uint64_t address;
    if (!read_place(thread, call, call.op->call_site->arguments[0], &address, sizeof address))
        return false;
    return thread_read_memory(thread, address, bytes, size);
}

// This writes as the host would, so constant memory can be changed too.
static bool write_region(struct gpu *gpu, struct region *region, uint64_t address, const void *bytes, size_t size)
{
    if (!region_holds(region, address, size))
        return false;
    if (region->kind == REGION_REGISTERED)
        gpu->fetch(gpu->context, region);
    if (!gpu_bring(gpu, region, address, size, true))
        return false;

    uint64_t offset = address - region->start;
    if (gpu->before_write)
        gpu->before_write(gpu->context, region, offset, size);
    memcpy(region->bytes + offset, bytes, size);
    if (region->defined)
        memset(region->defined + offset, UINT8_MAX, size);
    return true;
}

bool thread_write_memory(struct thread thread, uint64_t address, const void *bytes, size_t size)
{
    struct launch *launch = warp_launch(thread.warp);
    struct region *region = launch_region(launch, address);
    if (region) {
        launch->written_regions |= region_class(region);
        return write_region(launch->gpu, region, address, bytes, size);
    }

    // The probe comes first so that a write that would fail part of the way changes nothing.
    uint32_t mode = MEMORY_ANYWHERE | MEMORY_WRITE;
    if (!access_copy(thread.warp, NULL, thread.lane, address, NULL, size, mode | MEMORY_PROBE))
        return false;
    return access_copy(thread.warp, NULL, thread.lane, address, (void *)bytes, size, mode);
}
