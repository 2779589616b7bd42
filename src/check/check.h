// The checkers. They observe launches through the engine's observer, and stop one the first time that they see each
// *cause*: a symptom at a site. What they hand over is raw, and the device puts it in the user's words. This is
// their public interface; events.c is the place to start reading them.
#pragma once

#include "check/footprint.h"
#include "check/kinds.h"
#include "check/missing_steps.h"
#include "engine/launch.h"
#include "engine/loading.h"
#include "symbols/scope.h"

struct checker;
struct cause;

struct check_options {
    uint32_t kinds;     // CHECK_OF each kind of finding that is looked for.
    bool forgives;      // A bad access is left out and the launch goes on, so that one run finds more.
    bool samples;       // Of a large grid, only the first and last blocks are checked.
    bool strict_writes; // Unordered writes of one same value are a race too.
};

// What a checker needs from whoever creates it.
struct check_host {
    void *context;
    struct symbols *(*symbols_of)(void *context, const struct ptx_module *module);
    bool (*may_track)(const struct region *region); // Gives false if the region can be written unseen.
    const struct check_options *options;            // They may change between runs of a launch.
};

// A *site* is a source line with the calls that lead to it, as a number (sites.h). Zero is unknown.
typedef uint32_t site_id;

struct check_site {
    const char *function;
    struct source_position position;
    site_id caller; // Zero in the outermost frame.
};

enum symptom {
    SYMPTOM_BAD_ACCESS,
    SYMPTOM_NO_ACCESS,     // The memory is not open to the launch's GPU.
    SYMPTOM_STACK_OVERRUN, // An access stays in the stack, but leaves its variable.
    SYMPTOM_RACE,
    SYMPTOM_TENSOR_RACE,          // Its address is one of tensor memory.
    SYMPTOM_MBARRIER_UNSET,       // An mbarrier is used that has not been initialised.
    SYMPTOM_MBARRIER_UNSEEN,      // Its initialisation does not happen before a use.
    SYMPTOM_MBARRIER_ENDED,       // It is used after mbarrier.inval.
    SYMPTOM_MBARRIER_OVERWRITTEN, // It is used after an ordinary write to its bytes.
    SYMPTOM_BLOCK_UNSTARTED,      // A block's shared memory is used when the block may not have started.
    SYMPTOM_BLOCK_GONE,           // The same when it may have ended.
    SYMPTOM_STORE_OUTLIVES_BLOCK, // A block ends while a bulk store may still read its shared memory.
    SYMPTOM_REGISTER_IN_FLIGHT,   // An instruction touches a register of a wgmma that has not been waited for.
    SYMPTOM_UNFENCED_REGISTER,    // No wgmma.fence comes between an access to a register and the wgmma that uses it.
    SYMPTOM_UNFENCED_PRODUCT,     // A warp's first wgmma comes before any wgmma.fence.
    SYMPTOM_BAD_SPARE_ADDRESS,    // A lane that gives ldmatrix no row has a bad address, which sm_75 does not allow.
    SYMPTOM_UNWRITTEN_MEMORY,
    SYMPTOM_UNWRITTEN_TENSOR_MEMORY,
    SYMPTOM_UNASSIGNED_VARIABLE,
    SYMPTOM_ABSENT_LANE,  // A shuffle reads a lane that takes no part.
    SYMPTOM_OUTSIDE_MASK, // A lane takes part in a warp-wide instruction whose mask leaves it out.
    SYMPTOM_SKIPPED_BARRIER,
    SYMPTOM_SPLIT_BARRIER,
    SYMPTOM_NAN,
    SYMPTOM_INFINITY,
};

// What was done with an unknown value.
enum use { USE_ARITHMETIC, USE_BRANCH, USE_ADDRESS, USE_ATOMIC, USE_OUTPUT };

// The other half of a finding: what another thread did, or this one earlier.
struct witness {
    site_id site;
    bool has_thread;
    struct dim3 block, thread;
    enum access_kind access;
    uint32_t interval; // It is the same for accesses with no synchronisation between them, and for asynchronous ones.
};

// What would have ordered a race.
struct missing_order {
    enum missing_step step;
    site_id near_miss; // A vote or a proxy fence that may have been meant to.
    bool follows_wait; // The other access is asynchronous, and the step is missing after its own thread's wait for it.
};

// What has made a NaN or an infinity: an instruction, or a call of the math library.
struct float_culprit {
    const char *function; // Null for an instruction. It lives as long as its module.
    double operands[3];
    uint8_t operand_count;
    uint8_t mnemonic;           // enum ptx_mnemonic. PTX_MMA stands for any product of matrices, and has no operands.
    uint8_t type, operand_type; // enum ptx_type. For a packed pair, they are those of the element.
    bool has_infinite_operand;  // Only a product of matrices says this.
};

