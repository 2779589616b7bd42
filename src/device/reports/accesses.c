#include "device/reports/accesses.h"

#include "check/check.h"
#include "device/reports/annotations.h"
#include "device/reports/host_addresses.h"

bool add_access(struct draft *draft, enum access_kind kind, struct accessed_element element)
{
    static const struct {
        const char *before_name, *before_size;
    } phrases[] = {
        [ACCESS_READ] = {"read of", "read of"},
        [ACCESS_WRITE] = {"write to", "write of"},
        [ACCESS_ATOMIC] = {"atomic operation on", "atomic operation on"},
    };

    AUTO_TEXT struct text name = {0};
    if (name_element(draft, element, &name)) {
        text_format(&draft->message, "%s %s", phrases[kind].before_name, text_string(&name));
        return true;
    }

    text_format(&draft->message, "%s %u byte%s at 0x%lx", phrases[kind].before_size, element.size,
                plural_ending(element.size), element.address);
    return false;
}

void add_bad_access(struct draft *draft, const struct fault *fault)
{
    struct text *text = &draft->message;
    uint64_t base = check_access_base(draft->thread);
    struct memory_object object = object_meant(draft, fault->address, base);
    struct accessed_element element = {.object = object, .address = fault->address, .size = fault->size};

    if (fault->kind == FAULT_MISALIGNED)
        text_add(text, "misaligned ");
    size_t access_start = text->length;
    add_access(draft, fault->access, element);
    AUTO_FREE char *access = copy_string(text_string(text) + access_start);
    text_add(text, ", ");

    // Without -G the stack has no variables to name.
    if (fault->kind == FAULT_WRONG_SPACE && object.kind == OBJECT_NONE && in_window(fault->address, LOCAL_WINDOW)) {
        draft->finding.kind = FINDING_OUT_OF_BOUNDS;
        text_add(text, "which is on the thread's stack; this instruction cannot reach that kind of memory");
        return;
    }

    draft->finding.kind = add_bad_address(draft, object, fault->address, fault->size);
    if (draft->finding.kind == FINDING_HOST_POINTER)
        add_host_advice(draft, fault->address, access);

    if (fault->kind == FAULT_MISALIGNED) {
        draft->finding.kind = FINDING_MISALIGNED;
        text_format(text, "; its address must be a multiple of %u", fault->size);
    } else if (fault->kind == FAULT_READ_ONLY) {
        text_add(text, ", which a kernel may only read");
    } else if (fault->kind == FAULT_FORBIDDEN) {
        add_missing_permission(draft, fault);
    } else if (fault->kind == FAULT_WRONG_SPACE && object.kind != OBJECT_NONE) {
        text_add(text, "; this instruction cannot reach that kind of memory");
    }
}
