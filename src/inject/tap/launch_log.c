#include "inject/tap/launch_log.h"

#include <pthread.h>

#include "base/map.h"
#include "inject/tap/call_sites.h"
#include "inject/tap/core_dumps.h"
#include "inject/tap/driver.h"
#include "inject/tap/graph_nodes.h"
#include "inject/tap/launch_signatures.h"
#include "inject/tap/tables.h"

// The driver makes a program wait once about a thousand launches are queued, so this reaches back far enough.
enum { LOG_LENGTH = 4096 };

struct logged_launch {
    struct launch_signature signature;
    const uint64_t *origin; // It may be null, as for a graph's node that was not captured from a stream.
    uint32_t node;          // As in a graph_step.
};

struct logged_graph {
    unsigned references;
    bool was_changed;
    VEC(struct logged_launch) kernels;
};

// The default streams have the same handles in every context, and one of them in every thread.
struct stream_identity {
    CUcontext context;
    CUstream stream;
    pthread_t thread;
};

struct log_entry {
    enum { LOGGED_LAUNCH, LOGGED_GRAPH, LOGGED_STREAM_WAIT, LOGGED_CONTEXT_WAIT } kind;
    struct stream_identity where;
    uint64_t waited_for; // A wait covers the entries before this position.

    struct logged_launch launch; // A graph has only the origin.
    struct logged_graph *graph;
    uint32_t graph_number;
    uint64_t graph_launch;
    bool is_one_node; // It stands only for the graph's node `launch.node`.
};

// The tables' lock guards all of these.
static struct log_entry entries[LOG_LENGTH];
static uint64_t entry_count;
static struct number_map captured_launches; // By node.

// Writing the log

static CUstream usual_handle(CUstream stream)
{
    return stream == CU_STREAM_LEGACY ? NULL : stream;
}

static struct log_entry *add_entry(CUstream stream)
{
    struct log_entry *entry = &entries[entry_count % LOG_LENGTH];
    __atomic_add_fetch(&entry_count, 1, __ATOMIC_RELAXED);
    logged_graph_release(entry->graph);

    *entry = (struct log_entry){.where.stream = usual_handle(stream)};
    DRIVER(cuCtxGetCurrent)(&entry->where.context);
    if (stream == CU_STREAM_PER_THREAD)
        entry->where.thread = pthread_self();
    return entry;
}

static void describe(const struct program_launch *launch, struct logged_launch *logged)
{
    logged->signature = signature_of(launch->function, launch->grid, launch->block, launch->arguments);
    logged->origin = call_site_origin(launch->function);
}

void log_launch(const struct program_launch *launch)
{
    if (!dump_is_expected())
        return;

    TABLES_LOCKED;
    struct log_entry *entry = add_entry(launch->stream);
    entry->kind = LOGGED_LAUNCH;
    describe(launch, &entry->launch);
}

void log_graph_launch(struct logged_graph *graph, CUstream stream, const struct graph_step *step)
{
    if (!graph || !dump_is_expected())
        return;

    TABLES_LOCKED;
    graph->references++;
    struct log_entry *entry = add_entry(stream);
    entry->kind = LOGGED_GRAPH;
    entry->graph = graph;
    entry->graph_number = step->graph;
    entry->graph_launch = step->launch;
    entry->launch.origin = call_site_origin(graph);
}

void log_graph_node(CUstream stream, const struct graph_step *step)
{
    TABLES_LOCKED;
    for (uint64_t back = 1; back <= MIN(entry_count, LOG_LENGTH - 1); back++) {
        const struct log_entry *whole = &entries[(entry_count - back) % LOG_LENGTH];
        if (whole->kind != LOGGED_GRAPH || whole->graph_number != step->graph)
            continue;

        struct log_entry *entry = add_entry(stream);
        *entry = *whole;
        entry->graph->references++;
        entry->is_one_node = true;
        entry->launch.node = step->node;
        return;
    }
}

