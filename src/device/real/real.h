// What the rest of the device calls when the program runs on a real GPU, behind the tap.
#pragma once

#include "device/state.h"

struct kernel_survey;

void real_create(struct process *process);
void real_destroy(struct process *process);
// Gives false if the request is served as the shim's would be.
bool real_serve(struct client *client);
struct region *real_place_variable(struct module *module, const struct ptx_variable *variable, bool *initialized);
// As launch_run. Gives false, with no stop, if the device has an event to be heard first.
bool real_run(struct work *work, const struct launch_control *control, struct launch_stop *stop);
void real_end_launch(struct work *work); // Once its launch has been destroyed.
// Completes "it ...", or gives null and makes the launch's textures known to the engine.
const char *real_why_not_on_cpu(struct work *work, const struct kernel_survey *survey);
void real_copy(struct process *process, struct device_copy copy);
void real_add_statistics(const struct device *device, struct device_statistics *statistics);

bool real_is_held(const struct process *process); // At a launch.
// While it is not, these reach the GPU's memory. What they have read is kept until the glances are ended.
bool real_fetch(struct process *process, const struct region *region, uint64_t address, void *bytes, size_t size);
bool real_store(struct process *process, const struct region *region, uint64_t address, const void *bytes, size_t size);
const struct region *real_find_variable(struct process *process, const struct ptx_variable *variable);
void real_end_glances(struct process *process);
void real_lose_client(struct client *client);
bool real_has_notes(const struct client *client); // They are what there is to read from it next.
bool real_only_takes_orders(const struct client *client);
