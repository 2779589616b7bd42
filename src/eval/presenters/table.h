// Every presenter, in the order in which they are tried.
#pragma once

#include "eval/presentation.h"

// The list ends with null.
extern const struct presenter *const presenters[];
