// Lists the presenters.
#include "eval/presenters/table.h"

const struct presenter *const presenters[] = {
    NULL,
};
