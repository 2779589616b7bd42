// UMBRELLA
#pragma once

#include "eval/scout_condition.h"
