// Words the fault in a GPU core dump, which is all that tells of one in a launch that the engine had no part in.
#pragma once

#include "device/findings.h"
#include "dump/fault.h"
#include "protocol/tap.h"
#include "symbols/ownership.h"

struct client;
struct device;

// Files and announces the finding of a dump that the client's process has caused, and takes over the dump. The caller
// still has to answer the client, and should hold it until the finding is reported.
void report_dumped_fault(struct client *client, struct core_dump *dump, const struct suspected_launch *launches,
                         size_t launch_count);

// The finding of a dump whose program is gone. It has no related places, and its text is in the arena.
struct finding finding_of_dump(struct core_dump *dump, struct ownership *ownership, struct arena *arena);

// What the device keeps of the last dump that it has reported.
struct reported_dump {
    const struct finding *finding;
    struct core_dump *dump;
    pid_t pid;
    uint64_t origin[ORIGIN_DEPTH]; // Of the launch. It is empty unless that is certain.
};

// Hands over the dump behind a finding that has just been reported. Gives false if it has none.
bool device_take_dump(struct device *device, const struct finding *finding, struct reported_dump *taken);

void reported_dump_destroy(struct reported_dump *reported); // It may be null.
