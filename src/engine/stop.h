// Why a launch has returned to its caller. A fault in the user's kernel is a stop to inspect, and not an error.
#pragma once

#include "engine/access_info.h"

struct warp;

// One thread of a resident block. It is valid until the launch runs again.
struct thread {
    struct warp *warp;
    unsigned lane;
};

enum fault_kind {
    FAULT_ADDRESS,
    FAULT_MISALIGNED,
    FAULT_READ_ONLY,
    FAULT_FORBIDDEN, // The program's annotations forbid it. Only the checkers find this, and it ends no launch.
    FAULT_WRONG_SPACE,
    FAULT_BAD_CALL,
    FAULT_BAD_FREE,
    FAULT_ASSERT,
    FAULT_TRAP,
    FAULT_BREAKPOINT,
    FAULT_STACK_OVERFLOW,
    FAULT_DEADLOCK,
    FAULT_ILLEGAL,
    FAULT_UNSUPPORTED,
};

struct fault {
    enum fault_kind kind;
    enum access_kind access;
    uint64_t address;
    uint32_t size;
    char detail[512];
};

enum launch_outcome {
    LAUNCH_FINISHED,
    LAUNCH_WAITING,      // Every block spins, so it may be waiting for the host or another stream.
    LAUNCH_PAUSED,       // It was interrupted, or has reached the time `until`.
    LAUNCH_TRAPPED,      // `on_trap` or `on_follow` said to stop.
    LAUNCH_THREAD_ENDED, // The followed thread exited.
    LAUNCH_WATCHED,      // An access that `on_access` asked about has taken effect.
    LAUNCH_ALARMED,      // The observer stopped it before an instruction.
    LAUNCH_FROZEN,       // Only frozen warps could go on.
    LAUNCH_FAULTED,      // The instruction has had no effect, and faults again if the launch runs on.
};

struct launch_stop {
    enum launch_outcome outcome;
    struct thread thread; // The one at fault, or else a lane of the warp that runs next.
    struct fault fault;
};
