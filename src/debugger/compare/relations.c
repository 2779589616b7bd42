// Guesses from a few differing numbers how they come from the reference, and counts how many of all bear that out.
#include <math.h>

#include "debugger/compare/patterns.h"
#include "debugger/session.h"

enum {
    SAMPLE_SIZE = 64,
    GUESSES = 5,            // How many numbers of the sample a guess is made from.
    SHIFTS_PER_NUMBER = 64, // How many places with its value are tried, nearest first.
    LEAST_PERCENT = 70,     // Of the differing numbers, how many a relation must hold for. A shift misses an edge.

    // Rounding is told of even if there is little, since that may hide where the other differences lie.
    LEAST_PERCENT_ROUNDED = 5,

    // With fewer numbers than these, chance would do.
    FEWEST_FOR_CONSTANT = 2,
    FEWEST_FOR_ARITHMETIC = 3,
    FEWEST_FOR_MOVE = 6,
};

struct relation_search {
    const struct comparison *comparison;
    uint64_t sample[SAMPLE_SIZE]; // Positions of differing numbers, evenly spread.
    size_t sample_size;

    struct value_relation best; // Of the guesses of one kind. Its count is within the sample.
    struct value_relations *found;
};

static void take_sample(struct relation_search *search)
{
    const struct comparison *comparison = search->comparison;
    uint64_t wanted = MIN(comparison->differing, SAMPLE_SIZE);
    uint64_t seen = 0;
    for (uint64_t position = 0; search->sample_size < wanted; position++) {
        if (!comparison_differs(comparison, position))
            continue;

        // The stride is made odd in effect, so that the sample does not fall all in one column.
        uint64_t stride = comparison->differing / wanted;
        if (seen++ == search->sample_size * stride + search->sample_size % stride)
            search->sample[search->sample_size++] = position;
    }
}

static uint64_t transposed_position(const struct value_relation *relation, uint64_t position)
{
    uint64_t within = position % (relation->rows * relation->columns);
    return position - within + within % relation->rows * relation->columns + within / relation->rows;
}

// A shift wraps round, so that a rotation is one too.
static uint64_t shifted_position(const struct comparison *comparison, int64_t shift, uint64_t position)
{
    return (position + comparison->count + (uint64_t)shift) % comparison->count;
}

static bool relation_holds(const struct comparison *comparison, const struct value_relation *relation,
                           uint64_t position)
{
    long double actual = compared_value(&comparison->actual, position);
    if (relation->kind == RELATION_CONSTANT)
        return isnan(actual) ? isnan(relation->amount) : actual == relation->amount;

    if (relation->kind == RELATION_SHIFTED)
        position = shifted_position(comparison, (int64_t)relation->amount, position);
    if (relation->kind == RELATION_TRANSPOSED)
        position = transposed_position(relation, position);

    long double expected = compared_value(&comparison->reference, position);
    if (relation->kind == RELATION_SCALED)
        expected *= relation->amount;
    if (relation->kind == RELATION_OFFSET)
        expected += relation->amount;
    return !isnan(actual) && comparison_judge(comparison, actual, expected) < VERDICT_DIFFERENT;
}

// Of two guesses that are as good, the first stays.
static void guess(struct relation_search *search, struct value_relation relation)
{
    for (size_t i = 0; i < search->sample_size; i++)
        relation.count += relation_holds(search->comparison, &relation, search->sample[i]);
    if (relation.count > search->best.count)
        search->best = relation;
}

// Tests the best guess on every differing number, and keeps it if enough bear it out.
static bool conclude(struct relation_search *search, uint64_t fewest)
{
    const struct comparison *comparison = search->comparison;
    struct value_relation relation = search->best;
    search->best = (struct value_relation){0};
    if (relation.count * 2 <= search->sample_size)
        return false;

    relation.count = 0;
    for (uint64_t position = 0; position < comparison->count; position++)
        relation.count += comparison_differs(comparison, position) && relation_holds(comparison, &relation, position);
    if (relation.count < fewest || relation.count * 100 < comparison->differing * LEAST_PERCENT)
        return false;

    search->found->items[search->found->count++] = relation;
    return true;
}

static uint64_t guessing_position(const struct relation_search *search, size_t nth)
{
    return search->sample[(2 * nth + 1) * search->sample_size / (2 * (size_t)GUESSES)];
}

// Each step gives whether what it has found leaves nothing more to say.

static bool find_constant(struct relation_search *search)
{
    for (size_t i = 0; i < GUESSES; i++) {
        long double value = compared_value(&search->comparison->actual, guessing_position(search, i));
        guess(search, (struct value_relation){RELATION_CONSTANT, value});
    }
    return conclude(search, FEWEST_FOR_CONSTANT);
}

// A geometric mean, which a few huge numbers do not sway.
static long double typical_magnitude(const struct comparison *comparison)
{
    int64_t exponents = 0, count = 0;
    for (uint64_t position = 0; position < comparison->count; position++) {
        double value = (double)compared_value(&comparison->reference, position);
        if (isfinite(value) && value != 0) {
            exponents += ilogb(value);
            count++;
        }
    }
    return count ? exp2l((long double)exponents / (long double)count) : 0;
}

