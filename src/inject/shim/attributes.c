// What the virtual GPU says about itself, and its settings.
#include <stdio.h>

#include "inject/shim/shim.h"

enum { LAST_ATTRIBUTE = 147, NONE = -1 };

// clang-format off
// The fields of cudaDeviceProp from totalGlobalMem on, in order: the attribute that gives each its value, and the value.
// Flags: WIDE is a size_t, and OLD went with CUDA 13.
enum { WIDE = 1, OLD = 2, UNLISTED = 4 };
#define PROPERTIES(X) \
    X(NONE, WIDE, model->memory)                      /* totalGlobalMem */ \
    X(8, WIDE, DEFAULT_SHARED_LIMIT)                  /* sharedMemPerBlock */ \
    X(12, 0, REGISTERS_PER_BLOCK) X(10, 0, 32)        /* regsPerBlock, warpSize */ \
    X(11, WIDE, INT32_MAX)                            /* memPitch */ \
    X(1, 0, MOST_BLOCK_THREADS)                       /* maxThreadsPerBlock */ \
    X(2, 0, 1024) X(3, 0, 1024) X(4, 0, 64)           /* maxThreadsDim */ \
    X(5, 0, INT32_MAX) X(6, 0, 65535) X(7, 0, 65535)  /* maxGridSize */ \
    X(13, OLD, 1000000)                               /* clockRate */ \
    X(9, WIDE, 65536)                                 /* totalConstMem */ \
    X(75, 0, model->architecture / 10)                /* major */ \
    X(76, 0, model->architecture % 10)                /* minor */ \
    X(14, WIDE, PITCH_ALIGNMENT) X(51, WIDE, 32)      /* textureAlignment, texturePitchAlignment */ \
    X(15, OLD, 1)                                     /* deviceOverlap */ \
    X(16, 0, model->multiprocessors)                  /* multiProcessorCount */ \
    X(17, OLD, 0) X(18, 0, 0) X(19, 0, 1)             /* kernelExecTimeoutEnabled, integrated, canMapHostMemory */ \
    X(20, OLD, 0)                                     /* computeMode */ \
    X(21, 0, 131072) X(77, 0, 32768)                  /* maxTexture1D, maxTexture1DMipmap */ \
    X(69, OLD, 1 << 28)                               /* maxTexture1DLinear */ \
    X(22, 0, 131072) X(23, 0, 65536)                  /* maxTexture2D */ \
    X(73, 0, 32768) X(74, 0, 32768)                   /* maxTexture2DMipmap */ \
    X(70, 0, 131072) X(71, 0, 65000) X(72, 0, 2097120) /* maxTexture2DLinear */ \
    X(45, 0, 32768) X(46, 0, 32768)                   /* maxTexture2DGather */ \
    X(24, 0, 16384) X(25, 0, 16384) X(26, 0, 16384)   /* maxTexture3D */ \
    X(47, 0, 8192) X(48, 0, 8192) X(49, 0, 32768)     /* maxTexture3DAlt */ \
    X(52, 0, 32768)                                   /* maxTextureCubemap */ \
    X(42, 0, 32768) X(43, 0, 2048)                    /* maxTexture1DLayered */ \
    X(27, 0, 32768) X(28, 0, 32768) X(29, 0, 2048)    /* maxTexture2DLayered */ \
    X(53, 0, 32768) X(54, 0, 2046)                    /* maxTextureCubemapLayered */ \
    X(55, 0, 32768) X(56, 0, 131072) X(57, 0, 65536)  /* maxSurface1D, maxSurface2D */ \
    X(58, 0, 16384) X(59, 0, 16384) X(60, 0, 16384)   /* maxSurface3D */ \
    X(61, 0, 32768) X(62, 0, 2048)                    /* maxSurface1DLayered */ \
    X(63, 0, 32768) X(64, 0, 32768) X(65, 0, 2048)    /* maxSurface2DLayered */ \
    X(66, 0, 32768) X(67, 0, 32768) X(68, 0, 2046)    /* maxSurfaceCubemap, maxSurfaceCubemapLayered */ \
    X(30, WIDE, PITCH_ALIGNMENT)                      /* surfaceAlignment */ \
    X(31, 0, 1) X(32, 0, 0)                           /* concurrentKernels, ECCEnabled */ \
    X(33, 0, device + 1) X(34, 0, 0) X(50, 0, 0)      /* pciBusID, pciDeviceID, pciDomainID */ \
    X(35, 0, 0) X(40, 0, 2) X(41, 0, 1)               /* tccDriver, asyncEngineCount, unifiedAddressing */ \
    X(36, OLD, 1000000) X(37, 0, 256)                 /* memoryClockRate, memoryBusWidth */ \
    X(38, 0, 4 << 20) X(108, 0, ampere * (3 << 20))   /* l2CacheSize, persistingL2CacheMaxSize */ \
    X(39, 0, model->threads_per_multiprocessor)       /* maxThreadsPerMultiProcessor */ \
    X(78, 0, 1) X(79, 0, 1) X(80, 0, 1)               /* streamPrioritiesSupported, global and local L1CacheSupported */ \
    X(81, WIDE, model->shared_per_multiprocessor)     /* sharedMemPerMultiprocessor */ \
    X(82, 0, REGISTERS_PER_BLOCK) X(83, 0, 1)         /* regsPerMultiprocessor, managedMemory */ \
    X(84, 0, 0) X(85, 0, 0) X(86, 0, 0)               /* isMultiGpuBoard, multiGpuBoardGroupID, hostNativeAtomicSupported */ \
    X(87, OLD, 2) X(88, 0, 0)                         /* singleToDoublePrecisionPerfRatio, pageableMemoryAccess */ \
    X(89, 0, 1) X(90, 0, 1) X(91, 0, 1)               /* concurrentManagedAccess, computePreemption, canUseHostPointer */ \
    X(95, 0, 1) X(96, OLD, 0)                         /* cooperativeLaunch, cooperativeMultiDeviceLaunch */ \
    X(97, WIDE, model->shared_per_block)              /* sharedMemPerBlockOptin */ \
    X(100, 0, 0) X(101, 0, 0)                         /* ...UsesHostPageTables, directManagedMemAccessFromHost */ \
    X(106, 0, model->blocks_per_multiprocessor)       /* maxBlocksPerMultiProcessor */ \
    X(109, 0, ampere * 134217728)                     /* accessPolicyMaxWindowSize */ \
    X(111, WIDE, model->shared_reserved)              /* reservedSharedMemPerBlock, the last in CUDA 11 */ \
    X(99, 0, 1) X(112, 0, 0) X(113, 0, 1)             /* hostRegisterSupported, sparseCudaArray, hostRegisterReadOnly */ \
    X(114, 0, 0) X(115, 0, 1)                         /* timelineSemaphoreInteropSupported, memoryPoolsSupported */ \
    X(116, 0, 0) X(117, 0, 0) X(118, 0, 0)            /* gpuDirectRDMA... */ \
    X(119, 0, 1) X(121, 0, 0) X(125, 0, 1)            /* memoryPoolSupportedHandleTypes, deferredMapping, ipcEventSupported */ \
    X(120, 0, model->architecture >= 90)              /* clusterLaunch */ \
    X(102, UNLISTED, 1) X(103, UNLISTED, 1)           /* virtual memory management, shared by file descriptor */ \
    X(126, UNLISTED, 1)                               /* memSyncDomainCount */

