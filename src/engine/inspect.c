// What a debugger asks of the engine: traps, threads, frames, registers and memory.
#include "engine/access.h"
#include "engine/control.h"
#include "engine/lowering.h"
#include "engine/simd/rows.h"

static const struct code *code_of(struct image *image, const struct ptx_function *function)
{
    struct function *loaded = number_map_get(&image->function_of_source, (uintptr_t)function);
    const struct code *code = loaded ? function_code(loaded) : NULL;
    return code && code->op_of_instruction ? code : NULL;
}

bool image_has_function(const struct image *image, const struct ptx_function *function)
{
    return number_map_get(&image->function_of_source, (uintptr_t)function) != NULL;
}

void image_set_trap(struct image *image, const struct ptx_function *function, uint32_t instruction, void *site)
{
    const struct code *code = code_of(image, function);
    if (!code) // It stops by itself, saying why it cannot run.
        return;
    struct op *op = &code->ops[code->op_of_instruction[instruction]];
    op->trap_site = site;
    op->exec = run_trap;
    VEC_PUSH(image->traps, op);
    for (struct op *branch = op; branch-- > code->ops && op - branch < LONGEST_SHORT_BRANCH;) {
        if (branch->body == run_short_branch && op < branch + branch->immediate) {
            branch->variant = true;
            VEC_PUSH(image->traps, branch);
        }
    }
}

bool image_reset_traps(struct image *image, uint64_t generation)
{
    if (image->trap_generation == generation)
        return false;
    image->trap_generation = generation;
    VEC_EACH(op, image->traps) {
        (*op)->exec = op_untrapped(*op);
        (*op)->variant = (*op)->body == run_short_branch ? false : (*op)->variant;
    }
    image->traps.count = 0;
    return true;
}

uint32_t image_stopping_point(struct image *image, const struct ptx_function *function, uint32_t instruction)
{
    const struct code *code = code_of(image, function);
    return code ? code->ops[code->op_of_instruction[instruction]].instruction : instruction;
}

enum register_state image_register_state(struct image *image, const struct ptx_function *function, uint32_t instruction,
                                         uint32_t reg)
{
    const struct code *code = code_of(image, function);
    slot_t slot = code ? code->registers[reg].slot : NO_SLOT;
    if (slot == NO_SLOT)
        return REGISTER_NOT_KEPT;
    uint32_t at = code->op_of_instruction[instruction], bit = code->registers[reg].ordinal;
    struct block_entry entry = code->entry_of_op[at];
    if (!entry.assigned || entry.assigned[bit / 64] >> bit % 64 & 1)
        return REGISTER_READY;
    for (const struct op *op = &code->ops[entry.first_op]; op < &code->ops[at]; op++)
        for (uint32_t i = 0; i < op->result_count; i++)
            if (op->args[i] == slot && !(op->flags & OP_GUARDED))
                return REGISTER_READY;
    for (uint32_t i = 0; i < code->zeroed_count; i++)
        if (code->zeroed[i] == slot)
            return REGISTER_READY;
    return REGISTER_UNASSIGNED;
}

struct thread launch_waiting_thread(struct launch *launch)
{
    struct warp *warp = launch->resident.items[0]->warps;
    while (!warp->alive)
        warp++;
    return (struct thread){warp, first_lane(warp->alive)};
}

// The clusters take turns, so their order does not count.
uint64_t launch_fingerprint(const struct launch *launch)
{
    uint64_t all = launch->next_cluster;
    VEC_EACH(cluster, launch->resident) {
        uint64_t sum = (*cluster)->index;
        for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++)
            sum = sum * 31 + hash_bytes((*cluster)->blocks[rank].shared, launch->shared_extent);
        for (const struct warp *warp = (*cluster)->warps; warp < (*cluster)->warps + launch->warps_per_cluster; warp++)
            sum = (sum * 31 + warp->alive) * 31 + hash_bytes(warp->registers, warp->register_capacity) +
                  (warp->local_used ? hash_bytes(warp->local, (size_t)warp->local_used * WARP_SIZE) : 0);
        all += sum;
    }
    return all;
}

