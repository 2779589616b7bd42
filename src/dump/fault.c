#include "dump/fault.h"

struct exception_meaning {
    enum dump_fault_kind kind;
    enum status status;
    const char *description;
};

// The codes are those of CUDBGException_t, in the toolkit's cudadebugger.h.
enum { EXCEPTION_LANE_STACK_OVERFLOW = 2, EXCEPTION_ASSERTION = 12 };

static const struct exception_meaning meanings[] = {
    [1] = {DUMPED_BAD_ADDRESS, ILLEGAL_ADDRESS, "illegal address"},
    [EXCEPTION_LANE_STACK_OVERFLOW] = {DUMPED_STACK_OVERFLOW, LAUNCH_FAILURE, "stack overflow"},
    [3] = {DUMPED_STACK_OVERFLOW, HARDWARE_STACK_ERROR, "stack overflow"},
    [4] = {DUMPED_OTHER, ILLEGAL_INSTRUCTION, "illegal instruction"},
    [5] = {DUMPED_BAD_ADDRESS, ILLEGAL_ADDRESS, "shared or local address out of range"},
    [6] = {DUMPED_MISALIGNED, MISALIGNED_ADDRESS, "misaligned address"},
    [7] = {DUMPED_BAD_ADDRESS, INVALID_ADDRESS_SPACE, "address in a space that the instruction cannot use"},
    [8] = {DUMPED_OTHER, INVALID_PC, "jump to an address that has no code"},
    [9] = {DUMPED_STACK_OVERFLOW, HARDWARE_STACK_ERROR, "stack overflow"},
    [10] = {DUMPED_BAD_ADDRESS, ILLEGAL_ADDRESS, "illegal address"},
    [11] = {DUMPED_MISALIGNED, MISALIGNED_ADDRESS, "misaligned address"},
    [EXCEPTION_ASSERTION] = {DUMPED_ASSERTION, ASSERTION, "failed assertion"},
    [14] = {DUMPED_BAD_ADDRESS, ILLEGAL_ADDRESS, "illegal address"},
    [17] = {DUMPED_BAD_ADDRESS, LAUNCH_FAILURE, "address outside the cluster's shared memory"},
    [18] = {DUMPED_BAD_ADDRESS, LAUNCH_FAILURE, "access to a block of the cluster that is not running"},
    [19] = {DUMPED_STACK_OVERFLOW, HARDWARE_STACK_ERROR, "overwritten stack canary"},
    [20] = {DUMPED_BAD_ADDRESS, LAUNCH_FAILURE, "bad access to tensor memory"},
    [21] = {DUMPED_OTHER, LAUNCH_FAILURE, "leak of tensor memory"},
    [22] = {DUMPED_OTHER, LAUNCH_FAILURE, "call that needs a newer driver"},
    [23] = {DUMPED_OTHER, INVALID_PC, "jump to a misaligned address"},
    [24] = {DUMPED_OTHER, INVALID_PC, "jump to an address that has no code"},
    [25] = {DUMPED_OTHER, ILLEGAL_INSTRUCTION, "instruction with a misaligned register"},
    [26] = {DUMPED_OTHER, ILLEGAL_INSTRUCTION, "illegal instruction"},
    [27] = {DUMPED_OTHER, ILLEGAL_INSTRUCTION, "instruction with an illegal operand"},
    [28] = {DUMPED_OTHER, ILLEGAL_INSTRUCTION, "instruction with a register out of range"},
    [29] = {DUMPED_BAD_ADDRESS, ILLEGAL_ADDRESS, "illegal address in constant memory"},
    [30] = {DUMPED_BAD_ADDRESS, ILLEGAL_ADDRESS, "illegal address"},
    [31] = {DUMPED_OTHER, LAUNCH_FAILURE, "arrival that an mbarrier did not expect"},
    [32] = {DUMPED_OTHER, LAUNCH_FAILURE, "uncorrectable error in the cluster's shared memory"},
    [33] = {DUMPED_STACK_OVERFLOW, HARDWARE_STACK_ERROR, "stack overflow"},
    [34] = {DUMPED_BAD_ADDRESS, LAUNCH_FAILURE, "access to a block of the cluster that is not running"},
    [35] = {DUMPED_STACK_OVERFLOW, LAUNCH_FAILURE, "stack overflow"},
};

static struct dump_fault fault_of(struct core_dump *dump, struct dump_exception exception, const struct dump_gpu *gpu)
{
    struct exception_meaning meaning = {DUMPED_OTHER, LAUNCH_FAILURE};
    if (!exception.code)
        meaning = (struct exception_meaning){DUMPED_TRAP, LAUNCH_FAILURE, "trap"};
    else if (exception.code < COUNT_OF(meanings) && meanings[exception.code].description)
        meaning = meanings[exception.code];
    else
        meaning.description = arena_format(&dump->arena, "exception of an unknown kind (%u)", exception.code);

    return (struct dump_fault){.kind = meaning.kind,
                               .description = meaning.description,
                               .status = meaning.status,
                               .gpu = gpu,
                               .has_pc = exception.has_pc,
                               .pc = exception.pc,
                               .is_pc_exact = exception.has_pc};
}

// Which threads

