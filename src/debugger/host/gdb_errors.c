// The parts of gdb's messages that tell their kinds.
#include "debugger/host/gdb_errors.h"

#include "base/text.h"

// It is followed by the address, as in "Cannot access memory at address 0x7f00".
static const char unreadable_memory[] = "memory at address 0x";

struct error *gdb_error(const char *message)
{
    if (strstr(message, "may-call-functions is off"))
        return error_of_kind(
            ERROR_CALLS_DISABLED,
            "A host function cannot be called here, but only at a stop in host code with no kernel under way.");
    if (starts_with(message, "Undefined command"))
        return error_of_kind(ERROR_UNKNOWN_COMMAND, "%s", message);
    if (strstr(message, unreadable_memory))
        return error_of_kind(ERROR_UNREADABLE_MEMORY, "%s", message);
    return error_new("%s", message);
}

bool gdb_error_address(const struct error *error, uint64_t *address)
{
    if (!error_is(error, ERROR_UNREADABLE_MEMORY))
        return false;

    const char *phrase = strstr(error->message, unreadable_memory);
    if (!phrase)
        return false;
    *address = strtoull(phrase + strlen(unreadable_memory), NULL, 16);
    return true;
}
