// Base64, in which the protocol carries the bytes of memory.
#pragma once

#include "base/error.h"
#include "base/text.h"

// Appends the digits, with padding.
void base64_encode(const uint8_t *bytes, size_t size, struct text *digits);

// Appends the bytes. Padding may be left out.
MUST_CHECK struct error *base64_decode(const char *digits, struct text *bytes);