// How a register of a wgmma has been misused.
struct register_hazard {
    bool is_factor;    // It holds part of A, and is not an accumulator.
    bool is_committed; // The product was in a group, at the wait if there was one.
    bool has_waited;   // A wait has come after the product, but did not cover it.
    site_id wait_site;
    uint32_t wait_groups;
};

// The first occurrence of a cause. Each symptom sets only the members that it needs.
struct suspicion {
    enum symptom symptom;
    struct thread thread;
    site_id site;
    struct witness other;
    union {
        uint64_t address;
        uint64_t mask; // For SYMPTOM_OUTSIDE_MASK.
        // For SYMPTOM_ABSENT_LANE: the lane that read, times 32, plus the absent one, plus one. Zero if not known.
        uint64_t shuffle_lanes;
        struct float_culprit operation; // For SYMPTOM_NAN and SYMPTOM_INFINITY.
        struct register_hazard hazard;  // For SYMPTOM_REGISTER_IN_FLIGHT and SYMPTOM_UNFENCED_REGISTER.
    };
    uint32_t size;
    enum access_kind access;
    enum fault_kind fault;
    enum use use;
    struct missing_order missing;
    uint32_t interval;   // Of a race's own access, as a witness has it.
    bool is_async;       // The access of a race is an asynchronous operation's.
    bool is_of_mbarrier; // The access of a race is an mbarrier's use.
    uint32_t
        load_instruction; // For SYMPTOM_UNWRITTEN_MEMORY: the load's index in its function, which may be a library's.
    uint64_t base;        // For SYMPTOM_STACK_OVERRUN: the pointer that the address came from.
    struct cause *cause;
};

// A checker outlives the launches that it checks, and remembers their causes.
struct checker *checker_create(struct check_host host);
void checker_destroy(struct checker *checker);

// This is an image's `annotate` hook. Every function of a checked launch must have been through it.
void checker_annotate(struct checker *checker, struct code *code, struct arena *arena);

// Which of a launch's accesses its footprint records. A partial one has those of memory in the host's reach, the
// atomic and volatile ones, and all those of the first and last cluster.
enum footprint_extent { NO_FOOTPRINT, PARTIAL_FOOTPRINT, WHOLE_FOOTPRINT };

// Checks a launch that has not run yet. A quiet launch has no findings, but what it writes is still noted.
void checker_observe(struct checker *checker, struct launch *launch, bool quiet, enum footprint_extent extent);

// Launches that the program made from different places have different causes. `origin` is any number for the place.
void check_set_origin(struct launch *launch, uint64_t origin);

// An observed launch is not to have findings of these kinds.
void check_leave_out(struct launch *launch, uint32_t kinds);

// Says which GPU runs an observed launch.
void check_set_gpu(struct launch *launch, unsigned gpu);

// Must be called after the options have changed.
void check_refresh(struct launch *launch);

// After LAUNCH_ALARMED, this gives each new cause once.
bool checker_take_suspicion(struct checker *checker, struct suspicion *suspicion);

struct check_site checker_site(const struct checker *checker, site_id site);

// Makes each cause stop a launch again, as if it were new. No suspicion may be waiting to be taken.
void checker_forget_causes(struct checker *checker);

// Adds the cause's occurrences, so far and from now on, to a total.
void cause_count_in(struct cause *cause, uint64_t *total);

// Takes the footprint of a checked launch that has finished. It is empty if only some blocks were checked.
struct launch_conduct check_take_footprint(struct launch *launch, footprint *result);

enum { NULL_REACH = 1 << 20 }; // An address below this is taken to come from a null pointer.

// What the checkers know about a thread that has stopped.

// The pointer that the address of the thread's next access was computed from, or zero.
uint64_t check_access_base(struct thread thread);

// Whether the address may be null only because a bad read of a pointer was left out, and gave the thread zero.
bool check_may_stem_from_skipped_read(struct thread thread, uint64_t address);

bool check_is_unassigned(struct thread thread, uint32_t frame, uint32_t reg);

// For a good address of shared memory, a byte for each byte: zero if nothing has written it. Null if that is not known.
const uint8_t *check_shared_states(struct thread thread, uint64_t address);

struct stack_object {
    const char *name;
    uint64_t start, size;
};

// Finds the variable of the thread's stack that holds a generic address.
bool check_stack_object(struct thread thread, uint64_t address, struct stack_object *object);

// The host's side of which bytes of global memory have been written. No launch may be stopped meanwhile.

// Notes a copy into a region. Without a region to copy `from`, all the bytes count as written.
void region_define_as(struct region *region, uint64_t offset, const struct region *from, uint64_t from_offset,
                      uint64_t size);

// Stops tracking the regions that are now wholly written, looking at about `effort` bytes.
void regions_settle(struct memory_map *map, uint64_t effort);
