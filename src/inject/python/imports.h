// Diverts the calls that one loaded library makes through its tables. Unlike a preloaded function of the same name,
// this touches no program until it is asked for, and needs no knowledge of the library's code.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct diverted_import {
    const char *symbol;
    void *replacement;
    void **original; // It receives the function that the library would have called.
    bool is_diverted;
};

// `library` is a handle from dlopen. An import that it does not have is passed over.
void imports_divert(void *library, struct diverted_import *imports, size_t count);

// Writes an entry of a table that the loader may have made read-only. The table is left writable.
bool table_entry_replace(void **entry, void *function);
