// Finds the real driver's functions. In tests, the shim stands in for the driver.
#include "inject/tap/driver.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "inject/origin.h"
#include "inject/stand_in.h"

dlsym_fn *real_dlsym(void)
{
    static dlsym_fn *function;
    if (!function)
        function = (dlsym_fn *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return function;
}

void *driver_symbol(const char *name)
{
    static void *driver;
    if (!driver)
        driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return driver ? real_dlsym()(driver, name) : NULL;
}

// Gives null with a real driver.
static void *stand_in_symbol(const char *name)
{
    return getenv(SOCKET_VARIABLE) ? driver_symbol(name) : NULL;
}

static enum status missing_function(void)
{
    return NOT_SUPPORTED;
}

void *driver_function(const char *name)
{
    warpstep_refuses_fn *stand_in_refuses = stand_in_symbol("warpstep_refuses");
    if (stand_in_refuses && stand_in_refuses(name))
        return missing_function;

    void *function = driver_symbol(name);
    return function ? function : (void *)missing_function;
}

// Every argument of the driver's functions is an integer or a pointer, and on x86-64 a function ignores arguments
// beyond its own. So one signature serves them all.
enum status driver_call_for_device(const struct tap_call *call)
{
    typedef enum status any_driver_fn(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                                      uint64_t, uint64_t, uint64_t);
    static_assert(TAP_CALL_WORDS == 11, "every argument must be passed on");

    any_driver_fn *function = driver_function(call->function);
    const uint64_t *a = call->arguments;
    return function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
}

void record_caller(uint64_t origin[ORIGIN_DEPTH])
{
    warpstep_has_code_at_fn *is_in_stand_in = stand_in_symbol("warpstep_has_code_at");
    origin_record(origin, is_in_stand_in);
}
