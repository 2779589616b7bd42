// Both APIs: what a GPU can do with the memory of the host and of its peers, and how much a texture can hold.
#include "inject/shim/calls.h"
#include "inject/shim/devices.h"
#include "inject/shim/textures.h"

static enum status check_pair(int device, int peer)
{
    CHECK(device_check(device));
    CHECK(device_check(peer));
    REQUIRE(device != peer, INVALID_DEVICE);
    return SUCCESS;
}

BOTH_APIS(cudaDeviceGetP2PAttribute, cuDeviceGetP2PAttribute, (int *value, int attribute, int device, int peer),
          (value, attribute, device, peer))
{
    CHECK(check_pair(device, peer));
    bool is_supported = attribute == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED ||
                        attribute == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED ||
                        attribute == CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED;
    return store_result(value, is_supported);
}

static enum status give_capabilities(unsigned *results, const CUatomicOperation *operations, unsigned count,
                                     unsigned capabilities)
{
    REQUIRE(results && operations && count, INVALID_VALUE);
    for (unsigned i = 0; i < count; i++) {
        REQUIRE((unsigned)operations[i] <= CU_ATOMIC_OPERATION_FLOAT_MAX, INVALID_VALUE);
        results[i] = capabilities;
    }
    return SUCCESS;
}

// As on a PCI Express bus, no operation is promised to be atomic with the host's own.
BOTH_APIS(cudaDeviceGetHostAtomicCapabilities, cuDeviceGetHostAtomicCapabilities,
          (unsigned *results, const CUatomicOperation *operations, unsigned count, int device),
          (results, operations, count, device))
{
    CHECK(device_check(device));
    return give_capabilities(results, operations, count, 0);
}

// A peer's memory is no different from a GPU's own, so whatever atomic instruction exists works on it.
BOTH_APIS(cudaDeviceGetP2PAtomicCapabilities, cuDeviceGetP2PAtomicCapabilities,
          (unsigned *results, const CUatomicOperation *operations, unsigned count, int device, int peer),
          (results, operations, count, device, peer))
{
    unsigned all = CU_ATOMIC_CAPABILITY_SIGNED | CU_ATOMIC_CAPABILITY_UNSIGNED | CU_ATOMIC_CAPABILITY_REDUCTION |
                   CU_ATOMIC_CAPABILITY_SCALAR_32 | CU_ATOMIC_CAPABILITY_SCALAR_64 | CU_ATOMIC_CAPABILITY_SCALAR_128 |
                   CU_ATOMIC_CAPABILITY_VECTOR_32x4;
    CHECK(check_pair(device, peer));
    return give_capabilities(results, operations, count, all);
}

// The device's attributes say that no other device can write to its memory.
BOTH_APIS(cudaDeviceFlushGPUDirectRDMAWrites, cuFlushGPUDirectRDMAWrites, (void), ())
{
    return NOT_SUPPORTED;
}

// These are Hopper's limits.
RUNTIME(cudaDeviceGetTexture1DLinearMaxWidth, (size_t * width, const cudaChannelFormatDesc *format, int device),
        (width, format, device))
{
    const size_t most_texels = (size_t)1 << 30;
    const size_t most_bytes = (size_t)1 << 32;
    unsigned texel_size;
    CHECK(device_check(device));
    REQUIRE(width && format, INVALID_VALUE);
    CHECK(format_texel_size(*format, &texel_size));

    *width = MIN(most_texels, most_bytes / texel_size);
    return SUCCESS;
}

DRIVER_NO_CONTEXT(cuDeviceGetTexture1DLinearMaxWidth,
                  (size_t * width, CUarray_format format, unsigned channels, int device),
                  (width, format, channels, device))
{
    cudaChannelFormatDesc description = format_from_driver(format, channels);
    return do_cudaDeviceGetTexture1DLinearMaxWidth(width, &description, device);
}