// A thread that finds its own fault stops where it is. Any other exception is given to the warp's every lane.
static bool stops_at_once(const struct dump_warp *warp)
{
    uint32_t code = warp->exception.code;
    return code == EXCEPTION_ASSERTION || code == EXCEPTION_LANE_STACK_OVERFLOW || (!code && warp->has_trapped);
}

static bool is_suspect(const struct dump_thread *thread)
{
    if (thread->warp->exception.code)
        return thread->exception != 0;
    return thread->warp->has_trapped && thread->is_active;
}

static size_t count_suspects(const struct dump_warp *warp)
{
    size_t count = 0;
    for (size_t i = 0; i < warp->thread_count; i++)
        count += is_suspect(&warp->threads[i]);
    return count;
}

static bool comes_before(const struct dump_thread *a, const struct dump_thread *b)
{
    // An exception may make other warps trap, but not the other way round.
    if (!a->exception != !b->exception)
        return a->exception != 0;

    const struct dump_grid *grid = a->warp->block->grid;
    if (grid != b->warp->block->grid)
        return grid->id < b->warp->block->grid->id;

    uint64_t block_a = dim3_index(grid->grid_size, a->warp->block->index);
    uint64_t block_b = dim3_index(grid->grid_size, b->warp->block->index);
    if (block_a != block_b)
        return block_a < block_b;
    return dim3_index(grid->block_size, a->index) < dim3_index(grid->block_size, b->index);
}

static const struct dump_thread *find_first_suspect(const struct core_dump *dump)
{
    const struct dump_thread *first = NULL;
    VEC_EACH(warp, dump->warps) {
        for (size_t i = 0; i < (*warp)->thread_count; i++) {
            const struct dump_thread *thread = &(*warp)->threads[i];
            if (is_suspect(thread) && (!first || comes_before(thread, first)))
                first = thread;
        }
    }
    return first;
}

static void count_others(const struct core_dump *dump, struct dump_fault *fault)
{
    const struct dump_warp *own = fault->thread->warp;
    size_t threads = 0;
    size_t warps = 0;
    VEC_EACH(each, dump->warps) {
        const struct dump_warp *warp = *each;
        size_t suspects = count_suspects(warp);
        if (suspects && warp->exception.code == own->exception.code && warp->block->grid == own->block->grid) {
            threads += suspects;
            warps++;
        }
    }

    if (stops_at_once(own))
        fault->other_threads = threads - 1;
    else
        fault->other_warps = warps - 1;
}

static struct dump_fault fault_of_thread(struct core_dump *dump, const struct dump_thread *thread)
{
    const struct dump_warp *warp = thread->warp;
    const struct dump_grid *grid = warp->block->grid;
    struct dump_fault fault = fault_of(dump, warp->exception, grid->gpu);
    fault.grid = grid;
    fault.thread = thread;
    fault.kernel_symbol = dump_kernel_symbol(dump, grid);

    // A lane that has exited since is not in the dump, so even the only one that is left may be innocent.
    fault.is_thread_exact = stops_at_once(warp) || dim3_volume(grid->block_size) == 1;
    count_others(dump, &fault);

    if (!fault.has_pc) {
        fault.has_pc = true;
        fault.pc = thread->pc;
        fault.is_pc_exact = stops_at_once(warp);
    }
    return fault;
}

struct dump_fault core_dump_fault(struct core_dump *dump)
{
    const struct dump_thread *thread = find_first_suspect(dump);
    if (thread && (thread->exception || !dump->exceptions.count))
        return fault_of_thread(dump, thread);
    if (!dump->exceptions.count)
        return (struct dump_fault){.kind = DUMPED_NOTHING, .description = "no fault", .gpu = dump->gpus.items[0]};

    const struct dump_late_exception *late = &dump->exceptions.items[0];
    struct dump_fault fault = fault_of(dump, late->exception, late->gpu);
    if (fault.has_pc)
        fault.kernel_symbol = dump_place_at(dump, fault.pc)->kernel_symbol;
    return fault;
}

// Frames

// Where the other callers are lost, the kernel is still certain to be one.
static void end_with_kernel(struct core_dump *dump, const char *kernel_symbol, machine_frame_list *frames)
{
    if (kernel_symbol && !VEC_LAST(*frames).is_kernel)
        VEC_PUSH(*frames, machine_frame_of_symbol(&dump->arena, kernel_symbol, true));
}

void dump_add_thread_frames(struct core_dump *dump, const struct dump_thread *thread, machine_frame_list *frames)
{
    const struct dump_warp *warp = thread->warp;
    uint64_t pc = thread->exception && warp->exception.has_pc ? warp->exception.pc : thread->pc;

    // The thread's stack says nothing of a function that it has left.
    bool is_still_there = dump_place_at(dump, pc)->function_start == dump_place_at(dump, thread->pc)->function_start;
    dump_add_frames(dump, pc, is_still_there ? thread : NULL, frames);
    end_with_kernel(dump, dump_kernel_symbol(dump, warp->block->grid), frames);
}

void dump_add_fault_frames(struct core_dump *dump, const struct dump_fault *fault, machine_frame_list *frames)
{
    if (fault->thread) {
        dump_add_thread_frames(dump, fault->thread, frames);
    } else if (fault->has_pc) {
        dump_add_frames(dump, fault->pc, NULL, frames);
        end_with_kernel(dump, fault->kernel_symbol, frames);
    }
}
