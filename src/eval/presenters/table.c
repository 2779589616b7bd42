// Lists the presenters.
#include "eval/presenters/table.h"

#include "eval/natvis/presenter.h"
#include "eval/presenters/cute.h"
#include "eval/presenters/cutlass_arrays.h"
#include "eval/presenters/cutlass_numbers.h"
#include "eval/presenters/groups.h"
#include "eval/presenters/std_tuple.h"
#include "eval/presenters/std_vector.h"
#include "eval/presenters/strided.h"
#include "eval/presenters/unknown.h"
#include "eval/presenters/wmma_fragment.h"

const struct presenter *const presenters[] = {
    &user_natvis_presenter, // A user's description comes before any of warpstep's.

    &group_presenter,

    &std_vector_presenter,     &std_tuple_presenter,      &strided_presenter,

    &cute_presenter,           &cutlass_number_presenter, &cutlass_complex_presenter,
    &cutlass_array_presenter,  &wmma_fragment_presenter,

    &builtin_natvis_presenter, &unknown_type_presenter,   NULL,
};
