// Says how two arrays differ: the count, the first and the worst, and the patterns.
#include "commands/wording/comparison.h"

#include <float.h>
#include <math.h>

#include "commands/wording/areas.h"
#include "commands/wording/plural.h"

enum { LEAST_MULTIPLE_OF_TOLERANCE = 100 };

// With as few digits as tell it from its neighbours.
static const char *format_number(const struct type *type, long double value, struct arena *arena)
{
    if (isnan(value))
        return "nan";
    if (type->kind != TYPE_FLOAT)
        return arena_format(arena, "%.0Lf", value);

    for (int digits = FLT_DIG; digits < DBL_DECIMAL_DIG; digits++) {
        const char *text = arena_format(arena, "%.*Lg", digits, value);
        long double read_back = type->size == sizeof(double) ? strtod(text, NULL) : strtof(text, NULL);
        if (read_back == value)
            return text;
    }
    return arena_format(arena, "%.*Lg", DBL_DECIMAL_DIG, value);
}

// Whole numbers are written in full, so that a difference of 64-bit integers is exact.
static const char *format_amount(long double amount, struct arena *arena)
{
    if (amount == truncl(amount) && fabsl(amount) <= 2.0L * UINT64_MAX)
        return arena_format(arena, "%.0Lf", amount);
    return arena_format(arena, "%.7Lg", amount);
}

static const char *name_of_type(const struct type *type)
{
    return type->name ? type->name : "numbers";
}

static bool are_alike(const struct type *a, const struct type *b)
{
    return a->kind == b->kind && a->size == b->size && a->is_signed == b->is_signed &&
           a->is_brain_float == b->is_brain_float;
}

static void print_terms(const struct sink *out, const struct comparison *comparison)
{
    AUTO_TEXT struct text shape = {0};
    describe_sizes(comparison->sizes, comparison->rank, &shape);
    sink_print(out, " (%s %s", text_string(&shape), name_of_type(comparison->actual.number));
    if (!are_alike(comparison->actual.number, comparison->reference.number))
        sink_print(out, " against %s", name_of_type(comparison->reference.number));

    struct precision precision = comparison->precision;
    if (precision.absolute > 0 || precision.relative > 0)
        sink_print(out, ", atol=%g rtol=%g).\n", precision.absolute, precision.relative);
    else
        sink_print(out, ", compared exactly).\n");
}

static void print_count(const struct sink *out, const struct comparison *comparison)
{
    uint64_t close = comparison->counts[VERDICT_CLOSE];
    if (comparison->differing)
        sink_print_styled(out, STYLE_ALARM, "%lu of %lu number%s differ%s", comparison->differing, comparison->count,
                          plural(comparison->count, "s"), comparison->differing == 1 ? "s" : "");
    else
        sink_print(out, "The arrays %s", close ? "agree" : "are equal");
    print_terms(out, comparison);

    if (close && !comparison->differing)
        sink_print(out, "Close: %lu %s not equal, by at most %.3g.\n", close, close == 1 ? "number is" : "numbers are",
                   comparison->largest_tolerated);

    bool is_tiny = comparison->largest_reference < comparison->precision.absolute * LEAST_MULTIPLE_OF_TOLERANCE;
    if (close && is_tiny && comparison->largest_reference > 0)
        sink_print(out, "The reference is nowhere larger than %.3g, so a smaller atol may show more.\n",
                   comparison->largest_reference);
}

static void print_frame(const struct sink *out, const struct compared_side *side)
{
    if (side->frame_number != SELECTED_FRAME)
        sink_print(out, "%s is taken from frame %zu, in %s.\n", side->name, side->frame_number, side->function);
}

static void print_number(const struct sink *out, const char *label, const struct comparison *comparison,
                         uint64_t position)
{
    AUTO_ARENA struct arena arena = {0};
    sink_print(out, "%s: ", label);
    sink_print_styled(out, STYLE_VARIABLE, "%s", comparison_name_number(comparison, position, &arena));
    if (comparison->rank == 2 && comparison->width == 1)
        sink_print(out, " (row %lu, column %lu)", position / comparison->columns, position % comparison->columns);
    else if (comparison->width > 1)
        sink_print(out, " (component %lu)", position % comparison->width);

    long double actual = compared_value(&comparison->actual, position);
    long double reference = compared_value(&comparison->reference, position);
    bool is_unwritten = comparison->verdicts[position] == VERDICT_UNWRITTEN;
    sink_print(out, " is %s, and should be %s",
               is_unwritten ? "unwritten" : format_number(comparison->actual.number, actual, &arena),
               format_number(comparison->reference.number, reference, &arena));

    if (position == comparison->worst && comparison->verdicts[position] == VERDICT_DIFFERENT)
        sink_print(out, ", a difference of %s", format_amount(comparison->largest_difference, &arena));
    sink_print(out, ".\n");
}

