// Keeps the tree of sites under a lock, and in front of it a cache that threads read without one.
#include "check/sites.h"

#include <pthread.h>

#include "check/state.h"
#include "symbols/host.h"

enum {
    CACHE_SLOTS = 1 << 15,
    MOST_CALLS = 128,     // A site has no more than this many of the innermost calls that were not inlined.
    MOST_SITES = 1 << 21, // Beyond this, a new site has no callers outside its function.

    // Short numbers count as scarce from the launch after half are gone, so that the moment does not depend on which
    // thread came first. Only a launch that takes most of the rest has to change over while it runs.
    SCARCE_BETWEEN_LAUNCHES = RECORD_SITES / 2,
    SCARCE_AT_ONCE = RECORD_SITES / 8 * 7,
};

// What a site is wanted for.
enum site_use { FOR_RECORD, FOR_REPORT, FOR_FOOTPRINT };

struct site_node {
    struct check_site site;
    uint32_t instruction;
    site_id short_number; // Zero if it has none.
};

// The answer for one path of ops. It never changes once it is in the cache.
struct known_path {
    uint64_t key;
    site_id site;
};

struct sites {
    _Atomic(const struct known_path *) cache[CACHE_SLOTS];

    pthread_mutex_t lock;        // It guards all that follows.
    VEC(struct site_node) nodes; // A node's full number is RECORD_SITES plus its index.
    VEC(site_id) full_numbers;   // Indexed by short number.
    struct number_map by_identity;
    struct number_map paths;
    struct arena arena;
    bool is_crowded;
};

struct sites *sites_create(void)
{
    struct sites *sites = NEW(struct sites);
    pthread_mutex_init(&sites->lock, NULL);
    VEC_PUSH(sites->full_numbers, 0); // Site zero is the unknown one.
    return sites;
}

void sites_destroy(struct sites *sites)
{
    pthread_mutex_destroy(&sites->lock);
    VEC_FREE(sites->nodes);
    VEC_FREE(sites->full_numbers);
    number_map_release(&sites->by_identity);
    number_map_release(&sites->paths);
    arena_release(&sites->arena);
    free(sites);
}

void sites_begin_launch(struct sites *sites)
{
    pthread_mutex_lock(&sites->lock);
    sites->is_crowded = sites->full_numbers.count >= SCARCE_BETWEEN_LAUNCHES;
    pthread_mutex_unlock(&sites->lock);
}

// The tree

// Gives a copy, because the nodes move as they grow in number.
static struct site_node node_of(const struct sites *sites, site_id site)
{
    if (site < RECORD_SITES)
        site = sites->full_numbers.items[site];
    return site ? sites->nodes.items[site - RECORD_SITES] : (struct site_node){0};
}

static site_id intern(struct sites *sites, struct site_node node, site_id caller)
{
    const struct check_site *site = &node.site;
    const uint64_t identity[] = {caller, (uintptr_t)site->function, (uintptr_t)site->position.file, site->position.line,
                                 node.instruction};
    uint64_t key = hash_bytes(identity, sizeof identity);

    uintptr_t number = (uintptr_t)number_map_get(&sites->by_identity, key);
    if (!number) {
        number = RECORD_SITES + sites->nodes.count;
        VEC_PUSH(sites->nodes, {{site->function, site->position, caller}, node.instruction});
        number_map_put(&sites->by_identity, key, (void *)number);
    }
    return (site_id)number;
}

static site_id intern_scope(struct sites *sites, struct scope scope, uint32_t instruction)
{
    struct site_node node = {.site = {scope.routine->name, scope_position(scope)}};
    if (!node.site.position.file)
        node.instruction = instruction;

    scope.routine = scope.routine->caller;
    return intern(sites, node, scope.routine ? intern_scope(sites, scope, 0) : 0);
}

site_id site_in_function(struct sites *sites, struct scope scope, uint32_t instruction)
{
    pthread_mutex_lock(&sites->lock);
    site_id site = intern_scope(sites, scope, instruction);
    pthread_mutex_unlock(&sites->lock);
    return site;
}

struct check_site checker_site(const struct checker *checker, site_id site)
{
    pthread_mutex_lock(&checker->sites->lock);
    struct site_node node = node_of(checker->sites, site);
    pthread_mutex_unlock(&checker->sites->lock);
    return node.site;
}

static struct site_node innermost_outside_toolkit(const struct sites *sites, site_id site)
{
    for (site_id at = site; at; at = node_of(sites, at).site.caller) {
        const char *file = node_of(sites, at).site.position.file;
        if (file && !is_system_source(file))
            return node_of(sites, at);
    }
    return node_of(sites, site);
}

bool sites_share_line(struct sites *sites, site_id a, site_id b)
{
    pthread_mutex_lock(&sites->lock);
    struct site_node first = innermost_outside_toolkit(sites, a);
    struct site_node second = innermost_outside_toolkit(sites, b);
    pthread_mutex_unlock(&sites->lock);

    return first.site.position.file == second.site.position.file &&
           first.site.position.line == second.site.position.line && first.instruction == second.instruction;
}

// From a warp's frames to a site

// The sites of the ops that lead to an op, each within its own function, innermost first. Zero stands for the calls of
// a recursion, which are left out because they can take a different path to each access.
struct op_path {
    site_id steps[MOST_CALLS];
    size_t length;
};

