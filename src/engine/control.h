// UMBRELLA
#pragma once

#include "engine/blocks.h"
#include "engine/engine.h"
#include "engine/history.h"
#include "engine/preview.h"
#include "engine/thread_call.h"
#include "engine/threads.h"
