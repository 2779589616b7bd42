// Chooses the tolerances, and judges each number.
#include "debugger/compare/comparison.h"

#include <math.h>

#include "debugger/compare/shapes.h"
#include "debugger/session.h"
#include "eval/access.h"

enum { NUMBERS_BETWEEN_LOOKS = 1 << 16 };

// docs/history.md lists these.
static struct precision precision_of(const struct type *number)
{
    if (number->kind != TYPE_FLOAT)
        return (struct precision){0};

    switch (number->size) {
    case sizeof(double):
        return (struct precision){.absolute = 1e-12, .relative = 1e-9, .rounding = 1e-7};
    case sizeof(float):
        return (struct precision){.absolute = 1e-5, .relative = 1e-5, .rounding = 2e-4};
    case sizeof(uint16_t):
        if (number->is_brain_float)
            return (struct precision){.absolute = 1e-5, .relative = 1.6e-2, .rounding = 4e-2};
        return (struct precision){.absolute = 1e-5, .relative = 1e-3, .rounding = 1e-2};
    default:
        return (struct precision){.relative = number->is_brain_float ? 0.25 : 0.125};
    }
}

// The coarser type decides, except that an array of integers is compared exactly with anything.
static struct precision choose_precision(const struct comparison_request *request, const struct type *actual,
                                         const struct type *reference)
{
    struct precision precision = precision_of(actual);
    if (actual->kind == TYPE_FLOAT && precision_of(reference).relative > precision.relative)
        precision = precision_of(reference);

    if (request->has_absolute)
        precision.absolute = request->absolute;
    if (request->has_relative)
        precision.relative = request->relative;
    return precision;
}

long double compared_value(const struct compared_side *side, uint64_t position)
{
    const struct type *number = side->number;
    const uint8_t *bytes = side->bytes + position * number->size;
    if (number->kind == TYPE_FLOAT)
        return number_from_bytes(number, bytes);

    uint64_t bits = 0;
    memcpy(&bits, bytes, number->size);
    if (number->kind == TYPE_BOOL)
        return bits != 0;
    if (number->is_signed)
        return (long double)sign_extend(bits, (unsigned)number->size * 8);
    return (long double)bits;
}

enum number_verdict comparison_judge(const struct comparison *comparison, long double actual, long double reference)
{
    if (isnan(actual) || isnan(reference))
        return isnan(actual) && isnan(reference) ? VERDICT_EQUAL : VERDICT_NAN;
    if (actual == reference)
        return VERDICT_EQUAL;
    if (isinf(actual) || isinf(reference))
        return VERDICT_INFINITE;

    long double tolerance = comparison->precision.absolute + comparison->precision.relative * fabsl(reference);
    return fabsl(actual - reference) <= tolerance ? VERDICT_CLOSE : VERDICT_DIFFERENT;
}

static bool is_unwritten(const struct compared_side *side, uint64_t position)
{
    return side->unwritten && side->unwritten[position];
}

static void count_in_side(struct compared_side *side, uint64_t position, long double value)
{
    if (is_unwritten(side, position))
        side->unwritten_count++;
    else if (isnan(value))
        side->nans++;
    else if (isinf(value))
        side->infinities++;
}

static enum number_verdict judge_number(struct comparison *comparison, uint64_t position)
{
    long double actual = compared_value(&comparison->actual, position);
    long double reference = compared_value(&comparison->reference, position);
    count_in_side(&comparison->actual, position, actual);
    count_in_side(&comparison->reference, position, reference);
    if (fabsl(reference) > comparison->largest_reference)
        comparison->largest_reference = (double)fabsl(reference);

    enum number_verdict verdict = comparison_judge(comparison, actual, reference);
    if (verdict == VERDICT_CLOSE)
        comparison->largest_tolerated = fmax(comparison->largest_tolerated, (double)fabsl(actual - reference));
    if (verdict < VERDICT_DIFFERENT)
        return verdict;

    if (!comparison->differing++)
        comparison->first = comparison->worst = position;
    if (verdict == VERDICT_DIFFERENT && fabsl(actual - reference) > comparison->largest_difference) {
        comparison->largest_difference = fabsl(actual - reference);
        comparison->worst = position;
    }
    return is_unwritten(&comparison->actual, position) ? VERDICT_UNWRITTEN : verdict;
}

static struct error *judge_numbers(struct arena *arena, struct comparison *comparison)
{
    unsigned interruptions = debugger_interruptions(comparison->debugger);
    uint8_t *verdicts = arena_allocate(arena, comparison->count);
    for (uint64_t i = 0; i < comparison->count; i++) {
        if (i % NUMBERS_BETWEEN_LOOKS == 0 && debugger_interruptions(comparison->debugger) != interruptions)
            return error_new("Interrupted.");
        verdicts[i] = (uint8_t)judge_number(comparison, i);
        comparison->counts[verdicts[i]]++;
    }

    comparison->verdicts = verdicts;
    return NULL;
}

static struct compared_side side_of(const struct located_array *array)
{
    return (struct compared_side){
        .name = array->name,
        .number = array->number,
        .bytes = array->values.bytes,
        .unwritten = array->values.unwritten,
        .frame_number = array->frame_number,
        .function = array->frame.function,
    };
}

struct error *debugger_compare(struct debugger *debugger, const struct comparison_request *request, struct arena *arena,
                               struct comparison *comparison)
{
    struct located_array *actual = ARENA_NEW(arena, struct located_array);
    struct located_array reference;
    TRY(locate_array(debugger, request->expression, arena, actual));
    if (request->is_file)
        TRY(locate_file(request->reference, arena, &reference));
    else
        TRY(locate_array(debugger, request->reference, arena, &reference));

    *comparison = (struct comparison){.debugger = debugger, .located = actual};
    TRY(choose_common_shape(request, actual, &reference, comparison));
    TRY(read_located_array(actual, comparison->count, arena));
    TRY(read_located_array(&reference, comparison->count, arena));

    comparison->actual = side_of(actual);
    comparison->reference = side_of(&reference);
    comparison->precision = choose_precision(request, actual->number, reference.number);
    return judge_numbers(arena, comparison);
}

const char *comparison_name_number(const struct comparison *comparison, uint64_t position, struct arena *arena)
{
    return naming_apply(&comparison->located->naming, position, arena);
}
