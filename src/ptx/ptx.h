// UMBRELLA
#pragma once

#include "ptx/module.h"
#include "ptx/sections.h"
