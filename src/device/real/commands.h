// Only the program's own process can reach its contexts, so the device has the tap call the driver for it. It can do so
// only while a request of the tap's is waiting for its reply. Each function here that gives an int gives CUDA's status.
//
// Arguments that are pointers must point into the program. So they point into the file that both sides map, which has
// some *words* for small things and a *bulk area* for large ones. Any command may overwrite both.
#pragma once

#include "base/memory.h"
#include "protocol/tap.h"

struct client;
struct device;
struct real_gpu;

// Sends a command and waits for its status. It is NOT_INITIALIZED if the program has gone.
int command_tap(struct real_gpu *real, enum tap_command command, const void *payload, size_t size);
// Only sends one, down any connection.
void command_send(struct client *client, enum tap_command command, const void *payload, size_t size);

// Calls a function of the driver, as in CALL_DRIVER(real, cuStreamSynchronize, stream).
#define CALL_DRIVER(real, function, ...) command_call(real, #function, (uint64_t[TAP_CALL_WORDS]){__VA_ARGS__})
int command_call(struct real_gpu *real, const char *function, const uint64_t arguments[TAP_CALL_WORDS]);

// The shared file as the device sees it.
struct tap_shared_header *shared_header(const struct device *device);
uint64_t *shared_words(const struct real_gpu *real);
uint8_t *shared_bulk(const struct real_gpu *real);
// The same places as the program sees them.
uint64_t word_address(const struct real_gpu *real, size_t index);
uint64_t bulk_address(const struct real_gpu *real);

// These all go in the held launch's stream. The first does not wait for the copy.
int gpu_start_copy(struct real_gpu *real, uint64_t to, uint64_t from, uint64_t size);
int gpu_wait(struct real_gpu *real);
// `bytes` may be the bulk area itself.
int gpu_read(struct real_gpu *real, uint64_t address, void *bytes, size_t size);
int gpu_write(struct real_gpu *real, uint64_t address, const void *bytes, size_t size);

// The other streams may be waiting for this very launch, so the wait has a limit, after which the user is told.
void gpu_wait_for_other_streams(struct real_gpu *real);
// Waits, once for each held launch, for the work that the GPU was given before it. Gives false if the hold is broken.
bool gpu_settle(struct real_gpu *real);
// Marks the hold as broken unless the status is SUCCESS.
void gpu_require(struct real_gpu *real, int status);
