// UMBRELLA
#pragma once

#include "symbols/globals.h"
#include "symbols/module.h"
#include "symbols/names.h"
#include "symbols/recover.h"
#include "symbols/scope.h"
#include "symbols/types.h"
#include "symbols/variables.h"
