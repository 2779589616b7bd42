// Writing to a file descriptor that may not block.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Whether errno says that a read or a write is worth trying again.
bool failure_is_temporary(void);

// Waits until all is written. It gives up if the descriptor fails, as when its reader has gone.
void write_all(int descriptor, const char *bytes, size_t size);
