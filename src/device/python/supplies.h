// Serves the requests of protocol/supplies.h.
#pragma once

#include "device/python/requests.h"

agent_handler take_supplied_source, take_supplied_ptx;
