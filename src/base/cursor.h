// The one way to read foreign bytes. A read past the end gives zeros and sets `overrun`, which stays set, so that
// a caller can read a whole header and check once.
#pragma once

#include "base/memory.h"

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct cursor {
    struct bytes bytes;
    size_t position;
    bool overrun;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->bytes.size - cursor->position;
}

static inline struct bytes cursor_slice(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor->overrun = true;
        cursor->position = cursor->bytes.size;
        return (struct bytes){0};
    }
    cursor->position += size;
    return (struct bytes){size ? cursor->bytes.data + cursor->position - size : NULL, size};
}

// What is left, as a cursor of its own.
static inline struct cursor cursor_rest(struct cursor cursor)
{
    return (struct cursor){.bytes = cursor_slice(&cursor, cursor_left(&cursor))};
}

// A little-endian number of up to eight bytes.
static inline uint64_t cursor_number(struct cursor *cursor, size_t size)
{
    struct bytes bytes = cursor_slice(cursor, size);
    uint64_t value = 0;
    if (bytes.size)
        memcpy(&value, bytes.data, size);
    return value;
}

static inline uint64_t cursor_number_at(struct cursor *cursor, size_t offset, size_t size)
{
    cursor->position = 0;
    cursor_slice(cursor, offset);
    return cursor_number(cursor, size);
}

// A string ended by a zero byte.
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t left = cursor_left(cursor);
    size_t length = left ? strnlen((const char *)cursor->bytes.data + cursor->position, left) : 0;
    struct bytes bytes = cursor_slice(cursor, length + 1);
    return bytes.size ? (const char *)bytes.data : "";
}
