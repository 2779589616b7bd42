// UMBRELLA
#pragma once

#include "engine/access_info.h"
#include "engine/blocks.h"
#include "engine/gpu.h"
#include "engine/history.h"
#include "engine/lanes.h"
#include "engine/launch.h"
#include "engine/loading.h"
#include "engine/stop.h"
#include "engine/threads.h"
#include "engine/traps.h"
#include "engine/word_range.h"
