// Runs a call that the debugger makes, in a clone of the thread's cluster on a scratch launch.
//
// The thread gets a new frame, as if it had run a call op that is made up here. The op after that one stops the warp,
// so the function's own return ends the run. Above the caller's part of the stack come the result, then the copies of
// arguments that are passed by address, and then the function's frame.
#include "engine/thread_call.h"

#include "engine/launch_state.h"
#include "engine/scratch.h"
#include "engine/threads.h"
#include "engine/warp_run.h"

enum {
    CALL_SLICE = 1 << 12, // The steps between two looks at the interrupt flag.
    LONGEST_CALL = 1 << 27,
    OBJECT_ALIGNMENT = 16,
    RESULT_GRAIN = 8,
};

struct debugger_call {
    struct thread thread; // The real one, in whose clone the call is made.
    const char *failure;

    const struct code *code;
    const struct call_argument *arguments;
    size_t argument_count;
    void *result;
    size_t result_size;

    struct place result_place;
    uint32_t result_at; // The same place, as an offset in the whole stack.
    struct call_site site;
    struct op ops[2]; // The call, and where it returns to.
};

static const struct op *end_call(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return warp_stop(warp, op, LAUNCH_THREAD_ENDED, first_lane(lanes));
}

static void make_up_ops(struct debugger_call *call, struct function *callee)
{
    bool has_result = call->result_size && callee->source->result_count;
    call->result_place = (struct place){.in_memory = true, .size = (uint32_t)align_up(call->result_size, RESULT_GRAIN)};
    call->site = (struct call_site){.callee = callee, .results = &call->result_place, .result_count = has_result};

    call->ops[0] = (struct op){.kind = OP_DIRECT_CALL, .call_site = &call->site};
    call->ops[1] = (struct op){.exec = end_call};
}

static void write_stack(struct thread thread, uint32_t offset, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *local_byte(thread.warp, thread.lane, offset + (uint32_t)i) = ((const uint8_t *)bytes)[i];
}

static void read_stack(struct thread thread, uint32_t offset, void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = *local_byte(thread.warp, thread.lane, offset + (uint32_t)i);
}

static void set_parameter(struct thread thread, const struct warp_frame *frame, struct place place, const void *bytes,
                          size_t size)
{
    if (place.in_memory) {
        write_stack(thread, frame->local_base + place.at, bytes, MIN(place.size, size));
        return;
    }

    uint64_t bits = 0;
    memcpy(&bits, bytes, MIN(size, sizeof bits));
    row_set(frame_row(thread.warp, frame, place.at), slot_width(place.at), thread.lane, bits);
}

// The stack that an argument's copy takes.
static uint32_t copy_bytes(const struct call_argument *argument)
{
    return argument->by_address ? (uint32_t)align_up(argument->size, OBJECT_ALIGNMENT) : 0;
}

static void pass_arguments(struct thread thread, const struct debugger_call *call, const struct warp_frame *frame,
                           uint32_t copy_at)
{
    for (size_t i = 0; i < call->argument_count; i++) {
        const struct call_argument *argument = &call->arguments[i];
        struct place place = call->code->parameters[i];

        if (argument->is_result) {
            uint64_t address = STACK_START + call->result_at;
            set_parameter(thread, frame, place, &address, sizeof address);
        } else if (argument->by_address) {
            uint64_t address = STACK_START + copy_at;
            write_stack(thread, copy_at, argument->bytes, argument->size);
            set_parameter(thread, frame, place, &address, sizeof address);
        } else {
            set_parameter(thread, frame, place, argument->bytes, argument->size);
        }
        copy_at += copy_bytes(argument);
    }
}

static struct warp_frame *push_frame(struct thread thread, const struct debugger_call *call, struct call_frame caller,
                                     uint32_t local_base)
{
    struct warp *warp = thread.warp;
    struct warp_frame frame = {
        .code = call->code,
        .call = call->ops,
        .lanes = lane_bit(thread.lane),
        .offset = VEC_LAST(warp->frames).offset + VEC_LAST(warp->frames).capacity,
        .capacity = call->code->register_bytes,
        .local_base = local_base,
        .local_top = local_base + call->code->local_bytes,
        .parent = (uint16_t)caller.id,
        .depth = (uint16_t)(caller.depth + 1),
    };

    VEC_PUSH(warp->frames, frame);
    warp_reserve(warp, &frame);
    memset(warp->registers + frame.offset, 0, frame.capacity);
    return &VEC_LAST(warp->frames);
}