bool log_has_unawaited_launch(CUstream stream)
{
    TABLES_LOCKED;
    CUstream wanted = usual_handle(stream);
    bool any_counts = !wanted || wanted == ALL_STREAMS;
    for (uint64_t back = 1; back <= MIN(entry_count, LOG_LENGTH); back++) {
        const struct log_entry *entry = &entries[(entry_count - back) % LOG_LENGTH];
        bool is_same_stream = entry->where.stream == wanted;
        if (entry->kind == LOGGED_CONTEXT_WAIT || (entry->kind == LOGGED_STREAM_WAIT && is_same_stream))
            return false;
        if ((entry->kind == LOGGED_LAUNCH || entry->kind == LOGGED_GRAPH) && (is_same_stream || any_counts))
            return true;
    }
    return false;
}

uint64_t log_position(void)
{
    return __atomic_load_n(&entry_count, __ATOMIC_RELAXED);
}

void log_stream_wait(CUstream stream, uint64_t position)
{
    if (!dump_is_expected())
        return;

    TABLES_LOCKED;
    struct log_entry *entry = add_entry(stream);
    entry->kind = LOGGED_STREAM_WAIT;
    entry->waited_for = position;
}

void log_context_wait(CUcontext context, uint64_t position)
{
    if (!dump_is_expected())
        return;

    TABLES_LOCKED;
    struct log_entry *entry = add_entry(NULL);
    entry->kind = LOGGED_CONTEXT_WAIT;
    entry->waited_for = position;
    if (context)
        entry->where.context = context;
}

// Graphs

// Whatever is captured next will depend on the node that was captured last. The older form of the call fails for an
// edge that has data, and an older driver lacks the newer form.
static CUgraphNode last_captured_node(CUstream stream)
{
    CUstreamCaptureStatus state;
    const CUgraphNode *nodes = NULL;
    const CUgraphEdgeData *edges = NULL;
    size_t count = 0;
    if (DRIVER(cuStreamGetCaptureInfo_v3)(stream, &state, NULL, NULL, &nodes, &edges, &count) != SUCCESS)
        DRIVER(cuStreamGetCaptureInfo_v2)(stream, &state, NULL, NULL, &nodes, &count);
    return count == 1 ? nodes[0] : NULL;
}

void log_captured_launch(const struct program_launch *launch)
{
    CUgraphNode node = dump_is_expected() ? last_captured_node(launch->stream) : NULL;
    if (!node)
        return;

    TABLES_LOCKED;
    struct logged_launch *logged = NEW(struct logged_launch);
    describe(launch, logged);
    free(number_map_remove(&captured_launches, (uintptr_t)node));
    number_map_put(&captured_launches, (uintptr_t)node, logged);
}

static void add_kernel_node(struct logged_graph *logged, CUgraphNode node, uint32_t index)
{
    CUDA_KERNEL_NODE_PARAMS_v2 kernel = node_kernel(node);
    struct launch_arguments arguments = {kernel.kernelParams, kernel.extra};
    struct logged_launch launch = {
        .signature = signature_of(kernel.func, GRID_OF(&kernel), BLOCK_OF(&kernel), arguments), .node = index};

    // The driver reuses the handles of nodes, so what was captured under this one may be another launch.
    const struct logged_launch *captured = number_map_get(&captured_launches, (uintptr_t)node);
    if (captured && signatures_equal(&captured->signature, &launch.signature))
        launch.origin = captured->origin;
    VEC_PUSH(logged->kernels, launch);
}

// The nodes of a child graph go by the index of the outermost node that holds them.
static void add_nodes(struct logged_graph *logged, CUgraph graph, const uint32_t *outer_index)
{
    node_handles nodes = graph_list_nodes(graph);
    for (uint32_t i = 0; i < nodes.count; i++) {
        uint32_t index = outer_index ? *outer_index : i;
        int type = node_type(nodes.items[i]);
        if (type == CU_GRAPH_NODE_TYPE_KERNEL)
            add_kernel_node(logged, nodes.items[i], index);
        else if (type == CU_GRAPH_NODE_TYPE_GRAPH)
            add_nodes(logged, node_child_graph(nodes.items[i]), &index);
    }
    VEC_FREE(nodes);
}

