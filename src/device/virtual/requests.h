// Serves the shim. protocol/messages.h says what each request holds.
#pragma once

struct client;

// The backend's `serve` hook. Work goes into the queue, and most other requests are answered at once.
void virtual_serve(struct client *client);
