// Picks the handlers of the best instruction set that the processor has.
#include "engine/simd/rows.h"

#include "base/assert.h"
#include "base/text.h"

enum instruction_set { SET_PORTABLE, SET_AVX2, SET_AVX512 };

extern const struct row_handler row_handlers_portable[], row_handlers_avx2[], row_handlers_avx512[];
extern const struct row_accesses row_accesses_portable, row_accesses_avx2, row_accesses_avx512;

static const struct {
    const struct row_handler *handlers;
    const struct row_accesses *accesses;
} sets[] = {
    [SET_PORTABLE] = {row_handlers_portable, &row_accesses_portable},
    [SET_AVX2] = {row_handlers_avx2, &row_accesses_avx2},
    [SET_AVX512] = {row_handlers_avx512, &row_accesses_avx512},
};

// These are set before main runs, and never change.
const struct row_accesses *chosen_row_accesses;
static struct name_map handlers; // By spelling.
static handler_fn *handler_of_kind[OP_KIND_COUNT];

static enum instruction_set best_supported_set(void)
{
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return SET_PORTABLE;

    bool has_avx512 =
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    return has_avx512 ? SET_AVX512 : SET_AVX2;
}

static enum instruction_set best_allowed_set(void)
{
    const char *wanted = getenv("WARPSTEP_SIMD");
    int limit = wanted ? word_index("portable|avx2|avx512", wanted, strlen(wanted)) : -1;
    return limit < 0 ? SET_AVX512 : (enum instruction_set)limit;
}

static void index_handler(const struct row_handler *entry)
{
    if (entry->kind != OP_COMPUTE)
        handler_of_kind[entry->kind] = entry->handler;

    const char *spelling = entry->spellings;
    while (*spelling) {
        size_t length = strcspn(spelling, " ");
        name_map_put(&handlers, spelling, length, (void *)entry);
        spelling = skip_spaces(spelling + length);
    }
}

__attribute__((constructor)) static void choose_instruction_set(void)
{
    enum instruction_set supported = best_supported_set();
    enum instruction_set allowed = best_allowed_set();
    enum instruction_set chosen = MIN(supported, allowed);

    chosen_row_accesses = sets[chosen].accesses;
    for (const struct row_handler *entry = sets[chosen].handlers; entry->handler; entry++)
        index_handler(entry);
}

const struct row_handler *rows_find_spelling(const char *opcode)
{
    return name_map_find(&handlers, opcode);
}

handler_fn *rows_handler_of(enum op_kind kind)
{
    ASSERT(handler_of_kind[kind]);
    return handler_of_kind[kind];
}
