// Finds where in the user's source something happened: in a stopped thread, at a checker's site, or on the host.
#pragma once

#include "check/check.h"
#include "device/findings.h"
#include "engine/threads.h"
#include "protocol/messages.h"

struct ownership;
struct process;

// A place is the innermost frame of a stack that is in the user's own code. Failing that, it is the innermost outside
// CUDA's headers, or else the innermost of all. On the host, the user's Python comes before all else. A place's text
// and its frames last as long as findings.

// Gives the scope of a stopped thread's place, and the call that it is part of. The scope's routine is null if the
// thread has lines only in CUDA's headers.
struct scope find_user_scope(const struct process *process, struct thread thread, struct call_frame *call);
// The scope's routine is null for a function that has no body.
struct scope scope_of_call(const struct process *process, struct call_frame call);

typedef VEC(struct finding_place) frame_list;

// Chooses among frames that are listed innermost first. It frees the list, and keeps the frames in the arena.
struct finding_place place_of_frames(struct ownership *ownership, struct arena *arena, frame_list *frames);

// This one has no frames.
struct finding_place place_of_scope(struct scope scope);
struct finding_place place_of_thread(const struct process *process, struct thread thread);
struct finding_place place_of_site(const struct process *process, site_id site);
// Adds a stopped thread's coordinates to a place.
struct finding_place place_with_thread(struct finding_place place, struct thread thread);

// The place is all zeros if the origin has no lines outside CUDA's headers.
struct finding_place place_on_host(struct process *process, const uint64_t *origin);
// Gives the same place as "FILE:LINE", or null. The caller frees it.
char *host_site(pid_t pid, const uint64_t *origin);
