// How every connection between a program and warpstep begins: those of the shim and the tap, and attach requests.
//
// Each side sends its own handshake as soon as the connection is open, and reads the other's before anything else. The
// program does not wait for warpstep's before it sends its first message, so the check costs no round trip. If the two
// differ, warpstep hangs up, and the program tells the user what to do and exits.
//
// All messages are little-endian structs that are sent as they lie in memory, so their sizes are asserted.
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PROTOCOL_MAGIC = 0x50545357, // The bytes "WSTP".
    PROTOCOL_VERSION = 6,        // Raise it whenever the layout or the meaning of anything in this folder changes.
};

// This layout is the one part of the protocol that may never change.
struct handshake {
    uint32_t magic;
    uint32_t version;
};
static_assert(sizeof(struct handshake) == 8, "every version must be able to read a handshake");

static inline struct handshake handshake_own(void)
{
    return (struct handshake){.magic = PROTOCOL_MAGIC, .version = PROTOCOL_VERSION};
}

static inline bool handshake_matches(struct handshake peer)
{
    return peer.magic == PROTOCOL_MAGIC && peer.version == PROTOCOL_VERSION;
}
