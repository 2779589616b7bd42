// The library that warpstep loads into a program that runs on a real GPU. It stands between the program's own runtime
// and the real driver, notes modules and allocations, and holds the launches that could stop. It needs only libc.
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "cuda/launch_config.h"
#include "inject/link.h"
#include "protocol/tap.h"

#define EXPORT __attribute__((visibility("default")))

// Every argument of the driver's calls is an integer or a pointer, so on x86-64 one signature serves them all. The
// upper half of a 32-bit argument holds anything.
typedef uint64_t word;
typedef int driver_fn(word, word, word, word, word, word, word, word, word, word, word);
#define POINTER(type, value) ((type *)(uintptr_t)(value))

// hooks.c

struct hook {
    const char *name;
    driver_fn *replacement, *original;
    word since; // The version of CUDA from which cuGetProcAddress gives this form of the call.
};

struct call {
    struct hook *hook;
    word words[TAP_CALL_WORDS];
};

#define HOOK(symbol, since, handler) \
    EXPORT driver_fn symbol; \
    static struct hook hook_##symbol \
        __attribute__((used, section("warpstep_hooks"), aligned(8))) = {#symbol, symbol, NULL, since}; \
    int symbol(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k) \
    { \
        return handler(&(struct call){&hook_##symbol, {a, b, c, d, e, f, g, h, i, j, k}}); \
    }
// With its twin for per-thread default streams.
#define STREAM_HOOK(symbol, twin, since, handler) \
    HOOK(symbol, since, handler) HOOK(symbol##twin, MAX(since, 7000), handler)

int forward(const struct call *call);
void *driver_symbol(const char *name);
driver_fn *driver_function(const char *name); // Never null: one that the driver lacks fails.
int driver_call(driver_fn *function, const word *words);
// Calls the driver, with arguments that are already words.
#define DRIVE(name, ...) \
    ({ \
        static driver_fn *function_; \
        function_ = function_ ? function_ : driver_function(#name); \
        driver_call(function_, (word[TAP_CALL_WORDS]){__VA_ARGS__}); \
    })
#define AT(pointer) ((word)(uintptr_t)(pointer))
// A stream's handle, as the calls without a suffix understand it.
word plain_stream(const struct call *call, word stream);

// link.c

// What orders may need to know of the request that they are part of.
struct errand {
    const struct module *module;
    int (*launch)(const void *context);
    const void *context;
    int launch_status;
    bool launched, passes;
};

struct tap_shared_header *board(void); // Connects if need be.
// Guards the tables, and is never held while waiting.
void tables_lock(void);
bool tables_try_lock(void);
void tables_unlock(bool *unused);
#define TABLES_LOCKED __attribute__((cleanup(tables_unlock), unused)) bool tables_locked = (tables_lock(), true)
// Held for a request and all that leads up to it. It is recursive, and is taken before the tables' lock.
void line_lock(void);
void line_unlock(bool *unused);
#define LINE_LOCKED __attribute__((cleanup(line_unlock), unused)) bool line_locked = (line_lock(), true)
void wait_for_line(void);
bool line_is_busy(void);
// Needs the line. `errand` and `reply_payload`, which the caller frees, may be null.
struct reply converse(struct request request, const void *payload, struct errand *errand, void **reply_payload);
typedef int obey_fn(enum tap_command order, const word *payload, size_t size, struct errand *errand);
void send_request(struct link *link, struct request request, const void *payload);
struct reply await_reply(struct link *link, obey_fn *carry_out, struct errand *errand, void **reply_payload);
void add_note(struct tap_notification note);
void record_origin(uint64_t origin[ORIGIN_DEPTH]);
PRINTF_LIKE(1, 2) void notice(const char *format, ...);

// calls.c

// What a launch that faulted on the virtual GPU left, for every later call to give.
extern int sticky_status;
int watch(const struct call *call); // Forwards the call, and tells warpstep if it fails.
int outcome(const struct call *call, int status);
unsigned context_number(word *context); // Of the current one, or MOST_GPUS if there is none or there are too many.

word context_handle(word number);

// servant.c

void servant_start(void); // Under a debugger, and only once.

// allocations.c

void quarantine_forget(unsigned context);
bool is_capturing(word stream);
bool is_beyond_allocation(word address, word size);

// kernels.c

struct module {
    word handle;
    bool is_library, is_in_program, sent;
    const uint8_t *image;
    const uint8_t *const *linked; // The fatbins of the objects that it was linked from.
    uint8_t *copy;
    uint64_t number;
    VEC(struct kernel *) kernels;
    VEC(word) other_handles;
};

struct kernel {
    struct module *module;
    word handle;
    bool is_function; // As against a library's kernel, which is a function in each context.
    bool lacks_ptx;
    char *name;
    uint64_t passes_in; // A generation.
    struct kernel_parameter *parameters;
    size_t parameter_count;
    uint32_t parameter_bytes;
    uint64_t numbers[MOST_GPUS]; // By context, plus one.
};

struct kernel *kernel_of(word handle); // Null for one that the driver made by itself.
bool kernel_introduce(struct kernel *kernel, unsigned context, word stream);
void kernels_forget_context(unsigned context);
int module_variable(const struct module *module, const char *name, word *address_and_size);

int program_variable(const char *name, word *address_and_size); // Not one of a library's own.

// launches.c

struct launch {
    word function, stream;
    struct dim3 grid, block;
    uint32_t dynamic_shared;
    void **arguments, **extra;
    struct dim3 cluster;
    bool cooperative;
    const char *obstacle; // Why it cannot be held.
};

bool could_stop(word function);

// `natively` makes the launch on the GPU.
int hold_launch(const struct launch *launch, int (*natively)(const void *context), const void *context);
