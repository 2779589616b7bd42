// CUDA 11's texture and surface references. Each is a variable of its module that holds the handle of an object. The
// program may change how one is sampled after binding it, so the object is made at the next launch.
#pragma once

#include "cuda/status.h"

// Makes the objects of the references that have changed since the last launch on the current device.
enum status texture_references_refresh(void);
