// What the parts of the device share.
#pragma once

#include <sys/types.h>

#include "base/clock.h"
#include "base/text.h"
#include "check/check.h"
#include "device/device.h"
#include "protocol/messages.h"
#include "symbols/host_lines.h"

enum { SIZE_CLASSES = 40 };

// One half of the pool, handed out in powers of two. It is sparse, so the waste takes no memory.
struct pool_half {
    uint64_t next, end, handed_out;
    VEC(uint64_t) free[SIZE_CLASSES];
};

struct pool {
    int file;
    uint8_t *bytes;
    struct pool_half device, host_visible;
    uint64_t next_address;
    uint64_t used[MOST_GPUS];
};

struct module {
    struct process *process;
    VEC(struct ptx_module *) sources;
    const struct package *resources;
    const char *problem;
    struct image *images[MOST_GPUS];
    unsigned loading_for;
    VEC(struct region *) variables;
    struct name_map managed;          // One copy serves every GPU.
    bool stays_on_cpu, used_gpu_heap; // On a real GPU.
    struct bytes payload;             // As it was loaded, if it may be captured.
};

struct loaded_kernel {
    struct kernel *kernel;
    struct module *module; // Null once it is unloaded.
    struct kernel_facts facts;
};

// A copy of memory that the program registered from its own heap or stack.
struct mirror {
    struct region *region;
    uint8_t *last_seen;
    bool in_use;
};

struct kept_guard {
    struct guard guard;
    const char *kernel; // Null for a copy.
    site_id site;
    const uint64_t *origin;
};

// One process of the program.
struct process {
    struct device *device;
    pid_t pid;
    unsigned connections;
    struct gpu gpu;
    struct gpu_model model;
    struct real_gpu *real; // Null on the virtual GPU.
    enum status sticky_status;
    VEC(struct module *) modules;
    VEC(struct loaded_kernel) kernels;
    VEC(struct region) graph_memory;
    VEC(struct mirror) mirrors;
    pthread_mutex_t mirror_lock;
    struct text output;
    struct client *host_call_client; // Waiting for a call to make.
    struct work *host_call;          // Under way.
    struct host_lines *host_lines;
    struct number_map origins; // By their hashes.
    struct checker *checker;   // Null under `run`.
    struct stream_order *order;
    VEC(struct kept_guard) guards;
    size_t record; // In the device's `checked`.
    bool tracks_regions;
    struct writers *writers;
};

// One connection, and so one host thread.
struct client {
    int socket;
    struct process *process;
    struct request request;
    VEC(uint8_t) payload;
    size_t received;
    struct request rejected; // The work that failed in the current call, if its kind is one of work.
};

struct child_launch {
    struct launch_config config;
    bool tail;
    struct device_copy copy; // If there is no kernel.
};

// A finding of this launch that is about a read.
struct early_read {
    site_id site;
    uint64_t object;
    struct finding *finding;
};

struct work {
    struct work *next;
    struct process *process;
    struct client *waiter;
    struct request request;
    uint64_t serial, awaited_serial;
    uint64_t first_block; // Of a capture.
    bool is_checked;
    double patience_until;
    struct launch *launch;
    uint8_t *parameters;
    bool host_waits, has_faulted;
    enum footprint_extent extent;
    VEC(struct guard) guards; // New ones, for the reply.
    VEC(struct early_read) early_reads;
    uint64_t fingerprints[8]; // Of the launch, when it last waited.
    unsigned waits, stalls, hopeless_turns;
    VEC(struct child_launch)
    queued, spawned; // Launches from the device: those to run, last first, and the current grid's.
};

struct event_state {
    uint64_t recording; // The serial of the work that will record it, or zero.
    double seconds;     // Zero until it has been recorded.
};

struct device {
    struct device_options options;
    struct library *library;
    struct pool pool;
    pid_t program;
    bool exited;
    int wait_status, listener;
    VEC(struct client *) clients;
    VEC(struct process *) processes;
    struct work *first_work, **last_link;
    struct work *current; // Its launch ran last.
    bool current_finished, disturbed;
    bool is_replay, is_paused;
    bool has_taken_notes; // Of the tap's, since the device last ran.
    char *read_obstacle;
    const struct capture *replayed; // While it is being loaded.
    uint64_t stops_version;         // As a real GPU last saw it.
    bool needs_every_launch;        // Some module stays on the CPU.
    uint64_t work_count, resume_after;
    struct number_map events;
    struct device_statistics statistics;
    // A request may leave something for the caller to hear of.
    bool has_event;
    enum device_event_kind event_kind;
    struct text message;

    struct check_options check_options;
    VEC(struct finding *) findings, unreported;
    struct number_map finding_of_key; // Suppressed ones too.
    size_t suppressed_count;
    struct arena finding_text;
    VEC(struct checked_process) checked;
    struct client *held; // Until its finding has been reported.
};

// device.c
void reply_to(struct client *client, struct reply reply, const void *payload);
void take_notes_so_far(struct device *device);
void take_event(struct device *device, struct device_event *event);
PRINTF_LIKE(3, 4) void raise_event(struct device *device, enum device_event_kind kind, const char *format, ...);

