// Memory by address, as the thread in focus sees it. With no thread in focus, it is the device's.
#pragma once

#include "dap/requests.h"

request_handler on_read_memory, on_write_memory;
