// The kinds of finding. Their names are part of the interface.
#pragma once

#include <stdint.h>

enum finding_kind {
    FINDING_OUT_OF_BOUNDS,
    FINDING_USE_AFTER_FREE,
    FINDING_MISALIGNED,
    FINDING_NULL_POINTER,
    FINDING_HOST_POINTER,
    FINDING_DEVICE_POINTER,
    FINDING_UNINITIALIZED,
    FINDING_RACE,
    FINDING_BARRIER,
    FINDING_DEADLOCK,
    FINDING_ASSERT,
    FINDING_TRAP,
    FINDING_STACK_OVERFLOW,
    FINDING_API_ERROR,
    FINDING_LEAK,
    FINDING_NAN,
    FINDING_KIND_COUNT
};

#define CHECK_OF(kind) (UINT32_C(1) << (kind))
#define ALL_CHECKS (CHECK_OF(FINDING_KIND_COUNT) - 1)
#define DEFAULT_CHECKS (ALL_CHECKS & ~CHECK_OF(FINDING_LEAK) & ~CHECK_OF(FINDING_NAN))

extern const char *const finding_kind_names[FINDING_KIND_COUNT];

// Gives -1 if no kind has this name.
int finding_kind_named(const char *name, unsigned long length);
