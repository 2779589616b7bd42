// Both APIs: advice about managed memory, and prefetches of it. It has one home here, so these change nothing but what
// the queries about a range give.
#include "inject/shim/allocations.h"
#include "inject/shim/batches.h"
#include "inject/shim/calls.h"
#include "inject/shim/connection.h"
#include "inject/shim/devices.h"
#include "inject/shim/memory.h"
#include "inject/shim/streams.h"
#include "inject/shim/visible_devices.h"

enum { MANAGED_PAGE = 4096 };

// A place is a GPU's number, CU_DEVICE_CPU, or CU_DEVICE_INVALID for none.
struct page_advice {
    uint32_t accessed_by; // It has a bit for each place.
    int16_t preferred_place;
    int16_t prefetched_place;
    bool is_read_mostly;
};

static const struct page_advice no_advice = {.preferred_place = CU_DEVICE_INVALID,
                                             .prefetched_place = CU_DEVICE_INVALID};

static uint32_t bit_of_place(int place)
{
    return 1U << (place - CU_DEVICE_INVALID);
}

// The whole pages that a range of managed memory touches.
struct page_range {
    struct memory_info memory;
    size_t first, end;
};

static size_t page_index(struct memory_info memory, uint64_t address)
{
    return address / MANAGED_PAGE - memory.address / MANAGED_PAGE;
}

static enum status find_range(const void *pointer, size_t size, struct page_range *range)
{
    struct memory_info memory = memory_locate(pointer);
    uint64_t start = (uintptr_t)pointer;
    REQUIRE(memory.kind == MEMORY_KIND_MANAGED && size && size <= memory.size - (start - memory.address),
            INVALID_VALUE);

    *range = (struct page_range){memory, page_index(memory, start), page_index(memory, start + size - 1) + 1};
    return session()->sticky_status;
}

// The caller holds the shim's lock.
static struct page_advice *pages_of(struct memory_info memory)
{
    struct allocation_notes *notes = allocation_notes_of(memory);
    if (notes->pages)
        return notes->pages;

    size_t count = page_index(memory, memory.address + memory.size - 1) + 1;
    notes->pages = allocate(count * sizeof *notes->pages);
    for (size_t i = 0; i < count; i++)
        notes->pages[i] = no_advice;
    return notes->pages;
}

// The host's one NUMA node is simply the host.
static int place_of_location(CUmemLocation location)
{
    if (location_is_device(location))
        return location.id;
    if (location_is_host(location) || location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT)
        return CU_DEVICE_CPU;
    return CU_DEVICE_INVALID;
}

// The calls' older forms take a place.
static CUmemLocation location_of_place(int place)
{
    return place == CU_DEVICE_CPU ? (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST} : device_location(place);
}

// Advice

static enum status check_advice(CUmem_advise advice, CUmemLocation location)
{
    REQUIRE(advice >= CU_MEM_ADVISE_SET_READ_MOSTLY && advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY, INVALID_VALUE);
    REQUIRE(location.type && location.type <= CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT, INVALID_VALUE);

    bool is_about_access = advice == CU_MEM_ADVISE_SET_ACCESSED_BY || advice == CU_MEM_ADVISE_UNSET_ACCESSED_BY;
    if (is_about_access)
        REQUIRE(location.type <= CU_MEM_LOCATION_TYPE_HOST, INVALID_VALUE);
    if (is_about_access || advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION)
        REQUIRE(place_of_location(location) != CU_DEVICE_INVALID, INVALID_VALUE);
    return SUCCESS;
}

static void advise_page(struct page_advice *page, CUmem_advise advice, int place)
{
    switch (advice) {
    case CU_MEM_ADVISE_SET_READ_MOSTLY:
    case CU_MEM_ADVISE_UNSET_READ_MOSTLY:
        page->is_read_mostly = advice == CU_MEM_ADVISE_SET_READ_MOSTLY;
        break;
    case CU_MEM_ADVISE_SET_PREFERRED_LOCATION:
        page->preferred_place = (int16_t)place;
        break;
    case CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION:
        page->preferred_place = CU_DEVICE_INVALID;
        break;
    case CU_MEM_ADVISE_SET_ACCESSED_BY:
        page->accessed_by |= bit_of_place(place);
        break;
    case CU_MEM_ADVISE_UNSET_ACCESSED_BY:
        page->accessed_by &= ~bit_of_place(place);
        break;
    }
}

