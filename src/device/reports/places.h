// Finds where in the user's source something happened: in a stopped thread, at a checker's site, or on the host.
#pragma once

#include "check/check.h"
#include "device/findings.h"
#include "engine/threads.h"
#include "protocol/messages.h"

struct process;

// Gives the innermost frame of a stopped thread that is in the user's own code, and the call that it is part of. The
// scope's routine is null if there is no such frame.
struct scope find_user_scope(const struct process *process, struct thread thread, struct call_frame *call);
// The scope's routine is null for a function that has no body.
struct scope scope_of_call(const struct process *process, struct call_frame call);

struct finding_place place_of_scope(struct scope scope);
struct finding_place place_of_site(const struct process *process, site_id site);
// Adds a stopped thread's coordinates to a place.
struct finding_place place_with_thread(struct finding_place place, struct thread thread);

// Gives the frames of an origin that are in the user's own code, innermost first. Their text lasts as long as findings.
size_t places_on_host(struct process *process, const uint64_t *origin, struct finding_place places[ORIGIN_DEPTH]);
// Gives the first of those, or else a place that is all zeros.
struct finding_place place_on_host(struct process *process, const uint64_t *origin);
// Gives the same place as "FILE:LINE", or null. The caller frees it.
char *host_site(pid_t pid, const uint64_t *origin);
