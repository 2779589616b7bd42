// The one way to read foreign bytes. A read past the end gives zeros and sets `overrun`, which stays set, so that
// a caller can read a whole header and check once.
#pragma once

#include "base/memory.h"

struct bytes {
    const uint8_t *data;
    size_t size;
};

static inline bool bytes_start_with(struct bytes bytes, const char *prefix)
{
    size_t length = strlen(prefix);
    return bytes.size >= length && memcmp(bytes.data, prefix, length) == 0;
}

struct cursor {
    struct bytes bytes;
    size_t position;
    bool overrun;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->bytes.size - cursor->position;
}

// Takes the next `size` bytes. The slice is empty if fewer are left.
static inline struct bytes cursor_slice(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor->overrun = true;
        cursor->position = cursor->bytes.size;
        return (struct bytes){0};
    }
    if (!size)
        return (struct bytes){0};

    struct bytes slice = {cursor->bytes.data + cursor->position, size};
    cursor->position += size;
    return slice;
}

// Returns what is left as a cursor of its own, and does not move the original.
static inline struct cursor cursor_rest(struct cursor cursor)
{
    return (struct cursor){.bytes = cursor_slice(&cursor, cursor_left(&cursor))};
}

// Takes a little-endian number of up to eight bytes.
static inline uint64_t cursor_number(struct cursor *cursor, size_t size)
{
    struct bytes bytes = cursor_slice(cursor, size);
    uint64_t value = 0;
    if (bytes.size)
        memcpy(&value, bytes.data, size);
    return value;
}

static inline void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    cursor->position = 0;
    cursor_slice(cursor, offset);
}

// Takes a number at an offset from the start, and leaves the cursor after it.
static inline uint64_t cursor_number_at(struct cursor *cursor, size_t offset, size_t size)
{
    cursor_seek(cursor, offset);
    return cursor_number(cursor, size);
}

// Takes a string and the zero byte that ends it. Without that byte, the string is empty.
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t left = cursor_left(cursor);
    size_t length = left ? strnlen((const char *)cursor->bytes.data + cursor->position, left) : 0;
    struct bytes bytes = cursor_slice(cursor, length + 1);
    return bytes.size ? (const char *)bytes.data : "";
}