static void print_special(const struct sink *out, const char *label, uint64_t in_actual, uint64_t in_reference,
                          const struct comparison *comparison)
{
    if (!in_actual && !in_reference)
        return;

    sink_print(out, "%s: ", label);
    if (in_actual)
        sink_print(out, "%lu in %s%s", in_actual, comparison->actual.name, in_reference ? ", and " : "");
    if (in_reference)
        sink_print(out, "%lu in %s", in_reference, comparison->reference.name);
    sink_print(out, ".\n");
}

static void print_specials(const struct sink *out, const struct comparison *comparison)
{
    const struct compared_side *actual = &comparison->actual, *reference = &comparison->reference;
    print_special(out, "NaN", actual->nans, reference->nans, comparison);
    print_special(out, "Infinite", actual->infinities, reference->infinities, comparison);
    print_special(out, "Unwritten", actual->unwritten_count, reference->unwritten_count, comparison);
}

static void add_relation(const struct comparison *comparison, const struct value_relation *relation, struct text *text)
{
    AUTO_ARENA struct arena arena = {0};
    long double amount = relation->amount;
    const char *magnitude = format_amount(fabsl(amount), &arena);
    switch (relation->kind) {
    case RELATION_ROUNDING:
        text_format(text, "close enough to be only rounding, which atol=%Lg would allow",
                    powl(10, ceill(log10l(amount))));
        break;
    case RELATION_CONSTANT:
        text_add(text, format_number(comparison->actual.number, amount, &arena));
        break;
    case RELATION_SCALED:
        text_format(text, "the reference times %s", format_amount(amount, &arena));
        break;
    case RELATION_OFFSET:
        text_format(text, "the reference %s %s", amount < 0 ? "minus" : "plus", magnitude);
        break;
    case RELATION_SHIFTED:
        text_format(text, "the reference shifted by %s, so that [i] has its [i %c %s]", magnitude,
                    amount < 0 ? '-' : '+', magnitude);
        break;
    case RELATION_TRANSPOSED:
        text_add(text, "the reference transposed");
        if (comparison->rank != 2 || relation->rows != relation->columns)
            text_format(text, ", taking that as %lu x %lu", relation->rows, relation->columns);
        break;
    }
}

static void print_relation(const struct sink *out, const struct comparison *comparison,
                           const struct value_relation *relation)
{
    // What unwritten memory holds means nothing.
    if (relation->kind == RELATION_CONSTANT && comparison->counts[VERDICT_UNWRITTEN] >= relation->count)
        return;

    AUTO_TEXT struct text text = {0};
    if (comparison->differing == 1) {
        text_add(&text, "it is ");
    } else if (relation->count == comparison->differing) {
        text_add(&text, "all are ");
    } else {
        describe_share(relation->count, comparison->differing, &text);
        text_add(&text, " of them are ");
    }

    add_relation(comparison, relation, &text);
    sink_print(out, "Values: %s.\n", text_string(&text));
}

static struct error *print_patterns(const struct sink *out, const struct comparison *comparison)
{
    if (comparison->differing > 1) {
        struct difference_area area;
        TRY(comparison_find_area(comparison, &area));

        AUTO_TEXT struct text text = {0};
        describe_area(comparison, &area, &text);
        sink_print(out, "Where: %s.\n", text_string(&text));
    }

    struct value_relations relations;
    TRY(comparison_find_relations(comparison, &relations));
    for (size_t i = 0; i < relations.count; i++)
        print_relation(out, comparison, &relations.items[i]);
    return NULL;
}

void print_differences(const struct sink *out, const struct comparison *comparison)
{
    print_frame(out, &comparison->actual);
    print_frame(out, &comparison->reference);
    if (comparison->measured)
        sink_print(out, "With no count given, %s is taken to the end of its allocation.\n", comparison->measured);

    print_count(out, comparison);
    if (comparison->differing)
        print_number(out, "First", comparison, comparison->first);
    if (comparison->worst != comparison->first)
        print_number(out, "Worst", comparison, comparison->worst);
    print_specials(out, comparison);

    if (comparison->differing && !succeeded(print_patterns(out, comparison)))
        sink_print(out, "The search for a pattern was interrupted.\n");
}