uint64_t launch_cluster_of(const struct launch *launch, struct dim3 block)
{
    struct dim3 size = launch->cluster_size;
    return dim3_index(launch->cluster_grid, (struct dim3){block.x / size.x, block.y / size.y, block.z / size.z});
}

enum block_state launch_find_thread(struct launch *launch, struct dim3 block, struct dim3 thread, struct thread *result)
{
    struct dim3 size = launch->cluster_size;
    uint64_t index = launch_cluster_of(launch, block);
    uint64_t rank = dim3_index(size, (struct dim3){block.x % size.x, block.y % size.y, block.z % size.z});
    struct cluster *found = NULL;
    VEC_EACH(cluster, launch->resident)
        found = (*cluster)->index == index ? *cluster : found;
    enum block_state state = found ? BLOCK_RESIDENT : index < launch->next_cluster ? BLOCK_FINISHED : BLOCK_NOT_STARTED;
    if (!found && launch->preview && launch->preview->index == index)
        found = launch->preview;
    if (found)
        *result = warp_sibling(found->blocks[rank].warps, (unsigned)dim3_index(launch->config.block, thread));
    return state;
}

static void add_range(const struct launch *launch, enum block_state state, uint64_t first, uint64_t end,
                      block_range_list *ranges)
{
    if (first >= end)
        return;
    struct dim3 size = launch->cluster_size, low = dim3_position(launch->cluster_grid, first),
                high = dim3_position(launch->cluster_grid, end - 1);
    VEC_PUSH(*ranges, {state,
                       {low.x * size.x, low.y * size.y, low.z * size.z},
                       {(high.x + 1) * size.x - 1, (high.y + 1) * size.y - 1, (high.z + 1) * size.z - 1},
                       (end - first) * launch->blocks_per_cluster});
}

static int compare_clusters(const void *a, const void *b)
{
    uint64_t left = (*(struct cluster *const *)a)->index, right = (*(struct cluster *const *)b)->index;
    return (left > right) - (left < right);
}

void launch_list_blocks(struct launch *launch, block_range_list *ranges)
{
    VEC(const struct cluster *) sorted = {0};
    uint64_t next = 0;
    VEC_EACH(cluster, launch->resident)
        VEC_PUSH(sorted, *cluster);
    if (sorted.count)
        qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_clusters);
    VEC_EACH(cluster, sorted) {
        add_range(launch, BLOCK_FINISHED, next, (*cluster)->index, ranges);
        for (uint32_t rank = 0; rank < launch->blocks_per_cluster; rank++)
            VEC_PUSH(*ranges, {BLOCK_RESIDENT, (*cluster)->blocks[rank].index, (*cluster)->blocks[rank].index, 1});
        next = (*cluster)->index + 1;
    }
    add_range(launch, BLOCK_FINISHED, next, launch->next_cluster, ranges);
    add_range(launch, BLOCK_NOT_STARTED, launch->next_cluster, launch->cluster_count, ranges);
    VEC_FREE(sorted);
}

static const struct group *group_of(struct thread thread)
{
    for (uint32_t i = 0; i < thread.warp->group_count; i++)
        if (thread.warp->groups[i].lanes >> thread.lane & 1)
            return &thread.warp->groups[i];
    return NULL;
}

enum thread_state thread_state(struct thread thread)
{
    const struct group *group = group_of(thread);
    if (!group)
        return THREAD_EXITED;
    if (group->state >= GROUP_AT_BARRIER)
        return group->state == GROUP_AT_BARRIER ? THREAD_AT_BARRIER : THREAD_AT_WARP_SYNC;
    return !thread.warp->running || group == thread.warp->running ? THREAD_ACTIVE : THREAD_DIVERGED;
}

struct dim3 thread_index(struct thread thread)
{
    const struct warp *warp = thread.warp;
    return (struct dim3){warp->specials[ROW_TID_X][thread.lane], warp->specials[ROW_TID_Y][thread.lane],
                         warp->specials[ROW_TID_Z][thread.lane]};
}

struct dim3 warp_block(const struct warp *warp)
{
    return warp->block->index;
}

struct launch *warp_launch(const struct warp *warp)
{
    return warp->block->cluster->launch;
}

