// Evaluates expressions whose values are numbers or pointers. Any of the engine's threads may do so.
#pragma once

#include "eval/expression.h"

enum { EVALUATION_MESSAGE_SIZE = 160 };

struct condition_result {
    uint32_t holds;                        // The lanes in which the condition is true.
    uint32_t failed;                       // The lanes in which it could not be evaluated.
    char message[EVALUATION_MESSAGE_SIZE]; // Why the first of those failed.
};

// Tests a result of condition_compile in some lanes of a warp. The warp may be null if the condition is constant.
void condition_test(const struct expression *condition, struct warp *warp, uint32_t frame, uint32_t lanes,
                    struct condition_result *result);

// Evaluates for one thread. The expression's type is not checked, as it is by expression_scalar.
MUST_CHECK struct error *evaluate_scalar(const struct expression *expression, struct subject subject, uint64_t *value);

// The same, for a caller that does not need the reason for a failure.
bool try_evaluate_scalar(const struct expression *expression, struct subject subject, uint64_t *value);
