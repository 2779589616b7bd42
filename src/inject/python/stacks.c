#include "inject/python/stacks.h"

#include <link.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "inject/link.h"
#include "inject/python/frame_file.h"
#include "inject/python/interpreter.h"
#include "inject/python/layout.h"

enum { CACHE_BITS = 14 };

// The stacks that have been seen lately, by their keys. A slot is read and written without a lock. Its `check` is the
// key and the entry together, so one that two threads have each half written matches no key.
static struct slot {
    uint64_t check, entry;
} cache[1 << CACHE_BITS];

// A key is made of addresses, and new code may lie where freed code did. So it has this too, which counts the events
// that bring new code.
static uint64_t code_generation;

static bool has_met_interpreter;
static uintptr_t interpreter_start, interpreter_end;

// The threads that are in `backward`. Their stacks are combined by exclusive or, which leaves that of the only one.
static unsigned waiting_count;
static uint64_t waiting_stacks;

// The interpreter

static int find_interpreter(struct dl_phdr_info *object, size_t size, void *unused)
{
    uintptr_t inside = (uintptr_t)PyRun_SimpleStringFlags;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && inside - start < segment->p_memsz) {
            interpreter_start = start;
            interpreter_end = start + segment->p_memsz;
        }
    }
    return interpreter_end != 0;
}

bool is_interpreter_code(uintptr_t address)
{
    return address >= interpreter_start && address < interpreter_end;
}

static bool brings_new_code(const char *event)
{
    return string_equal(event, "exec") || string_equal(event, "compile") || string_equal(event, "code.__new__") ||
           string_equal(event, "function.__new__") || starts_with(event, "marshal.load");
}

void python_stacks_hear(const char *event)
{
    if (brings_new_code(event))
        __atomic_add_fetch(&code_generation, 1, __ATOMIC_RELAXED);

    // Only the agent raises this, from a frame by which the layout can be tested.
    if (!has_met_interpreter && string_equal(event, "warpstep.start")) {
        has_met_interpreter = true;
        dl_iterate_phdr(find_interpreter, NULL);
        layout_learn();
    }
}

// Threads that work for another

static bool is_autograd_thread(void)
{
    static __thread char name[16];
    if (!name[0])
        prctl(PR_GET_NAME, name);
    return starts_with(name, "pt_autograd");
}

// If several threads wait, it cannot be told whose work this is.
static uint64_t stack_that_waits_for_thread(void)
{
    if (__atomic_load_n(&waiting_count, __ATOMIC_ACQUIRE) != 1 || !is_autograd_thread())
        return 0;

    uint64_t stack = __atomic_load_n(&waiting_stacks, __ATOMIC_ACQUIRE);
    return __atomic_load_n(&waiting_count, __ATOMIC_ACQUIRE) == 1 ? stack : 0;
}

static void *call_and_wait(void *function, void *arguments, void *keywords)
{
    // An autograd thread does a nested `backward` itself, as for a checkpoint.
    if (is_autograd_thread())
        return PyObject_Call(function, arguments, keywords);

    uint64_t stack = python_stack_capture();
    __atomic_add_fetch(&waiting_count, 1, __ATOMIC_SEQ_CST);
    __atomic_xor_fetch(&waiting_stacks, stack, __ATOMIC_SEQ_CST);

    void *result = PyObject_Call(function, arguments, keywords);

    __atomic_xor_fetch(&waiting_stacks, stack, __ATOMIC_SEQ_CST);
    __atomic_sub_fetch(&waiting_count, 1, __ATOMIC_SEQ_CST);
    return result;
}

void *warpstep_wrap_backward(void *function)
{
    static struct python_method method = {"_engine_run_backward", call_and_wait, TAKES_ARGUMENTS_AND_KEYWORDS, NULL};
    return PyCFunction_NewEx(&method, function, NULL);
}

// Capturing

static uint64_t mix(uint64_t key, uint64_t word)
{
    __uint128_t product = (__uint128_t)(key ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t key_of_stack(struct frame_walk walk, uint64_t caller)
{
    uint64_t key = mix(mix(0, pthread_self()), caller);
    key = mix(key, __atomic_load_n(&code_generation, __ATOMIC_RELAXED));

    struct running_frame frame;
    while (frame_walk_next(&walk, &frame))
        key = mix(mix(key, (uintptr_t)frame.code), frame.instruction);
    return key;
}

static void tell_of_unknown_python(void)
{
    static bool has_told;
    if (!has_met_interpreter || __atomic_exchange_n(&has_told, true, __ATOMIC_RELAXED))
        return;

    const char *version = Py_GetVersion();
    notice("this build of Python %.*s is not one that warpstep knows, so stacks have no Python lines. The usual "
           "builds of 3.9 to 3.14 have them.",
           (int)strcspn(version, " "), version);
}

uint64_t python_stack_capture(void)
{
    if (!layout_is_known()) {
        tell_of_unknown_python();
        return 0;
    }

    uint64_t caller = stack_that_waits_for_thread();
    struct frame_walk walk = frame_walk_begin();
    if (!walk.next || !frame_file_open())
        return caller;

    uint64_t key = key_of_stack(walk, caller);
    struct slot *slot = &cache[key >> (64 - CACHE_BITS)];
    uint64_t entry = __atomic_load_n(&slot->entry, __ATOMIC_RELAXED);
    if ((__atomic_load_n(&slot->check, __ATOMIC_RELAXED) ^ entry) == key)
        return entry;

    entry = frame_file_add_stack(walk, caller);
    __atomic_store_n(&slot->entry, entry, __ATOMIC_RELAXED);
    __atomic_store_n(&slot->check, key ^ entry, __ATOMIC_RELAXED);
    return entry;
}
