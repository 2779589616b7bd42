// Runs a capture. The device gets one process with no program behind it, which has made one launch and exits when that
// has ended. The engine runs the launch as it would on the virtual GPU.
#pragma once

#include "device/backend.h"

extern const struct backend replay_backend;
