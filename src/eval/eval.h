// UMBRELLA
#pragma once

#include "engine/control.h"
#include "eval/access.h"
#include "eval/children.h"
#include "eval/evaluate.h"
#include "eval/expression.h"
#include "eval/format.h"
#include "eval/value_history.h"
