// The driver API: start-up, errors and devices.
#include "inject/shim/calls.h"
#include "inject/shim/contexts.h"
#include "inject/shim/devices.h"
#include "inject/shim/error_names.h"
#include "inject/shim/memory.h"
#include "inject/shim/visible_devices.h"

DRIVER_BEFORE_INIT(cuInit, unsigned flags)
{
    REQUIRE(!flags, INVALID_VALUE);
    return driver_initialize();
}

DRIVER_BEFORE_INIT(cuDriverGetVersion, int *version)
{
    return store_result(version, DRIVER_VERSION);
}

DRIVER_BEFORE_INIT(cuGetErrorName, enum status status, const char **name)
{
    REQUIRE(name, INVALID_VALUE);
    *name = error_names_of(status).driver_name;
    return *name ? SUCCESS : INVALID_VALUE;
}

DRIVER_BEFORE_INIT(cuGetErrorString, enum status status, const char **meaning)
{
    REQUIRE(meaning, INVALID_VALUE);
    *meaning = error_names_of(status).meaning;
    return *meaning ? SUCCESS : INVALID_VALUE;
}

DRIVER_NO_CONTEXT(cuDeviceGetCount, (int *count), (count))
{
    return store_result(count, (int)device_count());
}

DRIVER_NO_CONTEXT(cuDeviceGet, (int *device, int ordinal), (device, ordinal))
{
    CHECK(device_check(ordinal));
    return store_result(device, ordinal);
}

DRIVER_NO_CONTEXT(cuDeviceGetName, (char *name, int size, int device), (name, size, device))
{
    REQUIRE(name && size > 0, INVALID_VALUE);
    device_name(name, (size_t)size);
    return device_check(device);
}

DRIVER_NO_CONTEXT(cuDeviceGetUuid, (CUuuid * uuid, int device), (uuid, device))
{
    REQUIRE(uuid, INVALID_VALUE);
    CHECK(device_check(device));
    *uuid = device_uuid(device);
    return SUCCESS;
}
DRIVER_ALIAS(cuDeviceGetUuid_v2, cuDeviceGetUuid);

DRIVER_NO_CONTEXT(cuDeviceGetAttribute, (int *value, int attribute, int device), (value, attribute, device))
{
    return device_attribute(attribute, device, value);
}

DRIVER_NO_CONTEXT(cuDeviceGetProperties, (CUdevprop * properties, int device), (properties, device))
{
    REQUIRE(properties, INVALID_VALUE);
    CHECK(device_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, device, &properties->maxThreadsPerBlock));
    for (int axis = 0; axis < 3; axis++) {
        CHECK(device_attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis, device, &properties->maxThreadsDim[axis]));
        CHECK(device_attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis, device, &properties->maxGridSize[axis]));
    }

    CHECK(device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, device, &properties->sharedMemPerBlock));
    CHECK(device_attribute(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, device, &properties->totalConstantMemory));
    CHECK(device_attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE, device, &properties->SIMDWidth));
    CHECK(device_attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH, device, &properties->memPitch));
    CHECK(device_attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, device, &properties->regsPerBlock));
    CHECK(device_attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, device, &properties->clockRate));
    CHECK(device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, device, &properties->textureAlign));
    return SUCCESS;
}

DRIVER_NO_CONTEXT(cuDeviceComputeCapability, (int *major, int *minor, int device), (major, minor, device))
{
    CHECK(device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device, major));
    return device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device, minor);
}

DRIVER_NO_CONTEXT(cuDeviceTotalMem_v2, (size_t * size, int device), (size, device))
{
    CHECK(device_check(device));
    return memory_usage(NULL, size);
}

DRIVER_NO_CONTEXT(cuDeviceCanAccessPeer, (int *can, int device, int peer), (can, device, peer))
{
    return device_can_access_peer(can, device, peer);
}

DRIVER_NO_CONTEXT(cuProfilerStart, (void), ())
{
    return SUCCESS;
}
DRIVER_ALIAS(cuProfilerStop, cuProfilerStart);
