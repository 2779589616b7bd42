// A real GPU. The program runs on NVIDIA's driver, behind the tap, and the GPU is never halted. Instead the tap holds
// each launch that could stop, and only the blocks that do stop run on the engine. docs/gpu.md describes this for
// users.
//
//   requests.h, notifications.h, variables.h   What the tap says about the program.
//   commands.h, scratch.h                      Calling the driver through the tap.
//   handover.h, plan.h, notices.h              Which blocks of a held launch run where. Start reading here.
//   waiting.h, takeover.h                      When the engine's blocks wait, or meet something that it refuses.
//   scouting.h                                 Finding, on the GPU, the first block that would stop.
//   scout_loading.h, scout_launch.h            Compiling and launching the scout that does so.
//   view.h, discovery.h, textures.h            The GPU's memory as the engine sees it.
//   segments.h                                 Going back to blocks that the GPU has run.
//   idle_access.h                              The GPU's memory while no launch is held.
//   verify.h                                   --verify.
#pragma once

#include "device/backend.h"

extern const struct backend real_backend;