// spawn.c
MUST_CHECK struct error *spawn_program(struct device *device, const char *path, char *const *arguments);
int wake_descriptor(void);
extern atomic_bool child_has_changed;
bool program_has_ended(const struct device *device);

// requests.c
struct process *process_create(struct device *device, pid_t pid);
void process_destroy(struct process *process);
const uint64_t *keep_origin(struct process *process, const uint64_t *origin); // One copy serves all that are alike.
void serve_request(struct client *client);
enum status find_kernel(struct client *client, struct reply *reply);
bool texture_is_sound(const struct texture *texture);
void hear_of_failure(struct client *client);

// allocations.c
MUST_CHECK struct error *pool_open(struct pool *pool);
void pool_close(struct pool *pool);
struct region *allocate_region(struct process *process, struct memory_info wanted, enum region_kind kind);
uint64_t take_address(struct process *process, uint64_t size);
void free_region(struct process *process, struct region *region);
void free_all_regions(struct process *process, int device); // Negative: on every GPU.
void revive_region(struct process *process, uint64_t address);
struct memory_info describe_region(const struct process *process, const struct region *region);
enum status register_memory(struct process *process, struct memory_info wanted);
void fetch_mirror(void *context, struct region *region);
// Exchanges changes with the program, for the mirrors that the running launch has used.
void merge_mirrors(struct process *process, bool launch_over);

// modules.c
struct module *module_load(struct process *process, struct cursor payload);
void module_unload(struct module *module, int device); // Negative: for good.
enum status module_find_kernel(struct module *module, unsigned device, const char *name, struct loaded_kernel **result);
enum status module_find_variable(struct module *module, unsigned device, const char *name, struct region **result);

// replay.c
MUST_CHECK struct error *replay_start(struct device *device, const char *path);
struct region *replay_place_variable(struct module *module, const struct ptx_variable *variable, bool *initialized);

// limits.c
struct gpu_model model_for(unsigned architecture, unsigned count);
uint32_t most_threads_for(const struct ptx_function *kernel, uint32_t registers);
uint32_t blocks_per_multiprocessor(const struct gpu_model *model, const struct kernel_facts *facts, uint64_t threads,
                                   uint64_t dynamic_shared);
// Also fills in the cluster size that the kernel itself requires.
enum status check_launch(const struct gpu_model *model, const struct loaded_kernel *kernel,
                         struct launch_request *launch);
enum status check_shape(struct dim3 grid, struct dim3 block);

// streams.c
void submit_work(struct client *client);
bool work_is_blocked(const struct device *device, const struct work *work);
// Does what can be done. Gives true with an event; otherwise `busy` says whether a launch is waiting to go on.
bool advance_work(struct device *device, const struct launch_control *control, const struct launch *subject,
                  struct device_event *event, bool *busy);
void finish_work(struct device *device, struct work *work);
void drop_work_of(struct device *device, const struct process *process, const struct client *client);
void spawn_child(void *context, const struct launch_config *config, bool tail);
void spawn_copy(void *context, struct device_copy copy, bool tail);

// transfers.c

// A fill is a copy from address zero.
struct transfer_sides {
    struct copy_side to, from;
    uint64_t width, height, depth, to_extent, from_extent;
};

struct transfer_sides transfer_sides(const struct request *request);
enum status check_transfer(struct process *process, const struct request *request, struct reply *reply);
void perform_transfer(struct process *process, const struct request *request);

// inspect.c and writers.c
struct region *device_find_region(struct device *device, uint64_t address, struct process **owner);
void writers_note_launch(void *context, uint64_t address, const uint8_t *before, const uint8_t *now, size_t size);
void writers_note_transfer(struct process *process, const struct request *request);
void writers_destroy(struct writers *writers);

// explain.c
enum status fault_status(const struct fault *fault);
char *host_site(pid_t pid, const uint64_t *origin);
const struct finding *explain_fault(struct work *work, const struct launch_stop *stop);
// Gives null if there is nothing new to tell.
const struct finding *explain_alarm(struct work *work, struct launch_stop *stop);

// findings.c, host_findings.c and deadlock.c
void findings_release(struct device *device);
void explain_failed_call(struct client *client);
void explain_host_fault(struct client *client);
void explain_leaks(struct process *process, int device); // Negative: on every GPU.
bool spins_for_ever(struct work *work);                  // Each time that its launch waits.

// checking.c
void checking_begin(struct process *process);
void checking_end(struct process *process);
void checking_note_allocation(struct process *process, struct region *region);
void checking_expose(struct region *region);
void checking_note_unseen_writes(struct process *process); // To any region.
void checking_begin_launch(struct work *work);
void checking_end_launch(struct work *work); // Of one that has finished.
void checking_note_transfer(struct work *work);
void checking_note_free(struct work *work, const struct region *region);

// guards.c
bool guards_wanted(const struct work *work);
void guards_add(struct work *work, const footprint *touches);
bool guards_outlast(const struct request *request); // The call that it is for cannot have waited for any work.
void explain_guarded_fault(struct client *client);

// stream_races.c
void stream_order_destroy(struct stream_order *order);
void stream_order_submit(struct work *work, bool only_asks);
bool stream_order_follows(const struct work *work);
void stream_order_touch(struct work *work, footprint *touches); // Takes them over.
void stream_order_finish(struct work *work);
