// Finds the cause of a failed build among all that nvcc and its tools have printed.
#pragma once

// Gives one line, which the caller frees.
char *explain_build_failure(const char *source_path, const char *messages);