BOTH_APIS_AS(advise, cudaMemAdvise, 13, 0, cuMemAdvise_v2,
             (const void *pointer, size_t size, CUmem_advise advice, CUmemLocation location),
             (pointer, size, advice, location))
{
    struct page_range range;
    CHECK(check_advice(advice, location));
    CHECK(find_range(pointer, size, &range));

    SHIM_LOCKED;
    struct page_advice *pages = pages_of(range.memory);
    int place = place_of_location(location);
    for (size_t i = range.first; i < range.end; i++)
        advise_page(&pages[i], advice, place);
    return SUCCESS;
}
RUNTIME_ALIAS(cudaMemAdvise_v2, advise);

BOTH_APIS_AS(advise_12, cudaMemAdvise, 0, 13, cuMemAdvise,
             (const void *pointer, size_t size, CUmem_advise advice, int place), (pointer, size, advice, place))
{
    return do_advise(pointer, size, advice, location_of_place(place));
}

// Prefetches and discards

BOTH_APIS_AS(prefetch, cudaMemPrefetchAsync, 13, 0, cuMemPrefetchAsync_v2,
             (const void *pointer, size_t size, CUmemLocation location, unsigned flags, CUstream handle),
             (pointer, size, location, flags, handle))
{
    struct shim_stream *stream;
    struct page_range range;
    if (location.type == CU_MEM_LOCATION_TYPE_DEVICE)
        CHECK(device_check(location.id));
    int place = place_of_location(location);
    REQUIRE(!flags && place != CU_DEVICE_INVALID, INVALID_VALUE);
    CHECK(stream_find_uncaptured(handle, &stream));
    CHECK(find_range(pointer, size, &range));

    SHIM_LOCKED;
    struct page_advice *pages = pages_of(range.memory);
    for (size_t i = range.first; i < range.end; i++)
        pages[i].prefetched_place = (int16_t)place;
    return SUCCESS;
}
RUNTIME_ALIAS(cudaMemPrefetchAsync_v2, prefetch);
DRIVER_ALIAS(cuMemPrefetchAsync_v2_ptsz, cuMemPrefetchAsync_v2);

BOTH_APIS_AS(prefetch_12, cudaMemPrefetchAsync, 0, 13, cuMemPrefetchAsync,
             (const void *pointer, size_t size, int place, CUstream stream), (pointer, size, place, stream))
{
    return do_prefetch(pointer, size, location_of_place(place), 0, stream);
}
DRIVER_ALIAS(cuMemPrefetchAsync_ptsz, cuMemPrefetchAsync);

BOTH_APIS(cudaMemPrefetchBatchAsync, cuMemPrefetchBatchAsync,
          (void *const *pointers, const size_t *sizes, size_t count, const CUmemLocation *locations,
           const size_t *firsts, size_t run_count, uint64_t flags, CUstream stream),
          (pointers, sizes, count, locations, firsts, run_count, flags, stream))
{
    struct batch_runs runs = {firsts, run_count};
    REQUIRE(pointers && sizes && locations && !flags, INVALID_VALUE);
    CHECK(batch_check_runs(runs, count));
    CHECK(batch_check_stream(stream));

    for (size_t run = 0; run < run_count; run++)
        for (size_t i = firsts[run]; i < batch_run_end(runs, run, count); i++)
            CHECK(do_prefetch(pointers[i], sizes[i], locations[run], 0, stream));
    return SUCCESS;
}
DRIVER_ALIAS(cuMemPrefetchBatchAsync_ptsz, cuMemPrefetchBatchAsync);

// Discarded memory may hold anything, so it may also keep what it had.
RUNTIME_ALIAS(cudaMemDiscardAndPrefetchBatchAsync, cudaMemPrefetchBatchAsync);
DRIVER_ALIAS(cuMemDiscardAndPrefetchBatchAsync, cuMemPrefetchBatchAsync);
DRIVER_ALIAS(cuMemDiscardAndPrefetchBatchAsync_ptsz, cuMemPrefetchBatchAsync);

