// Asynchronous copies and stores. engine/in_flight.h says when they happen, and what completes them.
#pragma once

#include "engine/lowering/decoder.h"

// For st.async and red.async, once .async has been taken.
void decode_remote_store(struct decoder *decoder, bool reduces);
