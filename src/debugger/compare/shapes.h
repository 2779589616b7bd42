// Settles the one shape in which both arrays of a comparison are seen. It is for the files of this folder.
#pragma once

#include "debugger/compare/sides.h"

// Sets the comparison's axes, and its rows and columns.
MUST_CHECK struct error *choose_common_shape(const struct comparison_request *request, struct located_array *actual,
                                             struct located_array *reference, struct comparison *comparison);
