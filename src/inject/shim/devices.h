// What a virtual GPU says about itself, and its settings. Functions that take no device mean the thread's current one.
#pragma once

#include <stdbool.h>

#include "cuda/devices.h"
#include "cuda/status.h"

enum {
    DRIVER_VERSION = 13020, // The shim claims to be the driver of CUDA 13.2.
    PITCH_ALIGNMENT = 512,  // Of the rows of a pitched allocation, and of textures.
};

// Gives INVALID_DEVICE unless the process has such a GPU.
enum status device_check(int device);

void device_name(char *name, size_t size);
enum status device_attribute(int attribute, int device, int *value);

// Fills in a cudaDeviceProp as that major version of CUDA lays it out.
void device_properties(void *properties, int device, unsigned version);

enum status device_get_limit(size_t *value, CUlimit limit);
enum status device_set_limit(CUlimit limit, size_t value);
enum status device_can_access_peer(int *can, int device, int peer);
enum status device_set_peer_access(int peer, bool enabled);
bool device_has_peer_access(unsigned device, unsigned peer);
enum status device_reset(void);
