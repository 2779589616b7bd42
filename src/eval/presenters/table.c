// Lists the presenters.
#include "eval/presenters/table.h"

#include "eval/presenters/groups.h"

const struct presenter *const presenters[] = {
    &group_presenter,
    NULL,
};
