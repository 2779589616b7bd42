// Shows a variable whose type is not known as its bytes, after the advice that the type's name holds.
#pragma once

#include "eval/presentation.h"

extern const struct presenter unknown_type_presenter;
