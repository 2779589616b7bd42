// Lists the presenters.
#include "eval/presenters/table.h"

#include "eval/presenters/groups.h"
#include "eval/presenters/std_vector.h"

const struct presenter *const presenters[] = {
    &group_presenter,
    &std_vector_presenter,
    NULL,
};
