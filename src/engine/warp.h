// UMBRELLA
#pragma once

#include "engine/cluster.h"
#include "engine/heap.h"
#include "engine/launch_state.h"
#include "engine/polling.h"
#include "engine/runner.h"
#include "engine/warp_run.h"
#include "engine/warp_state.h"