static struct call_frame describe_frame(const struct warp *warp, uint32_t id, const struct op *op)
{
    const struct warp_frame *frame = &warp->frames.items[id];
    const struct op *call = op > frame->code->ops && op[-1].flags & OP_CALL ? op - 1 : op;
    return (struct call_frame){frame->code->function->source, op->instruction, call->instruction, id, frame->depth,
                               op->flags & OP_STARTS_LINE};
}

bool thread_top_frame(struct thread thread, struct call_frame *frame)
{
    const struct group *group = group_of(thread);
    if (group)
        *frame = describe_frame(thread.warp, group->frame, group->pc);
    return group != NULL;
}

bool warp_caller_frame(const struct warp *warp, struct call_frame *frame)
{
    const struct warp_frame *callee = &warp->frames.items[frame->id];
    if (callee->depth > 0)
        *frame = describe_frame(warp, callee->parent, callee->call);
    return callee->depth > 0;
}

uint32_t warp_running_frame(const struct warp *warp)
{
    return warp->running->frame;
}

uint32_t warp_running_lanes(const struct warp *warp)
{
    return warp->running->lanes;
}

const uint32_t *warp_register_words(const struct warp *warp, uint32_t frame, uint32_t reg)
{
    const struct warp_frame *holder = &warp->frames.items[frame];
    slot_t slot = holder->code->registers[reg].slot;
    return slot_width(slot) == WIDTH_32 ? frame_row(warp, holder, slot) : NULL;
}

void warp_read_register(const struct warp *warp, uint32_t frame, uint32_t reg, uint64_t values[WARP_SIZE])
{
    const struct warp_frame *holder = &warp->frames.items[frame];
    slot_t slot = holder->code->registers[reg].slot;
    const void *stored = frame_row(warp, holder, slot);
    if (slot_width(slot) == WIDTH_64)
        memcpy(values, stored, WARP_SIZE * sizeof *values);
    else
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            values[lane] = row_get(stored, slot_width(slot), lane);
}

static const enum special_row coordinate_rows[] = {ROW_TID_X, ROW_CTAID_X, ROW_NTID_X, ROW_NCTAID_X};

const uint32_t *warp_coordinate_words(const struct warp *warp, enum coordinate coordinate, unsigned axis)
{
    return warp->specials[coordinate_rows[coordinate] + axis];
}

uint32_t words_in_range(const uint32_t *words, const struct word_range *range)
{
    return rows_accesses()->lanes_in_range(words, range);
}

bool warp_variable_address(const struct warp *warp, uint32_t frame, const struct ptx_variable *variable,
                           uint64_t *address)
{
    if (variable->space == PTX_LOCAL || (variable->space == PTX_PARAM && !variable->function->is_kernel)) {
        const struct warp_frame *holder = &warp->frames.items[frame];
        uint64_t offset = (uintptr_t)number_map_get(&holder->code->locals, (uintptr_t)variable);
        *address = LOCAL_WINDOW + LOCAL_FLOOR + holder->local_base + offset - 1;
        return offset != 0;
    }
    struct known_address *known = &warp->runner->addresses[(uintptr_t)variable / sizeof *variable % KNOWN_ADDRESSES];
    if (known->variable != variable) {
        pthread_mutex_lock(&lowering_lock);
        bool found = image_variable_address(warp_launch(warp)->config.kernel->info.image, variable, address);
        pthread_mutex_unlock(&lowering_lock);
        if (!found)
            return false;
        *known = (struct known_address){variable, *address + (variable->space == PTX_SHARED ? SHARED_WINDOW : 0)};
    }
    *address = known->address;
    return true;
}

bool thread_read_memory(struct thread thread, uint64_t address, void *bytes, size_t size)
{
    return access_copy(thread.warp, NULL, thread.lane, address, bytes, size, MEMORY_ANYWHERE | MEMORY_READ);
}