#define DESCRIBE(attribute, flags, value) {attribute, flags},
#define EVALUATE(attribute, flags, value) (uint64_t)(value),

static const struct {
    int attribute;
    unsigned flags;
} properties[] = {PROPERTIES(DESCRIBE)};
// clang-format on

static uint64_t property_value(size_t index, int device)
{
    const struct gpu_model *model = &session()->model;
    int ampere = model->architecture >= 80;
    const uint64_t values[] = {PROPERTIES(EVALUATE)};
    return values[index];
}

enum status device_check(int device)
{
    return device >= 0 && (unsigned)device < session()->model.count ? SUCCESS : INVALID_DEVICE;
}

// An attribute with no entry is a feature that the virtual GPU lacks.
enum status device_attribute(int attribute, int device, int *value)
{
    CHECK(device_check(device));
    REQUIRE(value && attribute > 0 && attribute <= LAST_ATTRIBUTE, INVALID_VALUE);
    *value = 0;
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        if (properties[i].attribute == attribute)
            *value = (int)property_value(i, device);
    return SUCCESS;
}

void device_name(char *name, size_t size)
{
    snprintf(name, size, "warpstep virtual GPU (sm_%u)", session()->model.architecture);
}

void device_uuid(int device, uint8_t uuid[16])
{
    memcpy(uuid, "warpstep-device", 16);
    uuid[15] = (uint8_t)device;
}

