// A program on a real GPU. The engine works on a *view* of the GPU's memory, which is fetched a chunk at a time as
// it is used, and written back before the GPU runs again. One launch of a process is *held* at a time.
#pragma once

#include "device/past.h"
#include "device/real/real.h"
#include "protocol/tap.h"
#include "scout/scout.h"

enum { SHAPE_HAS_WATCHES = 1, SHAPE_IGNORES_BREAKPOINTS = 2 };

// What is known of a kernel in one context.
struct kernel_record {
    struct kernel_survey survey;
    struct scout scout; // Without its text.
    uint64_t generation, hash, shape, announced;
    uint64_t module, function, control; // The driver's, for the scout.
    VEC(struct scout_slot) written;     // What earlier dry runs have needed copies of.
    uint64_t told;                      // A hash of the last reason that the user has heard.
    bool told_of_arithmetic;
};

// Memory on the GPU, or failing that on the host, that warpstep has borrowed.
struct scratch {
    uint64_t address, size;
    bool on_host;
};

struct copy {
    const struct region *region;
    struct scratch scratch;
};

struct kept_past {
    bool is_kept, is_visited;
    bool is_stale; // The scout has used its copies since the stretch was recalled.
    const char *obstacle;
    VEC(struct copy) snapshots; // As they were before block `first`.
    uint64_t first, clock;
    struct stretch stretch, present; // The latter, and where the engine's part of it ends, only during a visit.
    uint64_t present_end;
};

struct hold {
    struct work *work;
    struct tap_launch details;
    char *obstacle;
    bool settled, broken; // Earlier work has ended; the GPU could not be reached or has faulted.

    const struct launch *launch; // The grid that the rest is about, which may be a child of the program's.
    struct kernel_record *record;
    enum { PLAN_UNDECIDED, PLAN_ON_CPU, PLAN_SCOUTED, PLAN_DONE } plan;
    uint64_t cpu_end, stretch; // The engine runs the blocks below the first, having been given this many.
    uint64_t gpu_blocks, activity, resumptions; // The last two as they were when it was given them.
    bool expects_stop, told_of_mismatch;
    double began, reported, waiting_since;

    struct scratch table;
    VEC(struct copy) copies;
    VEC(struct region *) viewed, discovered;
    struct number_map missing_pages;
    struct kept_past past;
};

struct texture_record {
    struct tap_texture description;
    uint64_t handle;
    unsigned context;
    struct region *array;
};

struct glances {
    struct client *servant;
    pid_t thread;
    bool is_behind; // It has yet to answer an order that was given up on.
    // These last until the device runs again.
    bool has_waited; // In vain.
    uint64_t start, size;
    uint8_t *bytes;
    VEC(struct region *) variables;
};

struct real_gpu {
    struct process *process;
    struct client *client;
    uint64_t shared_at;   // Where the program has the shared file.
    pthread_mutex_t lock; // For orders that the engine's threads give.
    struct number_map records;
    VEC(struct texture_record) textures;

    uint64_t next_array;
    struct hold hold;
    struct glances glances;
};

// A region's flags. The second is for what the program did not allocate, and so cannot leak.
enum { REGION_STANDS_IN = 1 << 22, REGION_NOT_OWNED = MEMORY_IMPORTED };

// requests.c

struct stop_summary summarize_stops(const struct device *device);

// orders.c

int order(struct real_gpu *real, enum tap_command kind, const void *payload, size_t size);
int order_call(struct real_gpu *real, const char *name, const uint64_t *words);
#define DRIVE(real, name, ...) order_call(real, #name, (uint64_t[TAP_CALL_WORDS]){__VA_ARGS__})
struct tap_shared_header *board_of(const struct device *device);
// The shared file's words and its bulk area, here and as the program sees them.
uint64_t *shared_words(const struct real_gpu *real);
uint8_t *shared_bulk(const struct real_gpu *real);
uint64_t word_address(const struct real_gpu *real, size_t index);
uint64_t bulk_address(const struct real_gpu *real);
// In the held launch's stream.
int gpu_read(struct real_gpu *real, uint64_t address, void *bytes, size_t size);
int gpu_write(struct real_gpu *real, uint64_t address, const void *bytes, size_t size);
bool gpu_settle(struct real_gpu *real);
bool scratch_take(struct real_gpu *real, uint64_t size, struct scratch *scratch);
void scratch_return(struct real_gpu *real, struct scratch *scratch);
PRINTF_LIKE(2, 3) void real_notice(struct real_gpu *real, const char *format, ...);

// view.c

struct region *remote_region_add(struct real_gpu *real, struct memory_info memory, enum region_kind kind);
void view_open(struct real_gpu *real, struct region *region);
bool view_bring(void *context, struct region *region, uint64_t address, bool writes, uint64_t *start, uint64_t *size);
struct region *view_discover(void *context, uint64_t address);
bool view_was_written(const struct region *region);
bool view_has(const struct region *region, uint64_t address, uint64_t *size); // Gives the size of that chunk's rest.
void views_write_back(struct real_gpu *real);
void views_invalidate(struct real_gpu *real);
void views_close(struct real_gpu *real);

// textures.c

void textures_forget(struct real_gpu *real, unsigned context, uint64_t handle); // Zero: all of the context's.
// Gives the engine the context's textures, or says what kind it cannot have.
const char *textures_prepare(struct real_gpu *real, unsigned context);
int texture_read_array(struct real_gpu *real, const struct region *region);

// scouting.c

struct scout_pass {
    uint64_t first, end;
    const atomic_bool *interrupt;
    bool has_watches, ignores_breakpoints;
    struct scout_watch reads[SCOUT_WATCHES], writes[SCOUT_WATCHES];
    bool called_off;
    bool is_rerun; // From the snapshots.
    uint64_t hits_from, hits_first, hits_end;
};

// Each error completes "because ...". The first must be called again if it has only raised a notice.
MUST_CHECK struct error *scouting_prepare(struct real_gpu *real, const struct scout_pass *pass);
// Moves the pass's end back to the first block that may stop.
MUST_CHECK struct error *scouting_search(struct real_gpu *real, struct scout_pass *pass);
// Gives a block that met a test after all, or SCOUT_NO_BLOCK.
MUST_CHECK struct error *scouting_commit(struct real_gpu *real, struct scout_pass *pass, uint64_t *missed);
// Leaves its results in the copies, and the range of its hits in the pass.
MUST_CHECK struct error *scouting_rerun(struct real_gpu *real, struct scout_pass *pass);
MUST_CHECK struct error *scouting_add_watches(const struct real_gpu *real, struct scout_pass *pass);
void scouting_end(struct real_gpu *real);
const struct copy *copy_of(const struct real_gpu *real, const struct region *region);
uint64_t copy_start(const struct copy *copy);

// past.c

void past_begin(struct real_gpu *real); // Unless it has. The GPU's memory must be as it is before the next block.
void past_keep(struct real_gpu *real, const struct region *region); // Before it changes on the GPU.
const struct copy *snapshot_of(const struct real_gpu *real, const struct region *region);
void past_note_skip(struct real_gpu *real);
MUST_CHECK struct error *past_rerun(struct real_gpu *real, struct scout_pass *pass);
// A block that is not before the present's stretch stands for that, which is also where an error leaves the launch.
MUST_CHECK struct error *past_visit(struct real_gpu *real, uint64_t block);
void past_return(struct real_gpu *real);
void past_forget(struct real_gpu *real); // As device_forget_past.
void past_release(struct real_gpu *real);

// verify.c

// The engine has run the launch, and nothing has been written back. Runs it on the GPU, and compares.
void verify_launch(struct real_gpu *real);