// A sum that cancels keeps the error of its terms, so a small number may be off by as much as a typical one.
static bool find_rounding(struct relation_search *search)
{
    const struct comparison *comparison = search->comparison;
    if (!comparison->precision.rounding)
        return false;

    long double typical = typical_magnitude(comparison);
    struct value_relation rounding = {RELATION_ROUNDING};
    for (uint64_t position = 0; position < comparison->count; position++) {
        if (comparison->verdicts[position] != VERDICT_DIFFERENT)
            continue;

        long double reference = compared_value(&comparison->reference, position);
        long double difference = fabsl(compared_value(&comparison->actual, position) - reference);
        if (difference <= comparison->precision.rounding * fmaxl(fabsl(reference), typical)) {
            rounding.amount = fmaxl(rounding.amount, difference);
            rounding.count++;
        }
    }

    if (rounding.count * 100 >= comparison->differing * LEAST_PERCENT_ROUNDED)
        search->found->items[search->found->count++] = rounding;
    return rounding.count == comparison->differing;
}

// The amount is tried with few digits first, since the numbers that it comes from have been rounded.
static void guess_amount(struct relation_search *search, enum relation_kind kind, long double amount)
{
    enum { MOST_DIGITS = 8 };
    if (!isfinite(amount) || amount == 0)
        return;

    for (int digits = 1; digits <= MOST_DIGITS; digits++) {
        long double unit = powl(10, floorl(log10l(fabsl(amount))) + 1 - digits);
        guess(search, (struct value_relation){kind, roundl(amount / unit) * unit});
    }
    guess(search, (struct value_relation){kind, amount});
}

static bool find_arithmetic(struct relation_search *search, enum relation_kind kind)
{
    for (size_t i = 0; i < GUESSES; i++) {
        uint64_t position = guessing_position(search, i);
        long double actual = compared_value(&search->comparison->actual, position);
        long double reference = compared_value(&search->comparison->reference, position);
        guess_amount(search, kind, kind == RELATION_SCALED ? actual / reference : actual - reference);
    }
    conclude(search, FEWEST_FOR_ARITHMETIC);
    return false;
}

static bool find_scale(struct relation_search *search)
{
    return find_arithmetic(search, RELATION_SCALED);
}

static bool find_offset(struct relation_search *search)
{
    return find_arithmetic(search, RELATION_OFFSET);
}

// An array of one axis may be a square matrix. Of any other, each matrix is made of its last two axes.
static bool find_transposition(struct relation_search *search)
{
    const struct comparison *comparison = search->comparison;
    uint64_t rows = (uint64_t)sqrt((double)comparison->count);
    uint64_t columns = rows;
    if (comparison->rank > 1) {
        rows = comparison->sizes[comparison->rank - 2];
        columns = comparison->sizes[comparison->rank - 1];
    } else if (rows * columns != comparison->count) {
        return false;
    }

    guess(search, (struct value_relation){RELATION_TRANSPOSED, .rows = rows, .columns = columns});
    guess(search, (struct value_relation){RELATION_TRANSPOSED, .rows = columns, .columns = rows});
    return conclude(search, FEWEST_FOR_MOVE);
}

static void guess_shifts(struct relation_search *search, uint64_t position)
{
    const struct comparison *comparison = search->comparison;
    unsigned tried = 0;
    for (int64_t distance = 1; distance <= (int64_t)comparison->count / 2 && tried < SHIFTS_PER_NUMBER; distance++) {
        for (int64_t shift = distance; shift >= -distance; shift -= 2 * distance) {
            struct value_relation relation = {RELATION_SHIFTED, (long double)shift};
            if (relation_holds(comparison, &relation, position)) {
                guess(search, relation);
                tried++;
            }
        }
    }
}

static bool find_shift(struct relation_search *search)
{
    // Each guess may read the whole reference, so there are fewer than of the other kinds.
    guess_shifts(search, guessing_position(search, 1));
    guess_shifts(search, guessing_position(search, GUESSES - 2));
    return conclude(search, FEWEST_FOR_MOVE);
}

// Beside a relation that holds for every number, one that holds only for some is a coincidence.
static void drop_coincidences(const struct comparison *comparison, struct value_relations *relations)
{
    struct value_relations complete = {0};
    for (size_t i = 0; i < relations->count; i++)
        if (relations->items[i].count == comparison->differing)
            complete.items[complete.count++] = relations->items[i];

    if (complete.count)
        *relations = complete;
}

struct error *comparison_find_relations(const struct comparison *comparison, struct value_relations *relations)
{
    static bool (*const steps[])(struct relation_search * search) = {
        find_rounding, find_constant, find_scale, find_offset, find_transposition, find_shift,
    };
    struct relation_search search = {comparison, .found = relations};
    relations->count = 0;
    take_sample(&search);

    unsigned interruptions = debugger_interruptions(comparison->debugger);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (debugger_interruptions(comparison->debugger) != interruptions)
            return error_new("Interrupted.");
        if (steps[i](&search))
            break;
    }

    drop_coincidences(comparison, relations);
    return NULL;
}
