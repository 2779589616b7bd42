// Makes this library an NVTX tool, which turns NVTX's memory annotations into warpstep's own.
//
// It offers only that extension. NVTX finds no entry point for ranges and marks, so those cost what they do with no
// tool. A region's handle is its address, so the two ways of referring to a region are one.
#include "cuda/nvtx.h"

#include "base/text.h"
#include "inject/annotations.h"
#include "inject/export.h"
#include "protocol/launch.h"

enum { LARGEST_PAYLOAD = 1 << 16 }; // A larger batch is sent in parts.

static_assert((int)RIGHT_TO_READ == NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ &&
                  (int)RIGHT_TO_WRITE == NVTX_MEM_PERMISSIONS_REGION_FLAGS_WRITE &&
                  (int)RIGHT_TO_ATOMICS == NVTX_MEM_PERMISSIONS_REGION_FLAGS_ATOMIC &&
                  (int)RIGHTS_UNSAID == NVTX_MEM_PERMISSIONS_REGION_FLAGS_RESET &&
                  (int)ALL_GPUS == NVTX_MEM_CUDA_PEER_ALL_DEVICES,
              "NVTX's values are passed on as they are");

// Batches

// An array that the program has passed. Its elements may be larger than the type that they begin with.
struct batch {
    const void *elements;
    size_t count, element_size;
};

// Adds what one element says to a request's payload.
typedef void item_writer(struct text *payload, const void *element);

static const void *element_of(struct batch batch, size_t index)
{
    return (const char *)batch.elements + index * batch.element_size;
}

static uint64_t send_plain(struct annotation_request annotation)
{
    return annotation_send(annotation, NULL, 0);
}

static void send_batch(struct annotation_request annotation, struct batch batch, item_writer *write_item)
{
    AUTO_TEXT struct text payload = {0};
    for (size_t i = 0; batch.elements && i < batch.count; i++) {
        write_item(&payload, element_of(batch, i));

        bool is_due = i + 1 == batch.count || payload.length >= LARGEST_PAYLOAD;
        if (is_due && payload.length) {
            annotation_send(annotation, payload.bytes, payload.length);
            payload.length = 0;
        }
    }
}

static void append_item(struct text *payload, const void *start, uint64_t value)
{
    struct annotation_item item = {.start = (uintptr_t)start, .size = value};
    text_append(payload, (const char *)&item, sizeof item);
}

static void write_range(struct text *payload, const void *element)
{
    const nvtxMemVirtualRangeDesc_t *range = element;
    append_item(payload, range->ptr, range->size);
}

static void write_reference(struct text *payload, const void *element)
{
    const nvtxMemRegionRef_t *region = element;
    append_item(payload, region->pointer, 0);
}

static void write_rights(struct text *payload, const void *element)
{
    const nvtxMemPermissionsAssignRegionDesc_t *assignment = element;
    append_item(payload, assignment->region.pointer, assignment->flags);
}

// Of a wide name, only the characters of ASCII are kept.
static void write_name(struct text *payload, const void *element)
{
    enum { LAST_IN_ASCII = 127 };
    const nvtxMemRegionNameDesc_t *naming = element;
    bool is_wide = naming->nameType == NVTX_MESSAGE_TYPE_UNICODE;
    if ((!is_wide && naming->nameType != NVTX_MESSAGE_TYPE_ASCII) || !naming->name.ascii)
        return;

    char name[LONGEST_ANNOTATED_NAME];
    size_t length = is_wide ? wcsnlen(naming->name.unicode, sizeof name) : strnlen(naming->name.ascii, sizeof name);
    for (size_t i = 0; i < length; i++) {
        if (!is_wide)
            name[i] = naming->name.ascii[i];
        else if ((uint32_t)naming->name.unicode[i] <= LAST_IN_ASCII)
            name[i] = (char)naming->name.unicode[i];
        else
            name[i] = '?';
    }

    append_item(payload, naming->region.pointer, length);
    text_append(payload, name, length);
}

// Heaps

