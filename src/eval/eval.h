// UMBRELLA
#pragma once

#include "eval/access.h"
#include "eval/children.h"
#include "eval/evaluate.h"
#include "eval/expression.h"
#include "eval/format.h"
#include "eval/value_history.h"
