// Words what goes wrong on the host's side: failed calls, memory that is used wrongly or is gone, and leaks.
#pragma once

struct client;
struct process;

// The client's request is a REQUEST_FAILED_CALL. The work that the device last turned down says why the call failed.
void report_failed_call(struct client *client);
// The client's request is a REQUEST_HOST_FAULT.
void report_host_fault(struct client *client);
// The client's request is a REQUEST_LOST_BUFFER.
void report_lost_buffer(struct client *client);
// Call this before all the memory of one GPU, or of EVERY_GPU, is freed.
void report_leaks(struct process *process, int gpu);