// A heap in a CUDA array has no addresses, and is left out.
static nvtxMemHeapHandle_t register_heap(nvtxDomainHandle_t domain, const nvtxMemHeapDesc_t *heap)
{
    if (!heap || heap->type != NVTX_MEM_TYPE_VIRTUAL_ADDRESS || !heap->typeSpecificDesc)
        return (nvtxMemHeapHandle_t)NO_ANNOTATION;

    const nvtxMemVirtualRangeDesc_t *range = heap->typeSpecificDesc;
    struct annotation_item item = {.start = (uintptr_t)range->ptr, .size = range->size};
    uint32_t kind = heap->usage == NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR ? ANNOTATE_POOL : ANNOTATE_LAYOUT;
    uint64_t handle = annotation_send((struct annotation_request){.kind = kind}, &item, sizeof item);

    nvtxMemRegionNameDesc_t naming = {.nameType = heap->messageType, .region = {(void *)handle}, .name = heap->message};
    send_batch((struct annotation_request){.kind = ANNOTATE_NAME_POOL}, (struct batch){&naming, 1}, write_name);
    return (nvtxMemHeapHandle_t)handle;
}

static void unregister_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t heap)
{
    send_plain((struct annotation_request){.kind = ANNOTATE_END_POOL, .handle = (uintptr_t)heap});
}

static void reset_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t heap)
{
    send_plain((struct annotation_request){.kind = ANNOTATE_RESET_POOL, .handle = (uintptr_t)heap});
}

// Regions

static void register_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsRegisterBatch_t *regions)
{
    if (!regions || !regions->regionDescElements)
        return;

    struct batch batch = {regions->regionDescElements, regions->regionCount, regions->regionDescElementSize};
    bool has_addresses = regions->regionType == NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    if (has_addresses)
        send_batch((struct annotation_request){.kind = ANNOTATE_REGIONS, .handle = (uintptr_t)regions->heap}, batch,
                   write_range);

    for (size_t i = 0; regions->regionHandleElementsOut && i < batch.count; i++) {
        const nvtxMemVirtualRangeDesc_t *range = element_of(batch, i);
        uint64_t handle = has_addresses ? (uintptr_t)range->ptr : NO_ANNOTATION;
        regions->regionHandleElementsOut[i] = (nvtxMemRegionHandle_t)handle;
    }
}

static void send_ranges(enum annotation_kind kind, const nvtxMemRegionsResizeBatch_t *ranges)
{
    if (!ranges || ranges->regionType != NVTX_MEM_TYPE_VIRTUAL_ADDRESS)
        return;

    struct batch batch = {ranges->regionDescElements, ranges->regionDescCount, ranges->regionDescElementSize};
    send_batch((struct annotation_request){.kind = kind}, batch, write_range);
}

static void resize_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsResizeBatch_t *regions)
{
    send_ranges(ANNOTATE_RESIZE, regions);
}

static void mark_initialized(nvtxDomainHandle_t domain, CUstream stream, uint8_t is_per_thread_stream,
                             const nvtxMemMarkInitializedBatch_t *ranges)
{
    send_ranges(ANNOTATE_WRITTEN, ranges);
}

static void unregister_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsUnregisterBatch_t *regions)
{
    if (!regions)
        return;

    struct batch batch = {regions->refElements, regions->refCount, regions->refElementSize};
    send_batch((struct annotation_request){.kind = ANNOTATE_RELEASE}, batch, write_reference);
}

static void name_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsNameBatch_t *names)
{
    if (!names)
        return;

    struct batch batch = {names->regionElements, names->regionCount, names->regionElementSize};
    send_batch((struct annotation_request){.kind = ANNOTATE_NAMES}, batch, write_name);
}

// Permissions

// NVTX has a constant for the process's permissions, which is null.
static struct annotation_request about_permissions(enum annotation_kind kind, nvtxMemPermissionsHandle_t permissions)
{
    return (struct annotation_request){.kind = kind,
                                       .handle = permissions ? (uintptr_t)permissions : PROCESS_PERMISSIONS};
}

static nvtxMemPermissionsHandle_t get_process_permissions(nvtxDomainHandle_t domain)
{
    return (nvtxMemPermissionsHandle_t)PROCESS_PERMISSIONS;
}

static nvtxMemPermissionsHandle_t get_gpu_permissions(nvtxDomainHandle_t domain, int gpu)
{
    bool exists = gpu >= 0 && gpu < MOST_GPUS;
    return (nvtxMemPermissionsHandle_t)(exists ? GPU_PERMISSIONS + (uintptr_t)gpu : NO_ANNOTATION);
}

static nvtxMemPermissionsHandle_t create_permissions(nvtxDomainHandle_t domain, int32_t excluded)
{
    struct annotation_request annotation = {.kind = ANNOTATE_PERMISSIONS, .rights = (uint32_t)excluded};
    return (nvtxMemPermissionsHandle_t)send_plain(annotation);
}

