// Tells the kinds of image apart, and measures them. An image may be short text, so no more of it is read than is
// known to be there.
#include "inject/images.h"

#include <elf.h>

#define FATBIN_MAGIC "\x50\xed\x55\xba"

struct fatbin_start {
    char magic[4];
    uint16_t version;
    uint16_t header_size;
    uint64_t contents_size;
};

bool image_is_fatbin(const uint8_t *image)
{
    return starts_with((const char *)image, FATBIN_MAGIC);
}

const fatbin_wrapper *image_as_wrapper(const uint8_t *image)
{
    const fatbin_wrapper *wrapper = (const fatbin_wrapper *)image;
    bool has_room_for_magic = strnlen((const char *)image, sizeof wrapper->magic) == sizeof wrapper->magic;
    return has_room_for_magic && wrapper->magic == FATBINC_MAGIC ? wrapper : NULL;
}

const uint8_t *const *wrapper_linked_images(const fatbin_wrapper *wrapper)
{
    static const uint8_t *const none[] = {NULL};
    if (wrapper->version != FATBINC_LINK_VERSION || !wrapper->filename_or_fatbins)
        return none;
    return wrapper->filename_or_fatbins;
}

// A cubin ends with one of its two tables of headers.
static size_t cubin_size(const Elf64_Ehdr *header)
{
    size_t sections_end = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    size_t segments_end = header->e_phoff + (size_t)header->e_phnum * header->e_phentsize;
    return MAX(sections_end, segments_end);
}

size_t image_size(const uint8_t *image)
{
    if (image_is_fatbin(image)) {
        const struct fatbin_start *start = (const struct fatbin_start *)image;
        return start->header_size + start->contents_size;
    }
    if (starts_with((const char *)image, ELFMAG))
        return cubin_size((const Elf64_Ehdr *)image);
    return strlen((const char *)image);
}

uint8_t *image_duplicate(const uint8_t *image)
{
    size_t size = image_size(image);
    return memcpy(allocate(size + 1), image, size);
}

void image_append(struct text *payload, const uint8_t *image)
{
    uint64_t size = image_size(image);
    text_append(payload, (const char *)&size, sizeof size);
    text_append(payload, (const char *)image, size);
}
