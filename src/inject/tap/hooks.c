// Gets between the program and the driver. A program may link to the driver's functions, look them up with dlsym, or
// ask cuGetProcAddress for them, as the CUDA runtime does. Each way leads to the hooks.
#include <dlfcn.h>

#include "inject/attach.h"
#include "inject/tap/tap.h"

enum { LEGACY_DEFAULT_STREAM = 1, PER_THREAD_DEFAULT_STREAM = 2 };

// The linker makes these for the section.
extern struct hook __start_warpstep_hooks[], __stop_warpstep_hooks[]; // NOLINT(*-reserved-identifier)
#define EACH_HOOK(hook) for (struct hook * (hook) = __start_warpstep_hooks; (hook) < __stop_warpstep_hooks; (hook)++)

typedef void *lookup_fn(void *library, const char *name);

static lookup_fn *real_dlsym(void)
{
    static lookup_fn *function;
    if (!function)
        function = (lookup_fn *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return function;
}

void *driver_symbol(const char *name)
{
    static void *driver;
    if (!driver)
        driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return driver ? real_dlsym()(driver, name) : NULL;
}

static int lacking(void)
{
    return NOT_SUPPORTED;
}

// The virtual GPU may be standing in for the driver: see shim/through_tap.c.
driver_fn *driver_function(const char *name)
{
    bool (*refuses)(const char *) = getenv(SOCKET_VARIABLE) ? driver_symbol("warpstep_refuses") : NULL;
    void *function = refuses && refuses(name) ? NULL : driver_symbol(name);
    return (driver_fn *)(function ? function : (void *)lacking);
}

int driver_call(driver_fn *function, const word *words)
{
    return function(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7], words[8], words[9],
                    words[10]);
}

int forward(const struct call *call)
{
    struct hook *hook = call->hook;
    if (!hook->original)
        hook->original = driver_function(hook->name);
    return driver_call(hook->original, call->words);
}

static bool is_per_thread(const struct hook *hook)
{
    return strstr(hook->name, "_pt") != NULL;
}

word plain_stream(const struct call *call, word stream)
{
    return !stream && is_per_thread(call->hook) ? PER_THREAD_DEFAULT_STREAM : stream;
}

static struct hook *hook_named(const char *name)
{
    EACH_HOOK(hook)
    if (string_equal(hook->name, name))
        return hook;
    return NULL;
}

static void *look_up_hooked(void *library, const char *name)
{
    void *found = real_dlsym()(library, name);
    return found && found == driver_symbol(name) ? (void *)hook_named(name)->replacement : found;
}

lookup_fn *choose_lookup(void *library, const char *name);
__attribute__((used)) lookup_fn *choose_lookup(void *library, const char *name)
{
    return library != RTLD_NEXT && name && starts_with(name, "cu") && hook_named(name) ? look_up_hooked : real_dlsym();
}

// What dlsym finds depends on its return address, so the real one must be reached by a jump.
__asm__(".pushsection .text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        "    push %rdi\n"
        "    push %rsi\n"
        "    push %rsi\n"
        "    call choose_lookup\n"
        "    pop %rsi\n"
        "    pop %rsi\n"
        "    pop %rdi\n"
        "    jmp *%rax\n"
        ".size dlsym, . - dlsym\n"
        ".popsection");

// The driver says which form of a call it gave: the one that it gives again for that form's own version and flags.
static bool stands_for(const struct hook *hook, const char *name, const void *function)
{
    size_t length = strlen(name);
    if (strncmp(hook->name, name, length) != 0 || (hook->name[length] && hook->name[length] != '_'))
        return false;
    void *same = NULL;
    DRIVE(cuGetProcAddress, AT(name), AT(&same), hook->since,
          is_per_thread(hook) ? PER_THREAD_DEFAULT_STREAM : LEGACY_DEFAULT_STREAM);
    return same == function || driver_symbol(hook->name) == function;
}

static int get_address(const struct call *call)
{
    int status = forward(call);
    void **function = POINTER(void *, call->words[1]);
    if (status != SUCCESS || !*function)
        return status;
    bool per_thread = call->words[3] & PER_THREAD_DEFAULT_STREAM;
    struct hook *chosen = NULL;
    EACH_HOOK(hook)
    if (stands_for(hook, POINTER(const char, call->words[0]), *function) &&
        (!chosen || is_per_thread(hook) == per_thread))
        chosen = hook;
    if (chosen)
        *function = (void *)chosen->replacement;
    return SUCCESS;
}
HOOK(cuGetProcAddress, 11030, get_address)
HOOK(cuGetProcAddress_v2, 12000, get_address)

// Each object calls this as it starts, which lets a debugger bind breakpoints in its host code.
EXPORT void __gmon_start__(void); // NOLINT(*-reserved-identifier)
void __gmon_start__(void)         // NOLINT(*-reserved-identifier)
{
    void (*next)(void) = (void (*)(void))real_dlsym()(RTLD_NEXT, "__gmon_start__");
    if (next) // The shim, as a stand-in for the driver.
        next();
    else if (!line_is_busy()) // The driver loads its compiler during an order, while warpstep waits.
        request_attach_after_loads();
}
