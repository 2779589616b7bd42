// Tells a library's kernel by the names in it.
#include "check/habits.h"

#include "base/text.h"

enum {
    THRUST_HABITS = HABIT_UNFENCED_RELEASE | HABIT_UNFENCED_ACQUIRE,
    CUB_HABITS = THRUST_HABITS | HABIT_UNFENCED_TRIGGER,
    KOKKOS_HABITS = HABIT_UNFENCED_ACQUIRE | HABIT_TEAMS_MEET_AS_ONE | HABIT_LANE_SPEAKS_FOR_WARP,
    CUTE_HABITS = HABIT_NARROW_MBARRIERS | HABIT_COPIES_SKIP_PROXY | HABIT_UNAWAITED_TENSOR_LOADS,
    CUTLASS_HABITS = CUTE_HABITS | HABIT_UNFENCED_ACQUIRE | HABIT_RELAXED_CLUSTER_BARRIER |
                     HABIT_UNAWAITED_TENSOR_STORES | HABIT_EXIT_DURING_STORE,
    TRITON_HABITS = HABIT_READER_FENCES_PROXY | HABIT_COPIES_SKIP_PROXY | HABIT_OVERWRITES_SKIP_PROXY |
                    HABIT_UPDATES_COPIES_IN_PLACE,
};

static bool has_python_source(const struct ptx_module *module)
{
    VEC_EACH(file, module->files)
        if (*file && ends_with(*file, ".py"))
            return true;
    return false;
}

// Triton's compiler fixes the size of the block, and has its own name for all of shared memory, if it needs any.
static bool is_from_triton(const struct ptx_function *kernel)
{
    return kernel->required_threads[0] &&
           (ptx_find_variable(kernel, "global_smem") || has_python_source(kernel->module));
}

uint32_t habits_of(const struct ptx_function *kernel)
{
    const char *mangled = kernel->name;
    if (starts_with(mangled, "_ZN3cub"))
        return CUB_HABITS;
    if (starts_with(mangled, "_ZN6thrust"))
        return THRUST_HABITS;
    if (starts_with(mangled, "_ZN6Kokkos"))
        return KOKKOS_HABITS;
    if (starts_with(mangled, "_ZN7cutlass"))
        return CUTLASS_HABITS;
    if (starts_with(mangled, "cupy_") || starts_with(mangled, "cupyx_"))
        return HABIT_LOOSE_SHARED_MEMORY;

    // A user's own kernel that is built from CUTLASS's parts has their types among its parameters.
    if (strstr(mangled, "N7cutlass") || strstr(mangled, "N4cute"))
        return CUTE_HABITS;
    return is_from_triton(kernel) ? TRITON_HABITS : 0;
}