static void destroy_permissions(nvtxDomainHandle_t domain, nvtxMemPermissionsHandle_t permissions)
{
    send_plain(about_permissions(ANNOTATE_END_PERMISSIONS, permissions));
}

static void reset_permissions(nvtxDomainHandle_t domain, nvtxMemPermissionsHandle_t permissions)
{
    send_plain(about_permissions(ANNOTATE_RESET_PERMISSIONS, permissions));
}

static void assign_permissions(nvtxDomainHandle_t domain, const nvtxMemPermissionsAssignBatch_t *assignments)
{
    if (!assignments)
        return;

    struct batch batch = {assignments->regionElements, assignments->regionCount, assignments->regionElementSize};
    send_batch(about_permissions(ANNOTATE_RIGHTS, assignments->permissions), batch, write_rights);
}

static void set_peer_access(nvtxDomainHandle_t domain, nvtxMemPermissionsHandle_t permissions, int peer, uint32_t flags)
{
    struct annotation_request annotation = about_permissions(ANNOTATE_GPU_RIGHTS, permissions);
    annotation.gpu = peer;
    annotation.rights = flags;
    send_plain(annotation);
}

// The other scope is that of host code, which is not checked.
static void bind_permissions(nvtxDomainHandle_t domain, nvtxMemPermissionsHandle_t permissions, uint32_t scope,
                             uint32_t excluded)
{
    struct annotation_request annotation = about_permissions(ANNOTATE_BIND, permissions);
    annotation.rights = excluded;
    if (scope == NVTX_MEM_PERMISSIONS_BIND_SCOPE_CUDA_STREAM)
        send_plain(annotation);
}

static void unbind_permissions(nvtxDomainHandle_t domain, uint32_t scope)
{
    if (scope == NVTX_MEM_PERMISSIONS_BIND_SCOPE_CUDA_STREAM)
        send_plain((struct annotation_request){.kind = ANNOTATE_UNBIND});
}

// The entry point

static void *const functions[] = {
    [NVTX3EXT_CBID_nvtxMemHeapRegister] = register_heap,
    [NVTX3EXT_CBID_nvtxMemHeapUnregister] = unregister_heap,
    [NVTX3EXT_CBID_nvtxMemHeapReset] = reset_heap,
    [NVTX3EXT_CBID_nvtxMemRegionsRegister] = register_regions,
    [NVTX3EXT_CBID_nvtxMemRegionsResize] = resize_regions,
    [NVTX3EXT_CBID_nvtxMemRegionsUnregister] = unregister_regions,
    [NVTX3EXT_CBID_nvtxMemRegionsName] = name_regions,
    [NVTX3EXT_CBID_nvtxMemPermissionsAssign] = assign_permissions,
    [NVTX3EXT_CBID_nvtxMemPermissionsCreate] = create_permissions,
    [NVTX3EXT_CBID_nvtxMemPermissionsDestroy] = destroy_permissions,
    [NVTX3EXT_CBID_nvtxMemPermissionsReset] = reset_permissions,
    [NVTX3EXT_CBID_nvtxMemPermissionsBind] = bind_permissions,
    [NVTX3EXT_CBID_nvtxMemPermissionsUnbind] = unbind_permissions,
    [NVTX3EXT_CBID_nvtxMemCudaGetProcessWidePermissions] = get_process_permissions,
    [NVTX3EXT_CBID_nvtxMemCudaGetDeviceWidePermissions] = get_gpu_permissions,
    [NVTX3EXT_CBID_nvtxMemCudaSetPeerAccess] = set_peer_access,
    [NVTX3EXT_CBID_nvtxMemCudaMarkInitialized] = mark_initialized,
};

// NVTX calls this once for each extension that a part of the program uses. With zero, it turns that extension off.
EXPORT int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module);

int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module)
{
    // The high byte is the major version, within which structs only grow.
    enum { MINOR_BITS = 8 };
    bool is_known = module->compatId >> MINOR_BITS == NVTX_EXT_COMPATID_MEM >> MINOR_BITS;
    if (module->moduleId != NVTX_EXT_MODULEID_MEM || !is_known || module->segmentsCount == 0)
        return 0;

    const nvtxExtModuleSegment_t *segment = &module->segments[0];
    for (size_t i = 0; i < MIN(segment->slotCount, COUNT_OF(functions)); i++)
        segment->functionSlots[i] = (intptr_t)functions[i];
    return 1;
}
