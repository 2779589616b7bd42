#include "eval/format_opaque.h"

#include "engine/mbarriers.h"
#include "eval/access.h"

// An mbarrier may have any type of its size, so it is known by having been initialised as one.
static bool format_mbarrier(const struct expression *expression, struct subject subject, struct text *text)
{
    const struct type *type = expression_type(expression);
    union mbarrier barrier;
    bool could_be_barrier = (type->kind == TYPE_INTEGER || type->kind == TYPE_STRUCT) && type->size == sizeof barrier;
    if (!could_be_barrier || !subject.thread.warp || !expression_is_in_memory(expression))
        return false;

    uint64_t address;
    struct error *error = expression_address(expression, subject, &address);
    bool is_barrier = !error && mbarrier_look(subject.thread.warp, address, &barrier);
    error_free(error);
    if (!is_barrier)
        return false;

    text_format(text, "<mbarrier: parity %u, %u of %u arrivals pending, %d bytes pending>", (unsigned)barrier.phase,
                (unsigned)barrier.pending, (unsigned)barrier.expected, (int)barrier.transactions);
    return true;
}

bool format_opaque_object(const struct expression *expression, struct subject subject, struct text *text)
{
    return format_mbarrier(expression, subject, text);
}
