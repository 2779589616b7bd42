// Stores whole pages in slabs. The system fills a slab in one go, whereas a fault for each page would cost more than
// all the rest of keeping history.
#include "device/timeline/contents.h"

#include <sys/mman.h>

enum { SLAB_BYTES = 1 << 20 };

struct stored_page {
    size_t sharers;
    struct stored_page *next_released;
    uint8_t bytes[];
};

static size_t stored_size(size_t size)
{
    return sizeof(struct stored_page) + size;
}

static void add_slab(struct page_store *store)
{
    store->unused = reallocate(NULL, SLAB_BYTES);
    store->unused_end = store->unused + SLAB_BYTES;
    VEC_PUSH(store->slabs, store->unused);

    // It is only a hint, which Linux before 5.14 turns down.
    enum { POPULATE_FOR_WRITING = 23 };
    void *aligned = (void *)align_up((uintptr_t)store->unused, TIMELINE_PAGE);
    madvise(aligned, SLAB_BYTES - TIMELINE_PAGE, POPULATE_FOR_WRITING);
}

static struct stored_page *take_page(struct page_store *store, size_t size)
{
    if (size < TIMELINE_PAGE)
        return reallocate(NULL, stored_size(size));

    struct stored_page *page = store->released;
    if (page) {
        store->released = page->next_released;
        return page;
    }

    if ((size_t)(store->unused_end - store->unused) < stored_size(size))
        add_slab(store);
    page = (struct stored_page *)store->unused;
    store->unused += stored_size(size);
    return page;
}

void page_store_release(struct page_store *store)
{
    VEC_EACH(slab, store->slabs)
        free(*slab);
    VEC_FREE(store->slabs);
}

static bool repeats_one_word(const uint8_t *bytes, size_t size)
{
    return size >= sizeof(uint32_t) && memcmp(bytes, bytes + sizeof(uint32_t), size - sizeof(uint32_t)) == 0;
}

struct page_contents contents_store(struct page_store *store, const uint8_t *bytes, size_t size)
{
    if (repeats_one_word(bytes, size)) {
        struct page_contents contents = {.kind = CONTENTS_REPEATED};
        memcpy(&contents.word, bytes, sizeof contents.word);
        return contents;
    }

    struct stored_page *page = take_page(store, size);
    page->sharers = 1;
    memcpy(page->bytes, bytes, size);
    store->bytes += stored_size(size);
    return (struct page_contents){.kind = CONTENTS_STORED, .stored = page};
}

struct page_contents contents_share(const struct page_contents *contents)
{
    struct page_contents shared = *contents;
    shared.is_shared = true;
    if (shared.stored)
        shared.stored->sharers++;
    return shared;
}

void contents_release(struct page_store *store, struct page_contents *contents, size_t size)
{
    struct stored_page *page = contents->stored;
    *contents = (struct page_contents){0};
    if (!page)
        return;

    page->sharers--;
    if (page->sharers)
        return;

    store->bytes -= stored_size(size);
    if (size < TIMELINE_PAGE) {
        free(page);
    } else {
        page->next_released = store->released;
        store->released = page;
    }
}

size_t contents_cost(const struct page_contents *contents, size_t size)
{
    return contents->stored && !contents->is_shared ? stored_size(size) : 0;
}

void contents_read(const struct page_contents *contents, uint8_t *bytes, size_t size)
{
    if (contents->kind == CONTENTS_STORED) {
        memcpy(bytes, contents->stored->bytes, size);
        return;
    }

    // Each copy doubles the part that is filled.
    memcpy(bytes, &contents->word, MIN(size, sizeof contents->word));
    for (size_t filled = sizeof contents->word; filled < size; filled *= 2)
        memcpy(bytes + filled, bytes, MIN(filled, size - filled));
}

bool contents_equal(const struct page_contents *contents, const uint8_t *bytes, size_t size)
{
    if (contents->kind == CONTENTS_STORED)
        return memcmp(contents->stored->bytes, bytes, size) == 0;
    if (contents->kind == CONTENTS_UNKNOWN)
        return false;
    return repeats_one_word(bytes, size) && memcmp(&contents->word, bytes, sizeof contents->word) == 0;
}
