// Compares an array of the program's with a reference, number by number. Nothing here moves the session.
//
// A number is named by its *position* in row-major order. The parts of a vector or of a complex number make up a last
// axis of their own. patterns.h says what the differences have in common, and writers.h what wrote them.
#pragma once

#include "eval/presentation.h"

struct debugger;

enum { MOST_COMPARED_NUMBERS = 1 << 26, MOST_COMPARED_AXES = HIGHEST_RANK + 1 };

struct comparison_request {
    const char *expression; // Of the selected frame, or else of another frame of its stack.
    const char *reference;  // Another such expression, or the path of a .npy file.
    bool is_file;
    uint64_t rows, columns; // In elements. With no columns, the arrays' own shape is used. With no rows, there is one.

    // Those that are not given follow from the types.
    bool has_absolute, has_relative;
    double absolute, relative;
};

// In a cell of a picture that stands for several numbers, the last of these that any has should win.
enum number_verdict {
    VERDICT_EQUAL,     // So are two NaNs, and two infinities of one sign.
    VERDICT_CLOSE,     // It is within the tolerances.
    VERDICT_DIFFERENT, // From here on, the number differs.
    VERDICT_UNWRITTEN, // Its value differs, and nothing has written it.
    VERDICT_INFINITE,  // One side is infinite.
    VERDICT_NAN,       // One side is a NaN.
    VERDICT_COUNT,
};

#define SELECTED_FRAME SIZE_MAX

struct compared_side {
    const char *name; // The expression or the path.
    const struct type *number;
    const uint8_t *bytes;
    const bool *unwritten; // For each number, whether nothing has written it. Null where that is not known.
    uint64_t nans, infinities, unwritten_count;

    size_t frame_number;  // Of the frame that has the array, or SELECTED_FRAME.
    const char *function; // That frame's.
};

struct precision {
    // A number is close if |actual - reference| <= absolute + relative * |reference|, as in numpy.isclose.
    double absolute, relative;
    double rounding; // The largest relative difference that is put down to rounding.
};

struct comparison {
    struct debugger *debugger;
    struct compared_side actual, reference;
    unsigned rank; // At least one.
    uint64_t sizes[MOST_COMPARED_AXES];
    uint64_t width; // If it is more than one, the last axis has the parts of an element.
    uint64_t count;
    uint64_t rows, columns; // For a picture. The columns are the numbers along the last axis of elements.
    const char *measured;   // If nothing else gave a count, the name of the side whose allocation did.
    struct precision precision;

    const uint8_t *verdicts; // An `enum number_verdict` for each number.
    uint64_t counts[VERDICT_COUNT];
    uint64_t differing;
    uint64_t first; // The position of the first that differs.
    uint64_t worst; // That of the largest finite difference, or `first` if no difference is finite.
    long double largest_difference;
    double largest_tolerated; // Among the numbers that are close.
    double largest_reference; // In magnitude.

    const struct located_array *located; // Where the actual numbers are. It is for the files of this folder.
};

// Evaluates a number of rows or of columns, in the selected frame or else in another of its stack.
MUST_CHECK struct error *comparison_find_size(struct debugger *debugger, const char *expression, uint64_t *size);

// The result lives in the arena, and is valid until the program moves. Ctrl-C makes it fail.
MUST_CHECK struct error *debugger_compare(struct debugger *debugger, const struct comparison_request *request,
                                          struct arena *arena, struct comparison *comparison);

static inline bool comparison_differs(const struct comparison *comparison, uint64_t position)
{
    return comparison->verdicts[position] >= VERDICT_DIFFERENT;
}

// Judges by the values alone, so it never gives VERDICT_UNWRITTEN.
enum number_verdict comparison_judge(const struct comparison *comparison, long double actual, long double reference);

// Appends a shape such as "16 x 8".
void describe_sizes(const uint64_t *sizes, unsigned rank, struct text *text);

// A long double holds every 64-bit integer and every double exactly.
long double compared_value(const struct compared_side *side, uint64_t position);

// Gives an expression for one actual number, such as "c[3][5]", which can be given to `print` or `why`.
const char *comparison_name_number(const struct comparison *comparison, uint64_t position, struct arena *arena);
