// printf and assert in device code.
#pragma once

#include "engine/ops/builtin.h"

builtin_fn builtin_vprintf, builtin_assert_fail;
