// clusterlaunchcontrol, with which a running cluster takes over the work of one that has not started.
//
// PTX lets any request fail, and here every one does. Each cluster is thus launched, and does its own work.
#pragma once

#include "engine/lowering/decoder.h"

void decode_launch_control(struct decoder *decoder, int unused);
