// The virtual GPU. It loads PTX as an *image*, runs a kernel of it as a *launch*, and hands every stop back to its
// caller. Nothing here may be called while launch_run is under way, except from its hooks.
#pragma once

#include "base/dim3.h"
#include "base/texture.h"
#include "engine/memory_map.h"
#include "ptx/ptx.h"

enum { WARP_SIZE = 32 };
// For a function outside the row handlers that loops over lanes, with all that it calls. The sanitizers would run their
// checks in the function that picks the version, before they have started.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(__clang__)
#define VECTORIZED
#else
#define VECTORIZED __attribute__((flatten, target_clones("avx512f", "avx2", "default")))
#endif
#define EVERY_LANE UINT32_MAX
#define EACH_LANE(lane, lanes) \
    for (uint32_t left_##lane = (lanes), lane; left_##lane && ((lane) = (uint32_t)__builtin_ctz(left_##lane), true); \
         left_##lane &= left_##lane - 1)

// Images

struct code;
struct image;
struct kernel;
struct launch;
struct warp;

struct image_host {
    void *context;
    // Memory for a __device__, __constant__ or __managed__ variable; null if there is none to be had. It is
    // `initialized` if another image shares it.
    struct region *(*allocate)(void *context, const struct ptx_variable *variable, bool *initialized);
    // Under a debugger: marks the registers that a user can ask for, which then survive optimisation. Calls do not
    // overlap, but come from any thread.
    void (*mark_visible)(void *context, const struct ptx_function *function, bool *registers);
    bool only_with_variables; // Other code is optimised as if there were no debugger.
    // For an observer: makes a function's `notes`, from the same threads.
    void (*annotate)(void *context, struct code *code, struct arena *arena);
};

// Links the modules, which must outlive the image, and gives its variables their initial values.
MUST_CHECK struct error *image_create(struct ptx_module *const *modules, size_t count, struct image_host host,
                                      struct image **result);
void image_destroy(struct image *image);
struct region *image_find_variable(struct image *image, const char *name);
const struct ptx_function *image_function_at(const struct image *image, uint64_t address);
// Gives null, and no error, if the image has no such kernel.
MUST_CHECK struct error *image_find_kernel(struct image *image, const char *name, struct kernel **result);

struct kernel_info {
    const struct ptx_function *function;
    struct image *image;
    const uint32_t *parameter_offsets;
    uint32_t parameter_bytes, shared_bytes, local_bytes, constant_bytes;
};

const struct kernel_info *kernel_describe(const struct kernel *kernel);

// Traps call the launch's `on_trap` hook before an instruction. `site` is the caller's own.
void image_set_trap(struct image *image, const struct ptx_function *function, uint32_t instruction, void *site);
bool image_has_function(const struct image *image, const struct ptx_function *function);
// Clears the traps, unless they were set for this same `generation` of the caller's. Gives whether it did.
bool image_reset_traps(struct image *image, uint64_t generation);
// The instruction at which a trap set on `instruction` shows its threads, since some instructions cost no step.
uint32_t image_stopping_point(struct image *image, const struct ptx_function *function, uint32_t instruction);

enum register_state { REGISTER_READY, REGISTER_UNASSIGNED, REGISTER_NOT_KEPT };
enum register_state image_register_state(struct image *image, const struct ptx_function *function, uint32_t instruction,
                                         uint32_t reg);

// Launches

struct launch_config {
    struct kernel *kernel;
    struct dim3 grid, block, cluster; // The cluster is all zeros when the launch names none.
    uint32_t dynamic_shared;
    bool cooperative;
    const uint8_t *parameters;
};

struct device_copy {
    uint64_t to, from, size;
};

// What the launches of one program share.
struct gpu {
    struct memory_map memory;
    unsigned threads, multiprocessors;
    bool repeatable; // Results are those of running the blocks in index order, however many threads run them.
    uint32_t seed;   // Unless it is zero, it varies the turns that a block's warps take.
    uint64_t heap_limit, heap_used, heap_next;
    uint64_t stack_limit; // What the program has allowed a thread, or zero if that is not known.
    uint64_t launch_count, nanoseconds;

    VEC(struct texture *) textures; // By handle; may hold nulls.
    void *context;
    void (*print)(void *context, const char *text, size_t length);
    // Before a REGION_REGISTERED is used, from any thread.
    void (*fetch)(void *context, struct region *region);
    // Before a remote region is used, from any thread. It may narrow the part that is then there, as offsets.
    bool (*bring)(void *context, struct region *region, uint64_t address, bool writes, uint64_t *start, uint64_t *size);
    // If set, asked about an address that is in no region, from any thread.
    struct region *(*discover)(void *context, uint64_t address);
    // A kernel launches another, to run once its own grid has ended. The check gives a CUDA error code.
    int (*check_child)(void *context, const struct launch_config *config);
    void (*launch_child)(void *context, const struct launch_config *config, bool tail);
    // A kernel's copy, which takes its turn among the kernel's launches.
    void (*copy_as_child)(void *context, struct device_copy copy, bool tail);
    // If set, hears of each page that a launch has written, as its history lets go of what the page held `before`.
    void (*note_write)(void *context, uint64_t address, const uint8_t *before, const uint8_t *now, size_t size);
};

void gpu_init(struct gpu *gpu, unsigned threads);
void gpu_deinit(struct gpu *gpu);
// Makes sure of some of a region's bytes before they are used directly. Only a remote region's can fail to come.
bool gpu_bring(struct gpu *gpu, struct region *region, uint64_t address, uint64_t size, bool writes);

enum fault_kind {
    FAULT_ADDRESS,
    FAULT_MISALIGNED,
    FAULT_READ_ONLY,
    FAULT_WRONG_SPACE,
    FAULT_BAD_CALL,
    FAULT_BAD_FREE,
    FAULT_ASSERT,
    FAULT_TRAP,
    FAULT_BREAKPOINT,
    FAULT_STACK_OVERFLOW,
    FAULT_DEADLOCK,
    FAULT_ILLEGAL,
    FAULT_UNSUPPORTED,
};

enum access_kind { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC };

struct fault {
    enum fault_kind kind;
    enum access_kind access;
    uint64_t address;
    uint32_t size;
    char detail[512];
};

// Valid until the launch runs again.
struct thread {
    struct warp *warp;
    unsigned lane;
};

enum launch_outcome {
    LAUNCH_FINISHED,
    LAUNCH_WAITING,      // Every block spins, so it may be waiting for the host or another stream.
    LAUNCH_PAUSED,       // By `interrupt`, or at `until`.
    LAUNCH_TRAPPED,      // `on_trap` or `on_follow` said to stop.
    LAUNCH_THREAD_ENDED, // The followed thread exited.
    LAUNCH_WATCHED,      // An access that `on_access` asked about has taken effect.
    LAUNCH_ALARMED,      // By the observer, before the instruction.
    LAUNCH_FROZEN,       // Only frozen warps could go on.
    LAUNCH_FAULTED,      // The instruction has had no effect, and faults again if the launch runs on.
};

struct launch_stop {
    enum launch_outcome outcome;
    struct thread thread; // The one at fault, or else a lane of the warp that runs next.
    struct fault fault;
};

// Time is a count of warp steps, in the order that one thread would run them.
#define TIME_UNKNOWN UINT64_MAX

// The first three say what an access may reach.
enum memory_mode {
    MEMORY_GLOBAL = 1,
    MEMORY_SHARED = 2,
    MEMORY_LOCAL = 4,
    MEMORY_ANYWHERE = 7,
    MEMORY_READ = 8,
    MEMORY_WRITE = 16,
    MEMORY_SIGNED = 32,
    MEMORY_VOLATILE = 64,
    MEMORY_PROBE = 128,  // Only asks whether the access would be good.
    MEMORY_OPAQUE = 256, // Of an object that only the GPU looks into.
};

enum access_shape { SCATTERED, CONSECUTIVE, UNIFORM };

// What some lanes of a warp are about to do to one object.
struct access {
    uint64_t start;          // The generic address that the offsets count from,
    uint8_t *bytes;          // and where it is kept.
    struct region *region;   // Only in global memory.
    const uint32_t *offsets; // By lane; only the first is given unless the shape is SCATTERED.
    enum access_shape shape;
    uint32_t lanes, size, mode;
};

static inline uint32_t access_offset(const struct access *access, unsigned lane)
{
    return access->shape == SCATTERED ? access->offsets[lane]
                                      : access->offsets[0] + (access->shape == CONSECUTIVE ? lane * access->size : 0);
}

struct launch_control {
    void *context;
    // Says whether to stop. With TIME_UNKNOWN the warp is running ahead, on any thread: the hook must change
    // nothing, and is asked again in order if it says yes.
    bool (*on_trap)(void *context, struct warp *warp, uint32_t lanes, void *site, uint64_t time);
    // If set, asked before every step of one thread.
    bool (*on_follow)(void *context, struct thread thread);
    struct dim3 followed_block, followed_thread;
    uint64_t until; // A time to pause at, or TIME_UNKNOWN.
    const atomic_bool *interrupt;
    // If set, says whether to stop after an access. `time` is as for `on_trap`.
    bool (*on_access)(void *context, struct warp *warp, const struct access *access, uint64_t time);
    const atomic_bool *attention; // Pauses as `interrupt` does, for whoever runs the launch on the caller's behalf.
    // If set, gives more lanes for `on_follow`, which is then asked once for all that run together.
    uint32_t (*also_follows)(void *context, const struct warp *warp);
};

struct launch *launch_create(struct gpu *gpu, const struct launch_config *config);
void launch_destroy(struct launch *launch);
void launch_run(struct launch *launch, const struct launch_control *control, struct launch_stop *stop);
const struct launch_config *launch_describe(const struct launch *launch);
uint64_t launch_time(const struct launch *launch);
uint64_t launch_blocks_started(const struct launch *launch);
// Goes past the `brkpt` instruction that the launch stopped at.
void launch_pass_breakpoint(struct launch *launch);

// A number that changes whenever a register or shared memory of a resident block does.
uint64_t launch_fingerprint(const struct launch *launch);

// Forgets the past and the future, and from now on keeps checkpoints in about `budget` bytes.
void launch_begin_history(struct launch *launch, uint64_t budget);
uint64_t launch_history_start(const struct launch *launch);
uint64_t launch_history_bytes(const struct launch *launch);
uint64_t launch_checkpoint_before(const struct launch *launch, uint64_t time); // Or TIME_UNKNOWN.
// Goes back to the latest checkpoint at or before `time`, or else to the first. Output is not repeated.
void launch_rewind(struct launch *launch, uint64_t time);
void launch_forget(struct launch *launch);

// Looking at threads

enum block_state { BLOCK_NOT_STARTED, BLOCK_RESIDENT, BLOCK_FINISHED };
struct thread launch_waiting_thread(struct launch *launch); // One that is alive, of the first resident block.
enum block_state launch_find_thread(struct launch *launch, struct dim3 block, struct dim3 thread,
                                    struct thread *result);

enum thread_state { THREAD_ACTIVE, THREAD_DIVERGED, THREAD_AT_BARRIER, THREAD_AT_WARP_SYNC, THREAD_EXITED };
enum thread_state thread_state(struct thread thread);
struct dim3 thread_index(struct thread thread);
struct dim3 warp_block(const struct warp *warp);
struct launch *warp_launch(const struct warp *warp);

struct call_frame {
    const struct ptx_function *function;
    uint32_t instruction;   // The next to run or, in a caller, the call.
    uint32_t returned_from; // The call that comes just before it, or else the same.
    uint32_t id, depth;     // The kernel's depth is 0.
    bool starts_line;
};

bool thread_top_frame(struct thread thread, struct call_frame *frame); // False once it has exited.
bool warp_caller_frame(const struct warp *warp, struct call_frame *frame);
// Of the lanes that run next. There are some at a trap, a fault or a pause.
uint32_t warp_running_frame(const struct warp *warp);
uint32_t warp_running_lanes(const struct warp *warp);
// The register must be REGISTER_READY.
void warp_read_register(const struct warp *warp, uint32_t frame, uint32_t reg, uint64_t values[WARP_SIZE]);

const uint32_t *warp_register_words(const struct warp *warp, uint32_t frame,
                                    uint32_t reg); // Null unless it has 32 bits.
enum coordinate { THREAD_INDEX, BLOCK_INDEX, BLOCK_SIZE, GRID_SIZE };
const uint32_t *warp_coordinate_words(const struct warp *warp, enum coordinate coordinate, unsigned axis);
// Words from `low` to `high`, once they are put in the order of unsigned numbers.
struct word_range {
    uint32_t flip, flip_if_negative, low, high;
};

static inline uint32_t word_range_key(struct word_range range, uint32_t word)
{
    return word ^ range.flip ^ ((uint32_t)((int32_t)word >> 31) & range.flip_if_negative);
}

uint32_t words_in_range(const uint32_t *words, const struct word_range *range); // As lanes.

bool warp_variable_address(const struct warp *warp, uint32_t frame, const struct ptx_variable *variable,
                           uint64_t *address);
bool thread_read_memory(struct thread thread, uint64_t address, void *bytes, size_t size);
// The result of the call that the thread has just returned from.
bool thread_read_returned(struct thread thread, void *bytes, size_t size);

// The shared variable nearest to a generic address. Dynamic shared memory may have no `variable`.
struct shared_object {
    const struct ptx_variable *variable;
    uint64_t start, size;
    bool dynamic;
};

bool launch_shared_object(const struct launch *launch, uint64_t address, struct shared_object *object);

// The mnemonics that the engine knows, by family, for the manual.
void engine_list_instructions(void (*visit)(void *context, const char *family, const char *mnemonic), void *context);