void device_properties(void *result, int device, unsigned version)
{
    enum { NAME_SIZE = 256, FIRST_PROPERTY = 288 };
    size_t size = version >= 13 ? 1008 : version == 12 ? 1032 : 728, offset = FIRST_PROPERTY;
    uint8_t *bytes = memset(result, 0, size);
    device_name(result, NAME_SIZE);
    device_uuid(device, bytes + NAME_SIZE);
    for (size_t i = 0; i < COUNT_OF(properties) && offset < size; i++) {
        if (properties[i].flags & UNLISTED || (properties[i].flags & OLD && version >= 13))
            continue;
        size_t field = properties[i].flags & WIDE ? sizeof(size_t) : sizeof(int);
        offset = align_up(offset, field);
        memcpy(bytes + offset, &(uint64_t){property_value(i, device)}, field);
        offset += field;
    }
}

enum { LIMIT_STACK, LIMIT_HEAP = 2, LIMIT_COUNT = 7 };

static struct settings {
    size_t limits[LIMIT_COUNT];
    unsigned limits_set, peers;
} settings[MOST_GPUS];

enum status device_get_limit(size_t *value, int limit)
{
    static const size_t defaults[LIMIT_COUNT] = {1024, 8650752, 8 << 20, 2, 2048, 64, 0};
    const struct settings *own = &settings[this_thread.device];
    REQUIRE(value && limit >= 0 && limit < LIMIT_COUNT, INVALID_VALUE);
    *value = own->limits_set >> limit & 1 ? own->limits[limit] : defaults[limit];
    return SUCCESS;
}

enum status device_set_limit(int limit, size_t value)
{
    REQUIRE(limit >= 0 && limit < LIMIT_COUNT, INVALID_VALUE);
    if (limit == LIMIT_HEAP)
        CHECK(ask(REQUEST_HEAP_LIMIT, value, 0, NULL));
    if (limit == LIMIT_STACK)
        CHECK(ask(REQUEST_STACK_LIMIT, value, 0, NULL));
    settings[this_thread.device].limits[limit] = value;
    settings[this_thread.device].limits_set |= 1U << limit;
    return SUCCESS;
}

enum status device_set_peer(int peer, bool enabled)
{
    CHECK(device_check(peer));
    REQUIRE((unsigned)peer != this_thread.device, PEER_UNSUPPORTED);
    unsigned *peers = &settings[this_thread.device].peers;
    REQUIRE((*peers >> peer & 1) != enabled, enabled ? PEER_ALREADY_ENABLED : PEER_NOT_ENABLED);
    *peers ^= 1U << peer;
    return SUCCESS;
}

enum status device_reset(void)
{
    device_wait();
    LOCKED;
    settings[this_thread.device] = (struct settings){0};
    session()->resets[this_thread.device]++;
    session()->sticky_status = SUCCESS;
    return ask(REQUEST_RESET, 0, 0, NULL);
}
