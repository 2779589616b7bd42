// What the files that word findings share.
#pragma once

#include "device/state.h"

// A finding while it is being worded.
struct draft {
    struct process *process;
    struct work *work;    // The launch that it is about, or null.
    struct thread thread; // Its warp is null unless the launch is stopped there.
    struct finding finding;
    struct text message;
};

// findings.c

struct draft draft_on_device(struct work *work, struct thread thread, enum finding_kind kind);
struct draft draft_on_host(struct process *process, const uint64_t *origin, enum finding_kind kind);
// Gives the finding, which is an earlier one if the cause is the same. `is_news` is false for that, and if it is
// suppressed.
struct finding *draft_file(struct draft *draft, bool *is_news);
// Counts it once and, if it is news, has device_run report it.
void draft_announce(struct draft *draft);
void draft_discard(struct draft *draft);
void finding_withdraw(struct device *device, const struct finding *finding);
// The user's innermost frame of a stopped thread. Its routine is null if the thread has none.
struct scope user_scope(const struct device *device, struct thread thread, struct call_frame *call);
struct finding_place place_of_scope(struct scope scope);
struct finding_place place_of_site(const struct process *process, site_id site);
struct finding_place place_on_host(struct process *process, const uint64_t *origin);
// If the place is known, relates it to the finding and adds " at FILE:LINE" to the message. Gives whether it did.
bool add_related(struct draft *draft, const char *role, struct finding_place place);
void add_coordinates(struct draft *draft, struct dim3 block, struct dim3 thread);

// objects.c

enum object_kind { OBJECT_NONE, OBJECT_REGION, OBJECT_SHARED, OBJECT_STACK, OBJECT_PARAMETERS };

// What an address is in, or was meant to be in.
struct object {
    enum object_kind kind;
    uint64_t start, size;
    const char *name; // Mangled; null for an allocation and for dynamic shared memory.
    const struct region *region;
};

// `base` is the pointer that the address came from, or zero.
struct object object_near(const struct draft *draft, uint64_t address, uint64_t base);
// As in "4 bytes into 1024 bytes allocated at a.cu:8".
void add_position(struct draft *draft, struct object object, uint64_t address, uint64_t size);
void add_object(struct draft *draft, struct object object);
// The kind of finding that a bad address is, and why.
enum finding_kind add_bad_address(struct draft *draft, struct object object, uint64_t address, uint64_t size);
const char *variable_name(struct draft *draft, const char *mangled);

// element_names.c

// As in "table[7]", from the variables of the user's frame. Gives false if none leads there.
bool name_element(struct draft *draft, struct object object, uint64_t address, uint32_t size, uint64_t base,
                  struct text *name);
const char *name_unassigned(const struct draft *draft); // Null unless just one variable in scope has no value.

// deadlock.c

void add_deadlock(struct draft *draft, const struct fault *fault);
