// CUDA_VISIBLE_DEVICES, which chooses the virtual GPUs that the process sees, and their order.
//
// The GPUs are all alike, so only their UUIDs and PCI addresses tell which were chosen. Everywhere else, and in
// warpstep too, a GPU has the number by which the program knows it.
#pragma once

#include "cuda/devices.h"
#include "cuda/status.h"

// The variable is read by the first call. All calls give an error if it is unsound, or leaves no GPU.
enum status visible_devices_choose(void);

// Gives that error again, or SUCCESS if there was none or the variable has not been read.
enum status visible_devices_problem(void);

unsigned device_count(void);

// These take the number of a visible GPU.
CUuuid device_uuid(int device);
unsigned device_bus(int device);
