// The *data flow* of one block of a launch: which operation made each value, and which values went into it.
//
// A value is named by its *place*: some bytes of a register or of memory, at a time. Tracing a place gives a *node*,
// which is the operation that last wrote those bytes. The node's inputs are places again. For `out[i] = a * tile[j]`:
//
//     out[i], at the end   ->  FLOW_STORE    data: %f3        address: %rd4
//     %f3                  ->  FLOW_COMPUTE  data: %f1, %f2
//     %f2                  ->  FLOW_LOAD     data: tile[j]    address: %rd2
//     tile[j]              ->  FLOW_STORE    by whichever thread wrote it
//
// The record covers the block's whole cluster. It is made by running a copy of the launch again, so the launch, its
// history and its checkers stay as they are.
#pragma once

#include "base/error.h"
#include "engine/launch.h"
#include "ptx/module.h"

struct dataflow;

enum flow_space {
    FLOW_IN_REGISTER,
    FLOW_IN_LOCAL,
    FLOW_IN_SHARED,
    FLOW_IN_GLOBAL, // Constant memory too.
    FLOW_IN_PARAMETERS,
    FLOW_IN_TENSOR_MEMORY,
    FLOW_IN_CONSTANT,
    FLOW_IN_SPECIAL, // A special register that never changes, such as %tid.x.
};

enum { WIDEST_FLOW_VALUE = 8 };
#define FLOW_NO_REGISTER UINT32_MAX

// Equal bytes are equal places, so a place can be hashed. It has no padding. It means the same to every record of
// its cluster.
struct flow_place {
    uint64_t time; // It holds what the steps before this time left there.
    // In memory, the generic address as the thread would use it. Otherwise it is the record's own business.
    uint64_t address;
    uint32_t order;  // Among the effects of the step at `time`, how many it also comes after. This is nearly always 0.
    uint16_t thread; // Its number in the cluster. Use dataflow_block and dataflow_thread.
    uint8_t space;   // enum flow_space
    uint8_t size;    // From 1 to WIDEST_FLOW_VALUE bytes. A predicate has 1.
};

enum flow_kind {
    // These only move the bytes. Their first input is the one FLOW_DATA input, and is narrowed to the bytes traced.
    FLOW_COPY,     // mov, cvta, a conversion between integers, and packing or unpacking.
    FLOW_ARGUMENT, // The node is at the call, in the caller. The place is the callee's.
    FLOW_RESULT,   // The node is at the return, in the callee. The place is the caller's.
    FLOW_SELECT,   // selp and slct. The data is the one that was chosen.
    FLOW_LOAD,     // Also ldmatrix, wmma.load, a parameter's load, and the old value that an atomic gives.
    FLOW_STORE,    // Also stmatrix, wmma.store and an atomic exchange.
    FLOW_TRANSFER, // From memory to memory: cp.async, and bulk and tensor copies.
    FLOW_SHUFFLE,  // The data is another lane's. Also movmatrix.

    FLOW_COMPUTE,    // Its data inputs are in the order of its operands.
    FLOW_ATOMIC,     // What an atomic or a reduction left in memory. The inputs are the old value and the operands.
    FLOW_COLLECTIVE, // vote, redux, match and bar.red. It has an input from each thread that took part.
    FLOW_PRODUCT,    // One sum of a matrix product. The inputs are C if it counts, and then A and B in pairs.
    FLOW_PARTS,      // Several writes made the bytes. The inputs are the parts, lowest first. It has no instruction.
    FLOW_BRANCH,     // Only dataflow_last_branch gives this. The value tells whether the thread jumped.

    // These end a trail. Only FLOW_UNKNOWN, FLOW_CONSTANT and FLOW_SPECIAL may have an instruction.
    FLOW_CONSTANT,  // Also the address of a local variable.
    FLOW_SPECIAL,   // `name` is that of the special register, as in "%tid.x".
    FLOW_PARAMETER, // The kernel's parameters, from `place.address - PARAMETER_WINDOW` on.
    FLOW_OUTSIDE,   // Global memory that the record has no last write of. Look before `place.time`.
    FLOW_UNWRITTEN, // Nothing wrote this register, or this local, shared or tensor memory.
    FLOW_UNKNOWN,   // It cannot be followed, and `name` completes "It comes from ...".
};

enum flow_role {
    FLOW_DATA,
    FLOW_ADDRESS,   // It says where the data is. For a shuffle, that is which lane.
    FLOW_CONDITION, // A guard, or what a selection tested.
    FLOW_UNCHOSEN,  // What a selection passed over.
};

