// The steps that can be missing between the two accesses of a race.
#pragma once

enum missing_step {
    MISSING_SYNCWARP,
    MISSING_BARRIER,
    MISSING_CLUSTER_BARRIER,
    MISSING_GRID_BARRIER,
    MISSING_ATOMIC_SCOPE,

    // The threads do signal, through a flag, an mbarrier or a barrier at which one only arrives.
    MISSING_LATER_SIGNAL, // The signal comes before the access.
    MISSING_RELEASE,
    MISSING_ACQUIRE,
    MISSING_FLAG_FENCES, // It is not known which side is at fault.
    MISSING_SYNCWARP_BEFORE_SIGNAL,
    MISSING_SYNCWARP_AFTER_WAIT,

    // The earlier access is asynchronous.
    MISSING_MBARRIER_WAIT,
    MISSING_COPY_WAIT,
    MISSING_BULK_READ_WAIT,
    MISSING_BULK_WAIT,
    MISSING_PRODUCT_WAIT,
    MISSING_COMMIT,
    MISSING_TENSOR_LOAD_WAIT,
    MISSING_TENSOR_STORE_WAIT,

    // The later access is asynchronous.
    MISSING_PROXY_FENCE,
    MISSING_WRITERS_PROXY_FENCE,
};
