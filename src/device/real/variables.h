// Ties the engine's image of a module to the module that the driver has loaded, so that both use the same variables
// and the same addresses for functions.
//
// The assembler drops a variable that the machine code does not need, though the engine or the scout may need it. Such
// a variable gets scratch memory that *stands in* for it.
#pragma once

#include "device/modules.h"

struct real_gpu;

// The backend's `place_variable` hook. It is called while the tap waits for the reply to TAP_KERNEL.
struct region *variables_place(struct loaded_module *module, unsigned context, const struct ptx_variable *variable,
                               bool *initialized);

// Call this once an image has been made, before the views that its variables were given are closed.
void variables_adopt_image(struct real_gpu *real, const struct loaded_module *module, struct image *image);
