// The names of the kinds of finding, as users write them.
#include "check/kinds.h"

#include "base/text.h"

const char *const finding_kind_names[FINDING_KIND_COUNT] = {
    [FINDING_OUT_OF_BOUNDS] = "out-of-bounds",
    [FINDING_USE_AFTER_FREE] = "use-after-free",
    [FINDING_MISALIGNED] = "misaligned",
    [FINDING_NULL_POINTER] = "null-pointer",
    [FINDING_HOST_POINTER] = "host-pointer",
    [FINDING_DEVICE_POINTER] = "device-pointer",
    [FINDING_UNINITIALIZED] = "uninitialized",
    [FINDING_RACE] = "race",
    [FINDING_BARRIER] = "barrier",
    [FINDING_DEADLOCK] = "deadlock",
    [FINDING_ASSERT] = "assert",
    [FINDING_TRAP] = "trap",
    [FINDING_STACK_OVERFLOW] = "stack-overflow",
    [FINDING_API_ERROR] = "api-error",
    [FINDING_LEAK] = "leak",
    [FINDING_NAN] = "nan",
};

int finding_kind_named(const char *name, unsigned long length)
{
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (word_index(finding_kind_names[kind], name, length) == 0)
            return kind;
    return -1;
}