// Leaves the thread alone in its warp, at the start of the function.
static void enter_call(struct thread thread, struct debugger_call *call)
{
    struct warp *warp = thread.warp;
    struct call_frame top;
    thread_top_frame(thread, &top);

    const struct warp_frame *caller = &warp->frames.items[top.id];
    call->result_at = (uint32_t)align_up(caller->local_top, OBJECT_ALIGNMENT);
    call->result_place.at = call->result_at - caller->local_base;

    uint32_t copies_at = call->result_at + (uint32_t)align_up(call->result_place.size, OBJECT_ALIGNMENT);
    uint32_t copies_end = copies_at;
    for (size_t i = 0; i < call->argument_count; i++)
        copies_end += copy_bytes(&call->arguments[i]);

    uint32_t local_base = (uint32_t)align_up(copies_end, MAX(call->code->local_alignment, OBJECT_ALIGNMENT));
    const struct warp_frame *frame = push_frame(thread, call, top, local_base);
    pass_arguments(thread, call, frame, copies_at);

    uint16_t frame_id = (uint16_t)(warp->frames.count - 1);
    warp->groups[0] = (struct group){.pc = call->code->ops, .lanes = lane_bit(thread.lane), .frame = frame_id};
    warp->group_count = 1;
    warp->running = NULL;
}

static const char *describe_fault(enum fault_kind kind)
{
    switch (kind) {
    case FAULT_ADDRESS:
    case FAULT_MISALIGNED:
    case FAULT_READ_ONLY:
    case FAULT_WRONG_SPACE:
        return "it made a bad memory access";
    case FAULT_UNSUPPORTED:
        return "it uses an instruction that is not supported";
    case FAULT_STACK_OVERFLOW:
        return "it overflowed the stack";
    default:
        return "it faulted";
    }
}

static const char *run_to_return(struct warp *warp, const atomic_bool *interrupt)
{
    const struct runner *runner = warp->runner;
    uint64_t steps = 0;

    while (!runner->stopped) {
        if (!warp_choose_group_alone(warp))
            return warp->alive ? "it waits for other threads, and only this one runs" : "it ends the thread";
        if (steps > LONGEST_CALL || (interrupt && *interrupt))
            return "it did not return";
        steps += warp_run(warp, CALL_SLICE);
    }

    return runner->stop.outcome == LAUNCH_THREAD_ENDED ? NULL : describe_fault(runner->stop.fault.kind);
}

static void call_in_clone(struct launch *scratch, void *context)
{
    struct debugger_call *call = context;
    struct thread original = call->thread;
    const struct launch_control *control = warp_launch(original.warp)->control;
    const struct cluster *cluster = original.warp->block->cluster;
    struct cluster *clone = scratch_launch_clone(scratch, cluster);
    struct thread thread = {clone->warps + (original.warp - cluster->warps), original.lane};

    enter_call(thread, call);
    call->failure = run_to_return(thread.warp, control ? control->interrupt : NULL);
    if (!call->failure)
        read_stack(thread, call->result_at, call->result, call->result_size);

    cluster_destroy(clone);
}

const char *thread_call(struct thread thread, const struct ptx_function *function,
                        const struct call_argument *arguments, size_t count, void *result, size_t result_size)
{
    if (thread.warp->runner->speculation)
        return "its block is running ahead";

    struct function *callee = image_resolve_function(warp_launch(thread.warp)->config.kernel->info.image, function);
    if (!callee || thread_state(thread) == THREAD_EXITED)
        return "it is not in the kernel's module";

    const struct code *code = function_code(callee);
    if (count != callee->source->parameter_count || (count && !code->parameters))
        return "its parameters are not as its debug information says";

    struct debugger_call call = {
        .thread = thread,
        .code = code,
        .arguments = arguments,
        .argument_count = count,
        .result = result,
        .result_size = result_size,
    };
    make_up_ops(&call, callee);
    scratch_launch_run_and_undo(warp_launch(thread.warp), call_in_clone, &call);
    return call.failure;
}
