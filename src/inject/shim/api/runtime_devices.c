// The runtime API: errors, and devices and their settings.
#include <stdio.h>

#include "base/text.h"
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/contexts.h"
#include "inject/shim/devices.h"
#include "inject/shim/streams.h"
#include "inject/shim/threads.h"
#include "inject/shim/visible_devices.h"

// A runtime that could not start never stops saying so.
static enum status peek_at_error(void)
{
    return this_thread.last_error ? this_thread.last_error : visible_devices_problem();
}
ENTRY_POINT(cudaPeekAtLastError, peek_at_error);

static enum status take_error(void)
{
    enum status status = peek_at_error();
    this_thread.last_error = SUCCESS;
    return status;
}
ENTRY_POINT(cudaGetLastError, take_error);

// This call needs no GPU.
static enum status get_driver_version(int *version)
{
    return runtime_call_end(store_result(version, DRIVER_VERSION));
}
ENTRY_POINT(cudaDriverGetVersion, get_driver_version);

RUNTIME(cudaGetDeviceCount, (int *count), (count))
{
    return store_result(count, (int)device_count());
}

RUNTIME(cudaGetDevice, (int *device), (device))
{
    return store_result(device, (int)this_thread.device);
}

RUNTIME(cudaSetDevice, (int device), (device))
{
    CHECK(device_check(device));
    CHECK(context_set_current(primary_context((unsigned)device)));
    context_provide();
    return SUCCESS;
}

RUNTIME(cudaInitDevice, (int device, unsigned device_flags, unsigned flags), (device, device_flags, flags))
{
    CHECK(device_check(device));
    struct shim_context *context = primary_context((unsigned)device);
    if (flags & cudaInitDeviceFlagsAreValid) {
        CHECK(context_check_flags(device_flags));
        context->flags = device_flags;
    }

    context->is_held_by_runtime = true;
    return SUCCESS;
}

// Every virtual GPU is free to use, so a thread that has yet to choose gets the first in the list.
RUNTIME(cudaSetValidDevices, (const int *devices, int count), (devices, count))
{
    REQUIRE(count >= 0 && (unsigned)count <= device_count() && (devices || !count), INVALID_VALUE);
    for (int i = 0; i < count; i++)
        CHECK(device_check(devices[i]));

    if (count && !current_context())
        this_thread.device = (unsigned)devices[0];
    return SUCCESS;
}

RUNTIME(cudaChooseDevice, (int *device), (device))
{
    return store_result(device, 0); // They are all alike.
}

RUNTIME(cudaGetDeviceProperties, (void *properties, int device), (properties, device))
{
    REQUIRE(properties, INVALID_VALUE);
    CHECK(device_check(device));

    // CUDA 12 keeps the name without a suffix for programs that were compiled with CUDA 11's layout.
    unsigned layout_version = current_call->version;
    if (layout_version == 12 && !ends_with(current_call->name, "_v2"))
        layout_version = 11;
    device_properties(properties, device, layout_version);
    return SUCCESS;
}
RUNTIME_ALIAS(cudaGetDeviceProperties_v2, cudaGetDeviceProperties);

RUNTIME(cudaDeviceGetAttribute, (int *value, int attribute, int device), (value, attribute, device))
{
    return device_attribute(attribute, device, value);
}

BOTH_APIS(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId, (char *text, int size, int device), (text, size, device))
{
    REQUIRE(text && size > 0, INVALID_VALUE);
    CHECK(device_check(device));
    snprintf(text, (size_t)size, "0000:%02X:00.0", device_bus(device));
    return SUCCESS;
}

// The text is DOMAIN:BUS:DEVICE.FUNCTION, and the domain may be left out.
BOTH_APIS(cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId, (int *device, const char *text), (device, text))
{
    REQUIRE(text && strchr(text, ':'), INVALID_VALUE);
    bool has_domain = strchr(text, ':') != strrchr(text, ':');
    const char *bus_text = has_domain ? strchr(text, ':') + 1 : text;
    unsigned long bus = strtoul(bus_text, NULL, 16);

    for (int each = 0; each < (int)device_count(); each++)
        if (device_bus(each) == bus)
            return store_result(device, each);
    return INVALID_DEVICE;
}

RUNTIME(cudaDeviceSynchronize, (void), ())
{
    return device_wait();
}
RUNTIME_ALIAS(cudaThreadSynchronize, cudaDeviceSynchronize);

RUNTIME(cudaDeviceReset, (void), ())
{
    return primary_context_reset(this_thread.device);
}
RUNTIME_ALIAS(cudaThreadExit, cudaDeviceReset);

RUNTIME(cudaSetDeviceFlags, (unsigned flags), (flags))
{
    CHECK(context_check_flags(flags));
    primary_context(this_thread.device)->flags = flags & ~(unsigned)CU_CTX_MAP_HOST;
    return SUCCESS;
}

RUNTIME(cudaGetDeviceFlags, (int *flags), (flags))
{
    const struct shim_context *context = current_context();
    if (context)
        return store_result(flags, (int)context_flags(context));
    return store_result(flags, (int)primary_context(this_thread.device)->flags | CU_CTX_MAP_HOST);
}

RUNTIME(cudaDeviceSetLimit, (CUlimit limit, size_t value), (limit, value))
{
    return device_set_limit(limit, value);
}

RUNTIME(cudaDeviceGetLimit, (size_t * value, CUlimit limit), (value, limit))
{
    return device_get_limit(value, limit);
}

// These tune caches or drive a profiler, and change no result.
BOTH_APIS(cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache, (void), ())
{
    return session()->sticky_status;
}
RUNTIME_ALIAS(cudaProfilerStart, cudaCtxResetPersistingL2Cache);
RUNTIME_ALIAS(cudaProfilerStop, cudaCtxResetPersistingL2Cache);

BOTH_APIS(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, (CUfunc_cache preference), (preference))
{
    struct shim_context *context = NULL;
    CHECK(context_find(&context));
    REQUIRE((unsigned)preference <= CU_FUNC_CACHE_PREFER_EQUAL, INVALID_VALUE);
    context->cache_preference = preference;
    return session()->sticky_status;
}

BOTH_APIS(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, (int *preference), (preference))
{
    struct shim_context *context = NULL;
    CHECK(context_find(&context));
    return store_result(preference, (int)context->cache_preference);
}

// The banks of shared memory have four bytes, whatever is asked for.
BOTH_APIS(cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig, (CUsharedconfig config), (config))
{
    REQUIRE((unsigned)config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE, INVALID_VALUE);
    return session()->sticky_status;
}

BOTH_APIS(cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig, (int *config), (config))
{
    return store_result(config, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
}

RUNTIME(cudaDeviceCanAccessPeer, (int *can, int device, int peer), (can, device, peer))
{
    return device_can_access_peer(can, device, peer);
}

RUNTIME(cudaDeviceEnablePeerAccess, (int peer, unsigned flags), (peer, flags))
{
    REQUIRE(!flags, INVALID_VALUE);
    return device_set_peer_access(peer, true);
}

RUNTIME(cudaDeviceDisablePeerAccess, (int peer), (peer))
{
    return device_set_peer_access(peer, false);
}