struct logged_graph *logged_graph_create(CUgraph graph)
{
    if (!dump_is_expected())
        return NULL;

    TABLES_LOCKED;
    struct logged_graph *logged = NEW(struct logged_graph);
    logged->references = 1;
    add_nodes(logged, graph, NULL);
    return logged;
}

void logged_graph_release(struct logged_graph *graph)
{
    if (!graph)
        return;

    TABLES_LOCKED;
    graph->references--;
    if (!graph->references) {
        VEC_FREE(graph->kernels);
        free(graph);
    }
}

void logged_graph_note_change(struct logged_graph *graph)
{
    TABLES_LOCKED;
    if (graph)
        graph->was_changed = true;
}

// Searching it

static bool wait_covers(const struct log_entry *wait, const struct log_entry *work, uint64_t position)
{
    if (wait->waited_for <= position || wait->where.context != work->where.context)
        return false;
    if (wait->kind == LOGGED_CONTEXT_WAIT)
        return true;
    return wait->where.stream == work->where.stream && wait->where.thread == work->where.thread;
}

static bool is_known_to_be_sound(uint64_t position)
{
    for (uint64_t later = position + 1; later < entry_count; later++)
        if (wait_covers(&entries[later % LOG_LENGTH], &entries[position % LOG_LENGTH], position))
            return true;
    return false;
}

static void copy_origin(uint64_t to[ORIGIN_DEPTH], const uint64_t *from)
{
    if (from)
        memcpy(to, from, ORIGIN_DEPTH * sizeof *from);
}

// Of the launches from one place, the earliest stands for them all.
static void add_suspect(struct tap_launch_suspects *suspects, const struct suspected_launch *suspect)
{
    for (uint32_t i = 0; i < suspects->count; i++)
        if (memcmp(suspects->items[i].origin, suspect->origin, sizeof suspect->origin) == 0)
            return;

    if (suspects->count < COUNT_OF(suspects->items))
        suspects->items[suspects->count++] = *suspect;
}

static void search_graph(const struct log_entry *entry, const struct tap_launch_search *search,
                         struct tap_launch_suspects *suspects)
{
    VEC_EACH(kernel, entry->graph->kernels) {
        bool fits = entry->graph->was_changed ? signature_has_name(&kernel->signature, search)
                                              : signature_fits(&kernel->signature, search);
        if (!fits || (entry->is_one_node && kernel->node != entry->launch.node))
            continue;

        struct suspected_launch suspect = {
            .graph_step = {.graph = entry->graph_number, .node = kernel->node, .launch = entry->graph_launch}};
        if (kernel->origin) {
            copy_origin(suspect.origin, kernel->origin);
            copy_origin(suspect.graph_step.launch_origin, entry->launch.origin);
        } else {
            copy_origin(suspect.origin, entry->launch.origin);
        }
        add_suspect(suspects, &suspect);
    }
}

static void search_entry(const struct log_entry *entry, const struct tap_launch_search *search,
                         struct tap_launch_suspects *suspects)
{
    if (entry->kind == LOGGED_GRAPH) {
        search_graph(entry, search, suspects);
    } else if (entry->kind == LOGGED_LAUNCH && signature_fits(&entry->launch.signature, search)) {
        struct suspected_launch suspect = {0};
        copy_origin(suspect.origin, entry->launch.origin);
        add_suspect(suspects, &suspect);
    }
}

void log_find_launch(const struct tap_launch_search *search, struct tap_launch_suspects *suspects)
{
    TABLES_LOCKED;
    suspects->count = 0;
    for (uint64_t position = entry_count - MIN(entry_count, LOG_LENGTH); position < entry_count; position++)
        if (!is_known_to_be_sound(position))
            search_entry(&entries[position % LOG_LENGTH], search, suspects);
}
