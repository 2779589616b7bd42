// The runtime API: errors, and devices and their settings.
#include <stdio.h>

#include "base/text.h"
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/devices.h"
#include "inject/shim/streams.h"
#include "inject/shim/threads.h"

static enum status peek_at_error(void)
{
    return this_thread.last_error;
}
ENTRY_POINT(cudaPeekAtLastError, peek_at_error);

static enum status take_error(void)
{
    enum status status = peek_at_error();
    this_thread.last_error = SUCCESS;
    return status;
}
ENTRY_POINT(cudaGetLastError, take_error);

RUNTIME(cudaDriverGetVersion, (int *version), (version))
{
    return store_result(version, DRIVER_VERSION);
}

RUNTIME(cudaGetDeviceCount, (int *count), (count))
{
    return store_result(count, (int)session()->model.count);
}

RUNTIME(cudaGetDevice, (int *device), (device))
{
    return store_result(device, (int)this_thread.device);
}

RUNTIME(cudaSetDevice, (int device), (device))
{
    CHECK(device_check(device));
    this_thread.device = (unsigned)device;
    return SUCCESS;
}

RUNTIME(cudaInitDevice, (int device), (device))
{
    return device_check(device);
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

// A device's bus is its number plus one.
BOTH_APIS(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId, (char *text, int size, int device), (text, size, device))
{
    REQUIRE(text && size > 0, INVALID_VALUE);
    snprintf(text, (size_t)size, "0000:%02X:00.0", device + 1);
    return device_check(device);
}

// The text is DOMAIN:BUS:DEVICE.FUNCTION, and the domain may be left out.
BOTH_APIS(cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId, (int *device, const char *text), (device, text))
{
    REQUIRE(text && strchr(text, ':'), INVALID_VALUE);
    bool has_domain = strchr(text, ':') != strrchr(text, ':');
    const char *bus_text = has_domain ? strchr(text, ':') + 1 : text;
    int bus = (uint8_t)strtoul(bus_text, NULL, 16);

    CHECK(device_check(bus - 1));
    return store_result(device, bus - 1);
}

RUNTIME(cudaDeviceSynchronize, (void), ())
{
    return device_wait();
}
RUNTIME_ALIAS(cudaThreadSynchronize, cudaDeviceSynchronize);

RUNTIME(cudaDeviceReset, (void), ())
{
    return device_reset();
}
RUNTIME_ALIAS(cudaThreadExit, cudaDeviceReset);

static unsigned device_flags[MOST_GPUS];

RUNTIME(cudaSetDeviceFlags, (unsigned flags), (flags))
{
    REQUIRE(flags <= cudaDeviceMask, INVALID_VALUE);
    device_flags[this_thread.device] = flags;
    return SUCCESS;
}

RUNTIME(cudaGetDeviceFlags, (int *flags), (flags))
{
    return store_result(flags, (int)device_flags[this_thread.device] | cudaDeviceMapHost);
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
BOTH_APIS(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, (void), ())
{
    return session()->sticky_status;
}
RUNTIME_ALIAS(cudaDeviceSetSharedMemConfig, cudaDeviceSetCacheConfig);
RUNTIME_ALIAS(cudaCtxResetPersistingL2Cache, cudaDeviceSetCacheConfig);
RUNTIME_ALIAS(cudaProfilerStart, cudaDeviceSetCacheConfig);
RUNTIME_ALIAS(cudaProfilerStop, cudaDeviceSetCacheConfig);
DRIVER_ALIAS(cuCtxSetSharedMemConfig, cuCtxSetCacheConfig);
DRIVER_ALIAS(cuCtxResetPersistingL2Cache, cuCtxSetCacheConfig);

BOTH_APIS(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, (int *config), (config))
{
    return store_result(config, CU_FUNC_CACHE_PREFER_NONE);
}

BOTH_APIS(cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig, (int *config), (config))
{
    return store_result(config, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
}

RUNTIME(cudaDeviceCanAccessPeer, (int *can, int device, int peer), (can, device, peer))
{
    return device_can_access_peer(can, device, peer);
}

BOTH_APIS(cudaDeviceGetP2PAttribute, cuDeviceGetP2PAttribute, (int *value, int attribute, int device, int peer),
          (value, attribute, device, peer))
{
    CHECK(device_check(device));
    CHECK(device_check(peer));
    REQUIRE(device != peer, INVALID_DEVICE);

    bool is_supported = attribute == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED ||
                        attribute == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED ||
                        attribute == CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED;
    return store_result(value, is_supported);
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
