// Tells a real GPU's backend what can stop a launch, so that its scout can find the blocks that would stop.
#pragma once

#include "device/device.h"

struct debugger;

struct stop_sources stop_sources_of(struct debugger *debugger);