bool thread_read_returned(struct thread thread, void *bytes, size_t size)
{
    const struct group *group = group_of(thread);
    const struct warp_frame *frame = group ? &thread.warp->frames.items[group->frame] : NULL;
    if (!group || group->pc == frame->code->ops || !(group->pc[-1].flags & OP_CALL))
        return false;
    const struct op *call = group->pc - 1;
    const struct call_site *site = call->data;
    if (site->result_count != 1 || size > site->results->size)
        return false;
    if (site->results->in_memory)
        return thread_read_memory(thread, LOCAL_WINDOW + LOCAL_FLOOR + frame->local_base + site->results->at, bytes,
                                  size);
    slot_t slot = call->args[site->results->at];
    memcpy(bytes, &(uint64_t){row_get(frame_row(thread.warp, frame, slot), slot_width(slot), thread.lane)}, size);
    return true;
}

bool launch_shared_object(const struct launch *launch, uint64_t address, struct shared_object *object)
{
    uint32_t within = (uint32_t)low_bits(address, SHARED_RANK_SHIFT);
    const struct shared_slot *nearest = NULL;
    for (size_t i = DYNAMIC_SHARED_SLOT; i < launch->config.kernel->shared.count; i++) {
        const struct shared_slot *slot = &launch->shared[i];
        if ((slot->variable || slot->size) && within >= slot->start - SHARED_MARGIN &&
            (!nearest || slot->start > nearest->start))
            nearest = slot;
    }
    if (!nearest || within - MIN(within, nearest->start + nearest->size) > 16 << SHARED_GRANULE_BITS)
        return false;
    *object = (struct shared_object){nearest->variable, address - within + nearest->start, nearest->size,
                                     nearest->start == DYNAMIC_SHARED_START};
    return true;
}

struct dim3 warp_shared_owner(const struct warp *warp, uint64_t *address)
{
    uint32_t rank = (uint32_t)*address >> SHARED_RANK_SHIFT;
    *address = SHARED_WINDOW + low_bits(*address, SHARED_RANK_SHIFT);
    return (rank ? &warp->block->cluster->blocks[rank - 1] : warp->block)->index;
}

struct thread warp_sibling(const struct warp *warp, unsigned number)
{
    return (struct thread){&warp->block->warps[number / WARP_SIZE], number % WARP_SIZE};
}

unsigned warp_number(const struct warp *warp)
{
    return warp->index;
}

uint32_t warp_live_lanes(const struct warp *warp)
{
    return warp->alive;
}

uint64_t warp_frame_start(const struct warp *warp, uint32_t frame)
{
    return LOCAL_WINDOW + LOCAL_FLOOR + warp->frames.items[frame].local_base;
}

uint64_t launch_number(const struct launch *launch)
{
    return launch->serial;
}

struct region *launch_region(struct launch *launch, uint64_t address)
{
    return memory_map_find(&launch->gpu->memory, address);
}

void thread_write_register(struct thread thread, uint32_t frame, uint32_t reg, uint64_t value)
{
    const struct warp_frame *holder = &thread.warp->frames.items[frame];
    slot_t slot = holder->code->registers[reg].slot;
    row_set(frame_row(thread.warp, holder, slot), slot_width(slot), thread.lane, value);
}

bool thread_write_memory(struct thread thread, uint64_t address, const void *bytes, size_t size)
{
    struct launch *launch = warp_launch(thread.warp);
    struct region *region = launch_region(launch, address);
    uint32_t mode = MEMORY_ANYWHERE | MEMORY_WRITE;
    if (!region)
        return access_copy(thread.warp, NULL, thread.lane, address, NULL, size, mode | MEMORY_PROBE) &&
               access_copy(thread.warp, NULL, thread.lane, address, (void *)bytes, size, mode);
    if (!region_holds(region, address, size))
        return false;
    if (region->kind == REGION_REGISTERED)
        launch->gpu->fetch(launch->gpu->context, region);
    if (!gpu_bring(launch->gpu, region, address, size, true))
        return false;
    memcpy(region->bytes + (address - region->start), bytes, size); // Constant memory too, as the host may.
    if (region->defined)
        memset(region->defined + (address - region->start), 0xff, size);
    return true;
}

void warp_freeze(struct warp *warp, bool frozen)
{
    warp->frozen = frozen;
}

bool warp_is_frozen(const struct warp *warp)
{
    return warp->frozen;
}
