// Tells a library's kernel by its name.
#include "check/habits.h"

#include "base/text.h"

static bool is_cub_or_thrust(const struct ptx_function *kernel)
{
    return starts_with(kernel->name, "_ZN3cub") || starts_with(kernel->name, "_ZN6thrust");
}

uint32_t habits_of(const struct ptx_function *kernel)
{
    uint32_t habits = 0;
    if (is_cub_or_thrust(kernel))
        habits |= HABIT_UNFENCED_RELEASE | HABIT_UNFENCED_ACQUIRE;
    if (getenv("HABITS"))
        habits |= (uint32_t)strtol(getenv("HABITS"), NULL, 0);
    return habits;
}
