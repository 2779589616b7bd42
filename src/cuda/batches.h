// CUDA's types for batches of copies. The runtime's types have the same layouts and values.
#pragma once

#include "cuda/memory.h"

typedef enum {
    CU_MEMCPY_SRC_ACCESS_ORDER_STREAM = 1,
    CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL,
    CU_MEMCPY_SRC_ACCESS_ORDER_ANY,
} CUmemcpySrcAccessOrder;

typedef struct {
    CUmemcpySrcAccessOrder srcAccessOrder;
    CUmemLocation srcLocHint, dstLocHint;
    unsigned flags;
} CUmemcpyAttributes;
ASSERT_SIZE(CUmemcpyAttributes, 24);

typedef enum { CU_MEMCPY_OPERAND_TYPE_POINTER = 1, CU_MEMCPY_OPERAND_TYPE_ARRAY } CUmemcpy3DOperandType;

// Where an array takes part, the lengths of rows count its texels. Otherwise they count bytes.
typedef struct {
    CUmemcpy3DOperandType type;
    union {
        struct {
            CUdeviceptr ptr;
            size_t rowLength, layerHeight; // Zero means that of the copy itself.
            CUmemLocation locHint;
        } ptr;
        struct {
            CUarray array;
            cudaPos offset;
        } array;
    } op;
} CUmemcpy3DOperand;
ASSERT_SIZE(CUmemcpy3DOperand, 40);

typedef struct {
    CUmemcpy3DOperand src, dst;
    cudaExtent extent;
    CUmemcpySrcAccessOrder srcAccessOrder;
    unsigned flags;
} CUDA_MEMCPY3D_BATCH_OP;
ASSERT_SIZE(CUDA_MEMCPY3D_BATCH_OP, 112);
