// Words an address of the host's that device code has used, with the advice that fits what lies there.
#pragma once

#include "device/reports/draft.h"

// Follows "which is host memory" for an access. `access` is how the access itself has been worded.
void add_host_advice(struct draft *draft, uint64_t address, const char *access);

// For a call through a pointer that is to no device function. It words the whole message, and sets the kind.
void add_bad_call(struct draft *draft, uint64_t address);