static const struct warp_frame *outermost_call_of(const struct warp *warp, const struct warp_frame *frame)
{
    const struct warp_frame *outermost = frame;
    for (const struct warp_frame *at = frame; at->depth > 0; at = &warp->frames.items[at->parent])
        if (at->code == frame->code)
            outermost = at;
    return outermost;
}

static void trace_ops(const struct warp *warp, const struct warp_frame *frame, const struct op *op,
                      struct op_path *path)
{
    path->length = 0;
    while (path->length + 1 < MOST_CALLS) {
        path->steps[path->length++] = op_info_of(frame, op)->site;
        if (frame->depth == 0)
            return;

        const struct warp_frame *entered = frame->recursion_bytes ? outermost_call_of(warp, frame) : frame;
        if (entered != frame)
            path->steps[path->length++] = 0;
        op = entered->call;
        frame = &warp->frames.items[entered->parent];
    }
}

static uint64_t hash_path(const struct op_path *path, enum site_use use)
{
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (use + 1) * multiplier;
    for (size_t i = 0; i < path->length; i++) {
        hash = (hash ^ path->steps[i]) * multiplier;
        hash ^= hash >> 32;
    }
    return hash;
}

// Puts the frames of one step below a caller.
static site_id graft(struct sites *sites, site_id step, site_id caller, bool only_users)
{
    if (!step)
        return caller;

    struct site_node node = node_of(sites, step);
    caller = graft(sites, node.site.caller, caller, only_users);

    const char *file = node.site.position.file;
    if (only_users && (!file || is_system_source(file)))
        return caller;
    return intern(sites, node, caller);
}

static site_id intern_path(struct sites *sites, const struct op_path *path, bool only_users)
{
    static const struct site_node recursion = {.site.function = "(recursive calls)"};

    site_id site = 0;
    for (size_t i = path->length; i > 0; i--) {
        if (path->steps[i - 1])
            site = graft(sites, path->steps[i - 1], site, only_users);
        else if (site)
            site = intern(sites, recursion, site);
    }
    return site ? site : intern(sites, node_of(sites, path->steps[0]), 0);
}

// Keeps only the innermost line outside CUDA's headers and the kernel's own, of which one is likely to be the user's.
static site_id abridge(struct sites *sites, site_id site)
{
    static const struct site_node gap = {.site.function = "(more calls)"};

    struct site_node innermost = innermost_outside_toolkit(sites, site);
    site_id outermost = innermost.site.caller;
    while (outermost && node_of(sites, outermost).site.caller)
        outermost = node_of(sites, outermost).site.caller;

    bool is_adjacent = outermost == innermost.site.caller;
    return intern(sites, innermost, is_adjacent ? outermost : intern(sites, gap, outermost));
}

// Gives the full number if no short one is left.
static site_id shorten(struct sites *sites, site_id site)
{
    struct site_node *node = &sites->nodes.items[site - RECORD_SITES];
    if (!node->short_number && sites->full_numbers.count < RECORD_SITES) {
        node->short_number = (site_id)sites->full_numbers.count;
        VEC_PUSH(sites->full_numbers, site);
    }
    return node->short_number ? node->short_number : site;
}

static site_id number_path(struct sites *sites, const struct op_path *path, enum site_use use)
{
    site_id site = intern_path(sites, path, use == FOR_FOOTPRINT);
    if (use != FOR_RECORD)
        return site;

    bool is_scarce = sites->is_crowded || sites->full_numbers.count >= SCARCE_AT_ONCE;
    return shorten(sites, is_scarce ? abridge(sites, site) : site);
}

static site_id learn_path(struct sites *sites, const struct op_path *path, enum site_use use, uint64_t key)
{
    struct known_path *known = number_map_get(&sites->paths, key);
    if (!known) {
        if (sites->nodes.count >= MOST_SITES)
            return path->steps[0];

        known = ARENA_NEW(&sites->arena, struct known_path);
        *known = (struct known_path){key, number_path(sites, path, use)};
        number_map_put(&sites->paths, key, known);
    }

    atomic_store_explicit(&sites->cache[key % CACHE_SLOTS], known, memory_order_release);
    return known->site;
}

static site_id find_site(const struct warp *warp, const struct warp_frame *frame, const struct op *op,
                         enum site_use use)
{
    struct sites *sites = launch_checks_of(warp)->checker->sites;
    struct op_path path;
    trace_ops(warp, frame, op, &path);
    uint64_t key = hash_path(&path, use);

    const struct known_path *known = atomic_load_explicit(&sites->cache[key % CACHE_SLOTS], memory_order_acquire);
    if (known && known->key == key)
        return known->site;

    pthread_mutex_lock(&sites->lock);
    site_id site = learn_path(sites, &path, use, key);
    pthread_mutex_unlock(&sites->lock);
    return site;
}

site_id site_at(const struct warp *warp, const struct warp_frame *frame, const struct op *op)
{
    return find_site(warp, frame, op, op_effects(op)->is_pure ? FOR_REPORT : FOR_RECORD);
}

site_id users_site_at(const struct warp *warp, const struct warp_frame *frame, const struct op *op)
{
    return find_site(warp, frame, op, FOR_FOOTPRINT);
}
