// Early returns for functions that give one of CUDA's statuses.
#pragma once

#include "cuda/status.h"

// Returns the call's status unless it is SUCCESS.
#define CHECK(call) \
    do { \
        enum status status_ = (call); \
        if (status_ != SUCCESS) \
            return status_; \
    } while (0)

// Returns the status unless the condition holds.
#define REQUIRE(condition, status) \
    do { \
        if (!(condition)) \
            return status; \
    } while (0)

// Stores a call's result where the program asked for it.
static inline enum status store_result(int *result, int value)
{
    REQUIRE(result, INVALID_VALUE);
    *result = value;
    return SUCCESS;
}
