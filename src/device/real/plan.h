// Decides where a held launch runs: on the GPU as it is, wholly on the engine, or on both as the scout directs.
#pragma once

#include "engine/launch.h"
#include "protocol/tap.h"

struct kernel_survey;
struct module_record;
struct real_gpu;
struct work;

// Gives the held launch its first plan. If that is PLAN_DONE, the GPU has been given the launch already.
void plan_launch(struct real_gpu *real, const struct launch_control *control);

// Leaves all the remaining blocks to the engine. The blocks before them cannot be gone back to any more.
void plan_rest_on_cpu(struct real_gpu *real);
// Counts all the remaining blocks as the GPU's, and takes the engine past them.
void plan_rest_on_gpu(struct real_gpu *real);
// Has the tap make the program's own launch, by TAP_COMMAND_LAUNCH or TAP_COMMAND_PASS.
void plan_launch_natively(struct real_gpu *real, enum tap_command command);

// The size of the first batch of a launch that is all on the engine.
enum { FIRST_CPU_BATCH = 256 };

// The record of the held launch's module.
struct module_record *plan_module_record(struct real_gpu *real);

// The backend's `prepare_for_engine` hook.
const char *plan_prepare_for_engine(struct work *work, const struct kernel_survey *survey);
