// The bytes of a page's version. Versions that are the same share them, so a loop that copies in the same input each
// time stores it once.
#pragma once

#include "base/memory.h"

enum { TIMELINE_PAGE = 4096 };

enum contents_kind {
    CONTENTS_UNKNOWN,
    CONTENTS_REPEATED, // Every word is `word`, as after an allocation or a fill.
    CONTENTS_STORED,
};

struct page_contents {
    enum contents_kind kind : 8;
    bool is_shared; // Another version had these bytes first.
    uint32_t word;
    struct stored_page *stored;
};

// A zeroed store is ready for use.
struct page_store {
    uint64_t bytes; // What the contents that are in use take.
    VEC(void *) slabs;
    uint8_t *unused, *unused_end; // The rest of the last slab.
    struct stored_page *released;
};

// All its contents must have been released.
void page_store_release(struct page_store *store);

// In each of these, `size` is that of the page.

struct page_contents contents_store(struct page_store *store, const uint8_t *bytes, size_t size);
struct page_contents contents_share(const struct page_contents *contents);
void contents_release(struct page_store *store, struct page_contents *contents, size_t size);
// Gives about how many bytes releasing them would free.
size_t contents_cost(const struct page_contents *contents, size_t size);

// The contents must be known.
void contents_read(const struct page_contents *contents, uint8_t *bytes, size_t size);
bool contents_equal(const struct page_contents *contents, const uint8_t *bytes, size_t size);
