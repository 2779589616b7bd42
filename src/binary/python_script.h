// A Python file may be named as the program, though the system could not start it.
#pragma once

#include <stdbool.h>

// Whether it is a .py file that is not executable, or has no "#!" line. The python3 on the PATH runs such a file.
bool script_needs_python(const char *path);
