// Asynchronous copies and stores. Each happens when it is issued, which is one of the orders that PTX allows. The
// checkers hear of issues and waits, so that they can tell if a program relies on that.
#pragma once

#include "engine/lowering/decoder.h"

// For st.async and red.async, once .async has been taken.
void decode_remote_store(struct decoder *decoder, bool reduces);
