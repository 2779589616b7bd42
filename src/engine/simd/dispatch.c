#include "engine/simd/rows.h"

#include "base/text.h"

extern const struct row_handler row_handlers_portable[], row_handlers_avx2[], row_handlers_avx512[];
extern const struct row_accesses row_accesses_portable, row_accesses_avx2, row_accesses_avx512;

const struct row_accesses *chosen_row_accesses;
static struct name_map handlers;
static handler_fn *handler_of_kind[OP_KIND_COUNT];

__attribute__((constructor)) static void choose_instruction_set(void)
{
    const struct row_handler *const handler_sets[] = {row_handlers_portable, row_handlers_avx2, row_handlers_avx512};
    const struct row_accesses *const access_sets[] = {&row_accesses_portable, &row_accesses_avx2, &row_accesses_avx512};
    __builtin_cpu_init();
    int best = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
    best += best && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512bw");
    const char *wanted = getenv("WARPSTEP_SIMD");
    int limit = wanted ? word_index("portable|avx2|avx512", wanted, strlen(wanted)) : -1;
    best = limit >= 0 ? MIN(best, limit) : best;
    for (const struct row_handler *entry = handler_sets[best]; entry->handler; entry++)
        for (const char *at = entry->spellings; *at; at = skip_spaces(at + strcspn(at, " ")))
            name_map_put(&handlers, at, strcspn(at, " "), (void *)entry);
    for (const struct row_handler *entry = handler_sets[best]; entry->handler; entry++)
        handler_of_kind[entry->kind] = entry->handler;
    chosen_row_accesses = access_sets[best];
}

handler_fn *rows_find(const char *opcode, unsigned source_count)
{
    const struct row_handler *entry = name_map_find(&handlers, opcode);
    return entry && entry->source_count == source_count ? entry->handler : NULL;
}

const struct row_handler *rows_find_spelling(const char *opcode)
{
    return name_map_find(&handlers, opcode);
}

handler_fn *rows_handler_of(enum op_kind kind)
{
    return handler_of_kind[kind];
}