struct flow_input {
    struct flow_place place;
    enum flow_role role;
    enum ptx_type type; // As the node reads it. It is PTX_NO_TYPE or untyped bits if the node does not care.
    uint32_t reg;       // The PTX register in the node's function that it was read from, or FLOW_NO_REGISTER.
};

// A chain of calls. There is one for each distinct chain, so they can be compared as pointers.
struct flow_call {
    const struct ptx_function *function;
    const struct flow_call *caller; // Null for the kernel.
    uint32_t call_instruction;      // In the caller's function.
    uint32_t depth;                 // The kernel's is 0.
    uint64_t frame_start;           // The generic address of its part of the stack, as warp_frame_start gives it.
};

struct flow_node {
    enum flow_kind kind;

    // The bytes that it explains, just after they were written. So two reads of one value give the same place here.
    // It is smaller than the place that was traced if that took in a register's unused upper bytes. A leaf that no
    // instruction made keeps the place that was traced.
    struct flow_place place;
    uint64_t value;
    bool has_value;     // It has none for some leaves, and for parts that include those.
    enum ptx_type type; // Of the value. Copies often have untyped bits.

    // A computation's whole result, of which `value` is the part from `result_offset` bytes on.
    uint64_t result;
    uint8_t result_size, result_offset;

    // The step. `call` is null if there is none.
    const struct flow_call *call;
    uint32_t instruction;       // In the body of the call's function.
    enum ptx_mnemonic mnemonic; // What was computed, which is PTX_MAD where lowering has fused a product into a sum.
    uint64_t time;              // Going to this time stops just before it.
    uint16_t thread;

    // The PTX register that it wrote, or FLOW_NO_REGISTER. It is in the function of `written_call`, which differs from
    // `call` only for an argument or a result. Every register that a variable names is known.
    uint32_t reg;
    const struct flow_call *written_call;

    const char *name;

    const struct flow_input *inputs;
    size_t input_count;
};

// Records the block's steps before `until`, or all of them if that is TIME_UNKNOWN. The launch must keep history, and
// must be stopped. `until` may be later than its time, but blocks that come first then have to run each time.
//
// If the launch has used the device heap since the block began, its threads must be found again afterwards.
MUST_CHECK struct error *dataflow_record(struct launch *launch, struct dim3 block, uint64_t until,
                                         const atomic_bool *interrupt, struct dataflow **record);
// It takes null too.
void dataflow_destroy(struct dataflow *record);

// A record that is *whole* never uses its launch again, and may outlive it, though not its image. One that would be
// larger than its budget keeps only a part, and runs the launch again for the rest when that is asked for.
bool dataflow_is_whole(const struct dataflow *record);
// Gives it another run of the same launch to use, or with null, none. Parts that it lacks are then FLOW_UNKNOWN.
void dataflow_set_launch(struct dataflow *record, struct launch *launch);
size_t dataflow_bytes(const struct dataflow *record);

// Whether it has the block's steps before this time.
bool dataflow_covers(const struct dataflow *record, struct dim3 block, uint64_t time);

struct dim3 dataflow_block(const struct dataflow *record, uint16_t thread);
struct dim3 dataflow_thread(const struct dataflow *record, uint16_t thread);

// The place of some bytes at a generic address, as one thread of the cluster sees them.
struct flow_place dataflow_memory_place(const struct dataflow *record, struct dim3 block, struct dim3 thread,
                                        uint64_t address, unsigned size, uint64_t time);

// The place of some bytes of a register, as threads.h names it, of a thread that is stopped at `time`. The register
// must be REGISTER_READY.
struct flow_place dataflow_register_place(struct thread thread, uint32_t frame, uint32_t reg, unsigned offset,
                                          unsigned size, uint64_t time);

// The same for a register of the kernel's own frame, with no need of a live thread. Gives false if it is not kept.
bool dataflow_kernel_register_place(const struct dataflow *record, uint16_t thread, uint32_t reg, unsigned size,
                                    uint64_t time, struct flow_place *place);

// The node's inputs last until the record is next asked for a node, and the rest of it as long as the record. This
// fails only if it is interrupted, and can then be asked again.
MUST_CHECK struct error *dataflow_trace(struct dataflow *record, struct flow_place place, struct flow_node *node);

// Gives the thread's last conditional branch before the time, in any call. With none, the node is FLOW_UNWRITTEN.
MUST_CHECK struct error *dataflow_last_branch(struct dataflow *record, uint16_t thread, uint64_t time,
                                              struct flow_node *node);
