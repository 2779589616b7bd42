// The names of the calls that the shim models, for `warpstep --supported`.
#include "inject/shim/shim.h"

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *group_of(const char *name)
{
    return starts_with(name, "cuda")       ? "Runtime"
           : starts_with(name, "cublas")   ? "cuBLAS"
           : starts_with(name, "cusparse") ? "cuSPARSE"
           : starts_with(name, "cu")       ? "Driver"
                                           : NULL;
}

EXPORT void warpstep_list_calls(void (*visit)(void *context, const char *group, const char *name), void *context);
void warpstep_list_calls(void (*visit)(void *context, const char *group, const char *name), void *context)
{
    VEC(const char *) names = {0};
    for (const struct entry_point *entry = __start_warpstep_entries; entry < __stop_warpstep_entries; entry++)
        VEC_PUSH(names, entry->name);
    for (const char *const *call = calls_left_alone; *call; call++)
        VEC_PUSH(names, *call);
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, by_name);
    VEC_EACH(name, names)
        if (group_of(*name))
            visit(context, group_of(*name), *name);
    VEC_FREE(names);
}
