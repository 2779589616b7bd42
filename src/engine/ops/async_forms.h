// The forms of mbarrier, cp and tensormap.
#pragma once

#include "engine/lowering/forms.h"

// clang-format off
#define MBARRIER_IN_BLOCK "cta|cluster? shared|shared::cta? b64, "
#define MBARRIER_IN_CLUSTER "cta|cluster? " SHARED_SPACES "? b64, "
#define MBARRIER_FORMS \
    "init|inval " MBARRIER_IN_BLOCK \
    "expect_tx|complete_tx relaxed? " MBARRIER_IN_CLUSTER \
    "arrive|arrive_drop expect_tx|noComplete? release|relaxed? " MBARRIER_IN_CLUSTER \
    "test_wait|try_wait parity? acquire|relaxed? " MBARRIER_IN_BLOCK \
    "pending_count b64"

#define BULK_TO_GLOBAL "async bulk global shared::cta bulk_group L2::cache_hint? "
#define BULK_FROM_GLOBAL \
    "async bulk shared::cta|shared::cluster global mbarrier::complete_tx::bytes multicast::cluster? L2::cache_hint? "
#define BULK_IN_CLUSTER "async bulk shared::cluster shared::cta mbarrier::complete_tx::bytes "
#define BULK_PREFETCH "async bulk prefetch L2 global L2::cache_hint? "
#define TENSOR "tensor 1d|2d|3d|4d|5d "
#define TENSOR_LOAD TENSOR "tile|tile::gather4|im2col? "
#define COPY_FORMS \
    "async ca|cg shared|shared::cta global L2::cache_hint? " L2_PREFETCHES "?, " \
    "async commit_group|wait_group|wait_all, " \
    "async mbarrier arrive noinc? shared|shared::cta? b64, " \
    "async bulk commit_group, async bulk wait_group read?, " \
    BULK_TO_GLOBAL ", " BULK_FROM_GLOBAL ", " BULK_IN_CLUSTER ", " BULK_PREFETCH ", " \
    "async bulk shared::cta global mbarrier::complete_tx::bytes L2::cache_hint? ignore_oob, " \
    BULK_TO_GLOBAL "reduce add u32|s32|u64|f32|f64, " \
    BULK_TO_GLOBAL "reduce add noftz f16|bf16, " \
    BULK_TO_GLOBAL "reduce min|max u32|s32|u64|s64|f16|bf16, " \
    BULK_TO_GLOBAL "reduce inc|dec u32, " \
    BULK_TO_GLOBAL "reduce and|or|xor b32|b64, " \
    BULK_IN_CLUSTER "reduce add u32|s32|u64, " \
    BULK_IN_CLUSTER "reduce min|max u32|s32, " \
    BULK_IN_CLUSTER "reduce inc|dec u32, " \
    BULK_IN_CLUSTER "reduce and|or|xor b32, " \
    BULK_FROM_GLOBAL TENSOR_LOAD "cta_group::1|cta_group::2?, " \
    BULK_PREFETCH TENSOR_LOAD ", " \
    BULK_TO_GLOBAL TENSOR "tile|tile::scatter4|im2col_no_offs?, " \
    BULK_TO_GLOBAL TENSOR "tile|im2col_no_offs? reduce add|min|max|inc|dec|and|or|xor"

#define MAP_FIELD "replace tile global|shared::cta? b1024 "
#define TENSORMAP_FORMS \
    MAP_FIELD "global_address|global_stride b64, " \
    MAP_FIELD "rank|box_dim|global_dim|element_stride b32, " \
    MAP_FIELD "elemtype|interleave_layout|swizzle_mode|swizzle_atomicity|fill_mode b32, " \
    "cp_fenceproxy global shared::cta tensormap::generic release " SCOPES " sync aligned"
// clang-format on