BOTH_APIS(cudaMemDiscardBatchAsync, cuMemDiscardBatchAsync,
          (void *const *pointers, const size_t *sizes, size_t count, uint64_t flags, CUstream stream),
          (pointers, sizes, count, flags, stream))
{
    REQUIRE(pointers && sizes && count && !flags, INVALID_VALUE);
    CHECK(batch_check_stream(stream));

    struct page_range range;
    for (size_t i = 0; i < count; i++)
        CHECK(find_range(pointers[i], sizes[i], &range));
    return SUCCESS;
}
DRIVER_ALIAS(cuMemDiscardBatchAsync_ptsz, cuMemDiscardBatchAsync);

// Queries

// A range has only what all its pages have.
static struct page_advice common_advice(struct page_range range)
{
    SHIM_LOCKED;
    const struct page_advice *pages = pages_of(range.memory);
    struct page_advice common = pages[range.first];
    for (size_t i = range.first + 1; i < range.end; i++) {
        common.accessed_by &= pages[i].accessed_by;
        common.is_read_mostly &= pages[i].is_read_mostly;
        if (pages[i].preferred_place != common.preferred_place)
            common.preferred_place = CU_DEVICE_INVALID;
        if (pages[i].prefetched_place != common.prefetched_place)
            common.prefetched_place = CU_DEVICE_INVALID;
    }
    return common;
}

// The GPUs come before the host, and the rest of the list is filled with CU_DEVICE_INVALID.
static void list_places(uint32_t set, int *places, size_t room)
{
    size_t count = 0;
    for (int device = 0; device < (int)device_count() && count < room; device++)
        if (set & bit_of_place(device))
            places[count++] = device;

    if (set & bit_of_place(CU_DEVICE_CPU) && count < room)
        places[count++] = CU_DEVICE_CPU;
    while (count < room)
        places[count++] = CU_DEVICE_INVALID;
}

static int type_of_place(int place)
{
    return place == CU_DEVICE_INVALID ? CU_MEM_LOCATION_TYPE_INVALID : (int)location_of_place(place).type;
}

static enum status give_attribute(struct page_advice advice, CUmem_range_attribute attribute, int *value, size_t size)
{
    REQUIRE(value && size && size % sizeof *value == 0, INVALID_VALUE);
    if (attribute == CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY) {
        list_places(advice.accessed_by, value, size / sizeof *value);
        return SUCCESS;
    }

    REQUIRE(size == sizeof *value, INVALID_VALUE);
    switch (attribute) {
    case CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY:
        return store_result(value, advice.is_read_mostly);
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION:
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID:
        return store_result(value, advice.preferred_place);
    case CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE:
        return store_result(value, type_of_place(advice.preferred_place));
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION:
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID:
        return store_result(value, advice.prefetched_place);
    case CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE:
        return store_result(value, type_of_place(advice.prefetched_place));
    default:
        return INVALID_VALUE;
    }
}

BOTH_APIS(cudaMemRangeGetAttributes, cuMemRangeGetAttributes,
          (int *const *values, const size_t *sizes, const CUmem_range_attribute *attributes, size_t count,
           const void *pointer, size_t size),
          (values, sizes, attributes, count, pointer, size))
{
    struct page_range range;
    REQUIRE(values && sizes && attributes && count, INVALID_VALUE);
    CHECK(find_range(pointer, size, &range));

    struct page_advice advice = common_advice(range);
    for (size_t i = 0; i < count; i++)
        CHECK(give_attribute(advice, attributes[i], values[i], sizes[i]));
    return SUCCESS;
}

BOTH_APIS(cudaMemRangeGetAttribute, cuMemRangeGetAttribute,
          (int *value, size_t value_size, CUmem_range_attribute attribute, const void *pointer, size_t size),
          (value, value_size, attribute, pointer, size))
{
    return do_cudaMemRangeGetAttributes(&value, &value_size, &attribute, 1, pointer, size);
}
