// Checks a launch's attributes, and applies them to its request. Those about events are left to the stream.
//
// Some only allow work to overlap or to start early, as programmatic dependent launch does. The virtual GPU takes none
// of those liberties, which is always correct. For the same reason it uses the plain size of cluster, not the preferred
// one.
#pragma once

#include "inject/shim/kernels.h"

// `request` comes with the kernel's own settings, which the attributes may change.
enum status launch_attributes_apply(const struct launch_description *launch, const struct kernel_facts *facts,
                                    struct launch_request *request);
