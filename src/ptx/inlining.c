// Chooses among the calls that an `inlined_at` could mean. An unrolled loop goes through the same calls again in the
// same order, so a stretch of code that repeats an earlier one is given that one's calls. Any other goes on where it
// was.
#include "ptx/inlining.h"

// These bound the work for each directive. Older calls from the same place, and deeper callers, are not looked at.
enum { MOST_CANDIDATES = 32, DEEPEST_CALL = 200 };

#define NO_MARK SIZE_MAX

// Each lap of an unrolled loop has the same accesses and tests, but arithmetic that they share is left only in the
// first. So repeats are looked for among each of the two kinds of code apart.
enum track_kind { TRACK_COMPUTES, TRACK_ACTS, TRACK_COUNT };

// The directives that come together, and the instructions up to the next. Each directive but the last announces a call.
struct passage {
    struct ptx_location *outermost, *innermost;
    uint64_t spelling; // A hash of the last directive's text.
    enum track_kind kind;
    size_t first_marks[TRACK_COUNT]; // How many marks the passages before it have made.
    size_t mark_count;
};

// A track has a *mark* for each instruction of its kind, which is the index of that instruction's passage.
struct track {
    VEC(size_t) marks;
    size_t repeated; // The mark that the next one is expected to be a copy of, or NO_MARK.
};

struct announced_call {
    const struct ptx_location *location;
    const struct passage *passage;
    struct announced_call *older; // The previous call of the same function from the same position.
};

struct linker {
    struct arena arena;
    VEC(struct passage) passages;
    struct track tracks[TRACK_COUNT];
    struct number_map calls; // The latest announced call, by call_key.
};

// Stands for the function that a location is in, and the position that it is called from.
static uint64_t call_key(const struct ptx_location *callee)
{
    const struct ptx_location *call = callee->inlined_at;
    if (!call)
        return 0;

    uint64_t label = hash_bytes(callee->name_label, strlen(callee->name_label));
    const uint64_t identity[] = {call->file, call->line, call->column, label, callee->name_offset};
    return hash_bytes(identity, sizeof identity);
}

static uint64_t spelling_of(const struct ptx_location *location)
{
    const uint64_t identity[] = {location->file, location->line, location->column, call_key(location)};
    return hash_bytes(identity, sizeof identity);
}

static bool announces(const struct location_directive *directive, const struct location_directive *next)
{
    const struct ptx_location *own = directive->location;
    const struct ptx_location *call = next->location->inlined_at;
    return call && directive->instruction == next->instruction && own->file == call->file && own->line == call->line &&
           own->column == call->column;
}

static void add_passage(struct linker *linker, struct passage passage, const struct ptx_instruction *instructions,
                        size_t count)
{
    size_t acts = 0;
    for (size_t i = 0; i < count; i++)
        if (!ptx_has_trait(instructions[i].parsed, PTX_ONLY_COMPUTES))
            acts++;

    passage.spelling = spelling_of(passage.innermost);
    passage.kind = acts ? TRACK_ACTS : TRACK_COMPUTES;
    passage.mark_count = acts ? acts : 1;
    for (size_t kind = 0; kind < TRACK_COUNT; kind++)
        passage.first_marks[kind] = linker->tracks[kind].marks.count;

    for (size_t i = 0; i < passage.mark_count; i++)
        VEC_PUSH(linker->tracks[passage.kind].marks, linker->passages.count);
    VEC_PUSH(linker->passages, passage);
}

// Links the directives within each passage, which leaves only its outermost in doubt.
static void find_passages(struct linker *linker, const struct location_directive *directives, size_t count,
                          const struct ptx_instruction *instructions, size_t instruction_count)
{
    for (size_t i = 0; i < count; i++) {
        struct passage passage = {.outermost = directives[i].location};
        for (; i + 1 < count && announces(&directives[i], &directives[i + 1]); i++)
            directives[i + 1].location->inlined_at = directives[i].location;
        passage.innermost = directives[i].location;

        size_t first = directives[i].instruction;
        size_t end = i + 1 < count ? directives[i + 1].instruction : instruction_count;
        if (passage.innermost->line || passage.innermost->inlined_at)
            add_passage(linker, passage, instructions + first, end - first);
    }
}

static void remember_calls(struct linker *linker, const struct passage *passage)
{
    for (const struct ptx_location *at = passage->innermost; at != passage->outermost; at = at->inlined_at) {
        uint64_t key = call_key(at);
        struct announced_call *call = ARENA_NEW(&linker->arena, struct announced_call);
        *call = (struct announced_call){at->inlined_at, passage, number_map_get(&linker->calls, key)};
        number_map_put(&linker->calls, key, call);
    }
}

static const struct passage *passage_of(const struct linker *linker, enum track_kind kind, size_t mark)
{
    return &linker->passages.items[linker->tracks[kind].marks.items[mark]];
}

