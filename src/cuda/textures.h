// CUDA's types for arrays, textures and surfaces.
#pragma once

#include "cuda/abi.h"

// The two APIs agree on these values.

typedef enum {
    CU_RESOURCE_TYPE_ARRAY,
    CU_RESOURCE_TYPE_MIPMAPPED_ARRAY,
    CU_RESOURCE_TYPE_LINEAR,
    CU_RESOURCE_TYPE_PITCH2D,
} CUresourcetype;

typedef enum {
    CU_TR_ADDRESS_MODE_WRAP,
    CU_TR_ADDRESS_MODE_CLAMP,
    CU_TR_ADDRESS_MODE_MIRROR,
    CU_TR_ADDRESS_MODE_BORDER,
} CUaddress_mode;

typedef enum { CU_TR_FILTER_MODE_POINT, CU_TR_FILTER_MODE_LINEAR } CUfilter_mode;

enum {
    CUDA_ARRAY3D_LAYERED = 1,
    CUDA_ARRAY3D_CUBEMAP = 4,
    CUDA_ARRAY3D_SPARSE = 0x40,
    CUDA_ARRAY3D_DEFERRED_MAPPING = 0x80
};

// The runtime's types.

typedef enum {
    cudaChannelFormatKindSigned,
    cudaChannelFormatKindUnsigned,
    cudaChannelFormatKindFloat,
    cudaChannelFormatKindNone,
} cudaChannelFormatKind;

typedef struct {
    int x, y, z, w; // The bits of each channel.
    int f;          // A cudaChannelFormatKind.
} cudaChannelFormatDesc;
ASSERT_SIZE(cudaChannelFormatDesc, 20);

typedef struct {
    CUresourcetype resType;
    union {
        struct {
            CUarray array;
        } array;
        struct {
            CUmipmappedArray mipmap;
        } mipmap;
        struct {
            void *devPtr;
            cudaChannelFormatDesc desc;
            size_t sizeInBytes;
        } linear;
        struct {
            void *devPtr;
            cudaChannelFormatDesc desc;
            size_t width, height, pitchInBytes;
        } pitch2D;
    } res;
} cudaResourceDesc;
ASSERT_PREFIX_SIZE(cudaResourceDesc, 64);
ASSERT_OFFSET(cudaResourceDesc, res.linear.sizeInBytes, 40);
ASSERT_OFFSET(cudaResourceDesc, res.pitch2D.width, 40);

typedef enum { cudaReadModeElementType, cudaReadModeNormalizedFloat } cudaTextureReadMode;

typedef struct {
    CUaddress_mode addressMode[3];
    CUfilter_mode filterMode;
    cudaTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned maxAnisotropy;
    CUfilter_mode mipmapFilterMode;
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
    int disableTrilinearOptimization;
    int seamlessCubemap; // A program that was built with CUDA 11 may have no room for this.
} cudaTextureDesc;
ASSERT_SIZE(cudaTextureDesc, 72);
ASSERT_OFFSET(cudaTextureDesc, normalizedCoords, 40);

// CUDA 12 removed texture references.
typedef struct {
    int normalized;
    CUfilter_mode filterMode;
    CUaddress_mode addressMode[3];
    cudaChannelFormatDesc channelDesc;
    int sRGB;
} textureReference_11;
ASSERT_PREFIX_SIZE(textureReference_11, 44);

// The driver's types.

typedef enum {
    CU_AD_FORMAT_UNSIGNED_INT8 = 0x01,
    CU_AD_FORMAT_UNSIGNED_INT16 = 0x02,
    CU_AD_FORMAT_UNSIGNED_INT32 = 0x03,
    CU_AD_FORMAT_SIGNED_INT8 = 0x08,
    CU_AD_FORMAT_SIGNED_INT16 = 0x09,
    CU_AD_FORMAT_SIGNED_INT32 = 0x0a,
    CU_AD_FORMAT_HALF = 0x10,
    CU_AD_FORMAT_FLOAT = 0x20,
} CUarray_format;

typedef struct {
    size_t Width, Height;
    CUarray_format Format;
    unsigned NumChannels;
} CUDA_ARRAY_DESCRIPTOR;
ASSERT_SIZE(CUDA_ARRAY_DESCRIPTOR, 24);

typedef struct {
    size_t Width, Height, Depth;
    CUarray_format Format;
    unsigned NumChannels;
    unsigned Flags;
} CUDA_ARRAY3D_DESCRIPTOR;
ASSERT_SIZE(CUDA_ARRAY3D_DESCRIPTOR, 40);
ASSERT_OFFSET(CUDA_ARRAY3D_DESCRIPTOR, Flags, 32);

typedef struct {
    CUresourcetype resType;
    union {
        struct {
            CUarray hArray;
        } array;
        struct {
            CUmipmappedArray hMipmappedArray;
        } mipmap;
        struct {
            CUdeviceptr devPtr;
            CUarray_format format;
            unsigned numChannels;
            size_t sizeInBytes;
        } linear;
        struct {
            CUdeviceptr devPtr;
            CUarray_format format;
            unsigned numChannels;
            size_t width, height, pitchInBytes;
        } pitch2D;
        uint8_t reserved[128];
    } res;
    unsigned flags;
} CUDA_RESOURCE_DESC;
ASSERT_SIZE(CUDA_RESOURCE_DESC, 144);
ASSERT_OFFSET(CUDA_RESOURCE_DESC, res.linear.sizeInBytes, 24);
ASSERT_OFFSET(CUDA_RESOURCE_DESC, res.pitch2D.width, 24);

enum {
    CU_TRSF_READ_AS_INTEGER = 0x01,
    CU_TRSF_NORMALIZED_COORDINATES = 0x02,
    CU_TRSF_SRGB = 0x10,
    CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION = 0x20,
    CU_TRSF_SEAMLESS_CUBEMAP = 0x40,
};

typedef struct {
    CUaddress_mode addressMode[3];
    CUfilter_mode filterMode;
    unsigned flags;
    unsigned maxAnisotropy;
    CUfilter_mode mipmapFilterMode;
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
    float borderColor[4];
    uint8_t reserved[48];
} CUDA_TEXTURE_DESC;
ASSERT_SIZE(CUDA_TEXTURE_DESC, 104);
ASSERT_OFFSET(CUDA_TEXTURE_DESC, borderColor, 40);

typedef struct CUDA_RESOURCE_VIEW_DESC_st CUDA_RESOURCE_VIEW_DESC;
