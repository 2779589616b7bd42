// Copying is the cure for host data. But a copied object still has the host's vtable, and a copied function pointer
// is still the host's, so these need other advice.
#include "device/reports/host_addresses.h"

#include "device/process.h"
#include "symbols/host.h"
#include "symbols/host_lines.h"
#include "symbols/names.h"

#define CONSTRUCT_ON_DEVICE "construct the object on the device, as with placement new in a kernel"

// As in "read of this->depth", where no further pointer has been followed.
static bool is_member_of_captured_this(const char *access)
{
    const char *through_this = strstr(access, " this->");
    return through_this && !strpbrk(through_this + strlen(" this->"), ">[");
}

void add_host_advice(struct draft *draft, uint64_t address, const char *access)
{
    struct text *text = &draft->message;
    const char *symbol = host_symbol_at(draft->process->host_lines, address);
    AUTO_FREE char *readable = demangle(symbol ? symbol : "");

    // A stripped program has no symbol for a vtable, but -G still names the pointer to it.
    const char *vtable_pointer = strstr(access, "__vptr");
    if (starts_with(readable, "vtable for "))
        text_format(text, ": the object's vtable is the host's (%s); " CONSTRUCT_ON_DEVICE, readable);
    else if (vtable_pointer && strchr(vtable_pointer, '['))
        text_add(text, ": the object's vtable is the host's; " CONSTRUCT_ON_DEVICE);
    else if (vtable_pointer)
        text_add(text, ", and a copy of the object would keep the host's vtable; " CONSTRUCT_ON_DEVICE);
    else if (is_member_of_captured_this(access))
        text_add(text, "; the lambda captured the pointer this, so capture *this or a copy of the member");
    else
        text_add(text, "; copy it with cudaMemcpy, or allocate it with cudaMallocManaged");
}

void add_bad_call(struct draft *draft, uint64_t address)
{
    struct text *text = &draft->message;
    draft->finding.kind = address ? FINDING_HOST_POINTER : FINDING_NULL_POINTER;
    if (!host_address_is_code(draft->process->pid, address)) {
        text_format(text, "call through a pointer, 0x%lx, that is not to a device function of this type", address);
        return;
    }

    const char *symbol = host_symbol_at(draft->process->host_lines, address);
    AUTO_FREE char *function = symbol ? demangle_briefly(symbol) : NULL;
    if (function)
        text_format(text, "call through a pointer to the host's code for %s", function);
    else
        text_format(text, "call through a pointer, 0x%lx, to the host's code", address);
    text_add(text, "; take the function's address in device code, or in a __device__ variable that "
                   "cudaMemcpyFromSymbol reads");
}