// Whether the marks from a passage's first on are copies of those from `original` on. A copy announces nothing, because
// the original has done that.
static bool repeats(const struct linker *linker, const struct passage *passage, size_t original, size_t length)
{
    enum track_kind kind = passage->kind;
    size_t first = passage->first_marks[kind];
    if (original >= first || length > linker->tracks[kind].marks.count - first)
        return false;

    for (size_t i = 0; i < length; i++) {
        const struct passage *copy = passage_of(linker, kind, first + i);
        if (copy->outermost != copy->innermost || copy->spelling != passage_of(linker, kind, original + i)->spelling)
            return false;
    }
    return true;
}

// Gives the mark at which an earlier lap began, if the code from the passage on repeats everything from an older call
// up to the latest. Otherwise NO_MARK.
static size_t find_earlier_lap(const struct linker *linker, const struct passage *passage,
                               const struct announced_call *latest)
{
    enum track_kind kind = passage->kind;
    size_t first = passage->first_marks[kind];
    size_t latest_start = latest->passage->first_marks[kind];
    if (latest_start == first)
        return NO_MARK;

    size_t found = NO_MARK;
    const struct announced_call *call = latest->older;
    for (unsigned tries = 0; call && tries < MOST_CANDIDATES; tries++, call = call->older) {
        // Arithmetic alone is weak evidence of a lap that also acted.
        bool has_acts = call->passage->first_marks[TRACK_ACTS] != latest->passage->first_marks[TRACK_ACTS];
        if (kind == TRACK_COMPUTES && has_acts)
            break;

        size_t start = call->passage->first_marks[kind];
        if (start == latest_start || !repeats(linker, passage, start, latest_start - start + 1))
            continue;

        // The copy of the latest call must have a directive of its own too.
        size_t copy = first + (latest_start - start);
        if (passage_of(linker, kind, copy)->first_marks[kind] == copy)
            found = start;
    }
    return found;
}

// Fills `chain` with a location and its callers, innermost first. Gives how many there are.
static size_t list_chain(const struct ptx_location *location, const struct ptx_location *chain[DEEPEST_CALL])
{
    size_t count = 0;
    for (; location && count < DEEPEST_CALL; location = location->inlined_at)
        chain[count++] = location;
    return count;
}

// How many callers two locations have in common. Calls on one line of the real function count as the same.
static size_t count_shared_callers(const struct ptx_location *a, const struct ptx_location *b)
{
    const struct ptx_location *a_chain[DEEPEST_CALL], *b_chain[DEEPEST_CALL];
    size_t a_count = list_chain(a, a_chain);
    size_t b_count = list_chain(b, b_chain);

    size_t shared = 0;
    for (; shared < MIN(a_count, b_count); shared++) {
        const struct ptx_location *a_call = a_chain[a_count - 1 - shared], *b_call = b_chain[b_count - 1 - shared];
        bool is_same_line = shared == 0 && a_call->file == b_call->file && a_call->line == b_call->line;
        if (a_call != b_call && !is_same_line)
            break;
    }
    return shared;
}

// Code most likely goes on in the calls that the code before it was in. Of calls that are equally near, the latest
// wins.
static const struct ptx_location *find_nearest_call(const struct announced_call *latest,
                                                    const struct ptx_location *previous)
{
    const struct ptx_location *nearest = latest->location;
    size_t most_shared = 0;
    const struct announced_call *call = latest;
    for (unsigned tries = 0; call && tries < MOST_CANDIDATES; tries++, call = call->older) {
        size_t shared = count_shared_callers(call->location, previous);
        if (shared > most_shared) {
            most_shared = shared;
            nearest = call->location;
        }
    }
    return nearest;
}

static void link_passage(struct linker *linker, const struct passage *passage)
{
    struct track *track = &linker->tracks[passage->kind];
    if (!repeats(linker, passage, track->repeated, 1))
        track->repeated = NO_MARK;

    // A call that was never announced keeps its bare position, and so counts as made by the real function.
    struct ptx_location *location = passage->outermost;
    const struct announced_call *latest = number_map_get(&linker->calls, call_key(location));
    if (track->repeated == NO_MARK && latest)
        track->repeated = find_earlier_lap(linker, passage, latest);

    if (track->repeated != NO_MARK) {
        location->inlined_at = passage_of(linker, passage->kind, track->repeated)->innermost->inlined_at;
        track->repeated += passage->mark_count;
    } else if (latest) {
        location->inlined_at = find_nearest_call(latest, passage[-1].innermost);
    }
}

void link_inlined_calls(const struct location_directive *directives, size_t count,
                        const struct ptx_instruction *instructions, size_t instruction_count)
{
    // Most functions, and all that were built with -G, name no inlined call.
    size_t plain = 0;
    while (plain < count && !directives[plain].location->inlined_at)
        plain++;
    if (plain == count)
        return;

    struct linker linker = {.tracks = {{.repeated = NO_MARK}, {.repeated = NO_MARK}}};
    find_passages(&linker, directives, count, instructions, instruction_count);
    VEC_EACH(passage, linker.passages) {
        link_passage(&linker, passage);
        remember_calls(&linker, passage);
    }

    for (size_t kind = 0; kind < TRACK_COUNT; kind++)
        VEC_FREE(linker.tracks[kind].marks);
    VEC_FREE(linker.passages);
    number_map_release(&linker.calls);
    arena_release(&linker.arena);
}
