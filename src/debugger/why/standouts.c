// A member is an *outlier* if it is many times further from the median than most members are. Neither of those is moved
// by the outliers themselves, as a mean would be. If most members are equal, any other is an outlier.
#include "debugger/why/standouts.h"

#include <math.h>

#include "debugger/why/numbers.h"

enum {
    OUTLIER_FACTOR = 20,
    FEWEST_COMPARED = 3,
    MEMBERS_PER_SUSPECT = 16, // Outliers that are commoner than this are just how the data is, as in a sparse matrix.
};

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

// It sorts the numbers.
static double find_quantile(double *numbers, size_t count, double fraction)
{
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    return numbers[(size_t)(fraction * (double)(count - 1))];
}

// Gives the member that is furthest from a number, of those that have not been picked. The first wins a tie.
static size_t find_furthest(const struct why_group *group, double from, const struct why_standout *picked, size_t count)
{
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < group->count; i++) {
        bool is_picked = false;
        for (size_t k = 0; k < count; k++)
            is_picked |= picked[k].index == i;

        double distance = fabs(group->members[i].measure - from);
        if (!is_picked && (best == SIZE_MAX || distance > fabs(group->members[best].measure - from)))
            best = i;
    }
    return best;
}

static size_t pick_outliers(const struct why_group *group, struct why_standout *standouts)
{
    AUTO_FREE double *numbers = NEW_ARRAY(double, group->count);
    for (size_t i = 0; i < group->count; i++)
        numbers[i] = group->members[i].measure;
    double median = find_quantile(numbers, group->count, 0.5);

    for (size_t i = 0; i < group->count; i++)
        numbers[i] = fabs(numbers[i] - median);
    double limit = OUTLIER_FACTOR * find_quantile(numbers, group->count, 0.75);

    size_t outliers = 0;
    for (size_t i = 0; i < group->count; i++)
        outliers += numbers[i] > limit;
    if (outliers > MAX(MOST_STANDOUTS - 1, group->count / MEMBERS_PER_SUSPECT))
        return 0;

    const char *reason = outliers == 1 ? "unlike the others" : "unlike most of the others";
    if (group->kind == GROUP_OF_TURNS)
        reason = outliers == 1 ? "a change unlike the others" : "a change unlike most of the others";

    size_t count = MIN(outliers, MOST_STANDOUTS);
    for (size_t i = 0; i < count; i++)
        standouts[i] = (struct why_standout){find_furthest(group, median, standouts, i), reason, true};

    // What goes wrong in one turn of a recurrence also changes the turns after it, so the first matters most.
    for (size_t i = 0; i < group->count && count && group->kind == GROUP_OF_TURNS; i++) {
        if (fabs(group->members[i].measure - median) > limit) {
            bool is_largest = i == standouts[0].index;
            standouts[1] = (struct why_standout){standouts[0].index, "the largest change", true};
            standouts[0] =
                (struct why_standout){i, outliers == 1 ? reason : "the first change unlike the others", true};
            return is_largest ? 1 : 2;
        }
    }
    return count;
}

static bool find_measure(const struct why_group *group, bool (*is_wanted)(double measure, double other), double other,
                         size_t *index)
{
    for (*index = 0; *index < group->count; (*index)++)
        if (is_wanted(group->members[*index].measure, other))
            return true;
    return false;
}

static bool is_not_finite(double measure, double other)
{
    return !isfinite(measure);
}

static bool is_equal(double measure, double other)
{
    return measure == other;
}

static bool is_unequal(double measure, double other)
{
    return measure != other;
}

size_t find_standouts(const struct why_fold *fold, const struct why_group *group,
                      struct why_standout standouts[MOST_STANDOUTS])
{
    if (group->count < FEWEST_COMPARED) {
        for (size_t i = 0; i < group->count; i++)
            standouts[i] = (struct why_standout){i};
        return group->count;
    }

    size_t index;
    const struct why_statement *last = fold->last;
    double result = number_of(last->ptx_type, last->bits, last->place.size);
    enum why_combination combination = group->members->turn->combination;
    bool keeps_one = combination == COMBINES_LEAST || combination == COMBINES_GREATEST;
    if (keeps_one && group->kind != GROUP_OF_TURNS && find_measure(group, is_equal, result, &index)) {
        standouts[0] = (struct why_standout){index, "the one that was kept", true};
        return 1;
    }

    if (find_measure(group, is_not_finite, 0, &index)) {
        standouts[0] = (struct why_standout){index, "the first that is not finite", true};
        return 1;
    }
    if (!find_measure(group, is_unequal, group->members[0].measure, &index)) {
        standouts[0] = (struct why_standout){group->count - 1, "like all the others"};
        return 1;
    }

    size_t count = pick_outliers(group, standouts);
    if (count)
        return count;

    const char *reason = group->kind == GROUP_OF_TURNS ? "the largest change" : "the largest";
    standouts[0] = (struct why_standout){find_furthest(group, 0, NULL, 0), reason};
    return 1;
}
