// Tells from a Python file's text whether a line could be a kernel's. Python compiles a kernel only at its first
// launch, so until then there is nothing else to go by.
#pragma once

#include "binary/executable.h"

enum python_line_kind {
    PYTHON_LINE_UNKNOWN,     // The file cannot be read, or is shorter.
    PYTHON_LINE_FOR_DEVICE,  // It is in a function that has a compiler's decorator, or may be CUDA C++ in a string.
    PYTHON_LINE_IN_FUNCTION, // It is host code, unless its function is handed to a compiler in some other way.
    PYTHON_LINE_ON_HOST,     // It is in no function.
};

enum python_line_kind classify_python_line(const struct executable *executable, const char *path, unsigned line);
