// How a program hands CUDA its code and its kernels' arguments. The shim and the tap both read these.
#pragma once

#include <elf.h>

#include "base/text.h"

struct fatbin_wrapper {
    int magic, version;
    const uint8_t *image;
    const uint8_t *const *linked; // In version 2: the fatbins of the objects that `image` was linked from.
};

// Of a fatbin, a cubin or PTX.
static inline size_t image_size(const uint8_t *image)
{
    if (!strncmp((const char *)image, "\x50\xed\x55\xba", 4))
        return *(const uint16_t *)(image + 6) + *(const uint64_t *)(image + 8);
    if (strncmp((const char *)image, ELFMAG, SELFMAG) != 0)
        return strlen((const char *)image);
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    return MAX(header->e_shoff + (size_t)header->e_shnum * header->e_shentsize,
               header->e_phoff + (size_t)header->e_phnum * header->e_phentsize);
}

static inline void append_image(struct text *payload, const uint8_t *image)
{
    uint64_t size = image_size(image);
    text_append(payload, (const char *)&size, sizeof size);
    text_append(payload, (const char *)image, size);
}

// The driver API's other way to pass arguments: a list of keys and values that names one packed buffer.
static inline bool copy_packed(void **extra, uint8_t *parameters, size_t size)
{
    enum { END, BUFFER, BUFFER_SIZE };
    const void *buffer = NULL;
    size_t given = 0;
    for (; extra && extra[0] != (void *)END; extra += 2) {
        if (extra[0] == (void *)BUFFER)
            buffer = extra[1];
        else if (extra[0] == (void *)BUFFER_SIZE)
            given = *(const size_t *)extra[1];
    }
    if (buffer)
        memcpy(parameters, buffer, MIN(size, given));
    return buffer != NULL;
}
