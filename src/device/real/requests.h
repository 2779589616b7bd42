// Serves the tap. protocol/tap.h says what each request holds.
#pragma once

struct client;
struct device;

// The backend's `serve` hook.
void real_serve(struct client *client);
// The backend's `sync_memory_maps` hook. It serves the notifications that have arrived, and no other request.
void real_receive_notifications(struct device *device);
