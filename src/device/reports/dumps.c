#include "device/reports/dumps.h"

#include "device/clients.h"
#include "device/process.h"
#include "device/reports/causes.h"
#include "device/reports/draft.h"
#include "device/reports/places.h"
#include "device/state.h"
#include "symbols/host.h"
#include "symbols/names.h"

enum { MOST_NAMED_LAUNCHES = 4, SUSPICIOUS_DEPTH = 8 };

static const enum finding_kind finding_kinds[] = {
    [DUMPED_NOTHING] = FINDING_TRAP,
    [DUMPED_BAD_ADDRESS] = FINDING_OUT_OF_BOUNDS,
    [DUMPED_MISALIGNED] = FINDING_MISALIGNED,
    [DUMPED_ASSERTION] = FINDING_ASSERT,
    [DUMPED_TRAP] = FINDING_TRAP,
    [DUMPED_STACK_OVERFLOW] = FINDING_STACK_OVERFLOW,
    [DUMPED_OTHER] = FINDING_TRAP,
};

static const char *keep(struct arena *arena, const char *text)
{
    return text ? arena_format(arena, "%s", text) : NULL;
}

// The place and the message

// The frames of a recursion share their text, as those of the engine do, since reports compare it by address.
static const char *keep_once(struct number_map *kept, struct arena *arena, const char *text)
{
    if (text && !number_map_get(kept, (uintptr_t)text))
        number_map_put(kept, (uintptr_t)text, (void *)keep(arena, text));
    return text ? number_map_get(kept, (uintptr_t)text) : NULL;
}

static struct finding_place place_of_fault(struct core_dump *dump, const struct dump_fault *fault,
                                           struct ownership *ownership, struct arena *arena)
{
    machine_frame_list frames = {0};
    dump_add_fault_frames(dump, fault, &frames);

    struct number_map kept = {0};
    frame_list places = {0};
    VEC_EACH(frame, frames)
        VEC_PUSH(places, {.function = keep_once(&kept, arena, frame->function),
                          .file = keep_once(&kept, arena, frame->position.file),
                          .line = frame->position.line});
    number_map_release(&kept);
    VEC_FREE(frames);

    struct finding_place place = place_of_frames(ownership, arena, &places);
    if (!fault->thread)
        return place;

    place.block = fault->thread->warp->block->index;
    place.thread = fault->thread->index;
    place.has_thread = fault->is_thread_exact;
    place.has_warp = !fault->is_thread_exact;
    place.warp = dump_warp_number(fault->thread->warp);
    return place;
}

static void add_position(struct text *text, struct dim3 position)
{
    text_format(text, "(%u,%u,%u)", position.x, position.y, position.z);
}

static void add_threads_of_warp(struct text *text, const struct dump_fault *fault)
{
    struct dim3 size = fault->grid->block_size;
    uint64_t first = (uint64_t)dump_warp_number(fault->thread->warp) * DUMP_WARP_SIZE;
    text_add(text, ", by one or more of the threads ");
    add_position(text, dim3_position(size, first));
    text_add(text, " to ");
    add_position(text, dim3_position(size, MIN(first + DUMP_WARP_SIZE, dim3_volume(size)) - 1));
    text_add(text, " of block ");
    add_position(text, fault->thread->warp->block->index);
}

static void add_fault(struct text *text, const struct dump_fault *fault, const char *kernel)
{
    text_add(text, fault->description);
    if (kernel) {
        AUTO_FREE char *name = shorten_name(kernel);
        text_format(text, " in the kernel %s", name);
    }

    if (!fault->thread)
        text_add(text, ", by a thread that had exited when the GPU stopped");
    else if (!fault->is_thread_exact)
        add_threads_of_warp(text, fault);

    if (fault->other_threads)
        text_format(text, ", and in at least %zu other thread%s", fault->other_threads,
                    plural_ending(fault->other_threads));
    if (fault->other_warps)
        text_format(text, ", and in at least %zu other warp%s", fault->other_warps, plural_ending(fault->other_warps));

    if (!fault->has_pc)
        text_add(text, "; the GPU did not record the instruction");
    else if (!fault->is_pc_exact)
        text_add(text, "; the GPU did not record the instruction, which is here or earlier");

    // Optimised code does not check its stack, and simply runs off the end of local memory.
    if (fault->kind == DUMPED_BAD_ADDRESS && fault->thread && fault->thread->call_depth >= SUSPICIOUS_DEPTH)
        text_format(text, "; it was %zu calls deep, so its stack may have overflowed", fault->thread->call_depth);
    if (fault->kind == DUMPED_ASSERTION)
        text_add(text, "; the program has printed its text");
}

static struct finding describe(struct core_dump *dump, struct ownership *ownership, struct arena *arena,
                               struct text *message)
{
    struct dump_fault fault = core_dump_fault(dump);
    AUTO_FREE char *kernel = fault.kernel_symbol ? demangle_briefly(fault.kernel_symbol) : NULL;
    add_fault(message, &fault, kernel);
    return (struct finding){.kind = finding_kinds[fault.kind],
                            .kernel = keep(arena, kernel),
                            .kernel_symbol = keep(arena, fault.kernel_symbol),
                            .place = place_of_fault(dump, &fault, ownership, arena)};
}

struct finding finding_of_dump(struct core_dump *dump, struct ownership *ownership, struct arena *arena)
{
    AUTO_TEXT struct text message = {0};
    struct finding finding = describe(dump, ownership, arena, &message);
    finding.message = keep(arena, text_string(&message));
    finding.count = 1;
    return finding;
}

// The launch

static bool is_named_already(const struct draft *draft, const struct finding_place *place)
{
    VEC_EACH(related, draft->finding.related)
        if (cause_of_place(related) == cause_of_place(place))
            return true;
    return false;
}

// Launches that were made by the same lines count as one.
static void relate_launches(struct draft *draft, const struct suspected_launch *launches, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct finding_place place = place_on_host(draft->process, launches[i].origin);
        place.role = "launched";
        if (place.file && !is_named_already(draft, &place))
            VEC_PUSH(draft->finding.related, place);
    }
}

static void add_launches(struct draft *draft)
{
    size_t count = draft->finding.related.count;
    for (size_t i = 0; i < MIN(count, MOST_NAMED_LAUNCHES); i++) {
        const struct finding_place *place = &draft->finding.related.items[i];
        text_format(&draft->message, "%s %s:%u", i ? " or" : "; launched at", base_name(place->file), place->line);
    }

    if (count > MOST_NAMED_LAUNCHES)
        text_format(&draft->message, " or %zu more", count - MOST_NAMED_LAUNCHES);
    if (count > 1)
        text_add(&draft->message, " (CUDA_LAUNCH_BLOCKING=1 tells which)");
}

// A kernel that has none of the user's lines is reported at the line that launched it.
static void move_to_only_launch(struct finding *finding)
{
    const struct finding_place *launched = finding->related.items;
    if (finding->related.count != 1 || finding->place.is_own || (finding->place.file && !launched->is_own))
        return;

    finding->place.function = launched->function;
    finding->place.file = launched->file;
    finding->place.line = launched->line;
    finding->place.is_own = launched->is_own;
}

static bool are_one_step(const struct suspected_launch *launches, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (memcmp(&launches[i].graph_step, &launches[0].graph_step, sizeof launches->graph_step) != 0)
            return false;
    return true;
}

// Gives the index of the launch whose origin stands for them all, or `count` if they came from different lines.
static size_t find_only_origin(struct draft *draft, const struct suspected_launch *launches, size_t count)
{
    if (count == 1)
        return 0;

    for (size_t i = 0; i < count && draft->finding.related.count == 1; i++)
        if (place_on_host(draft->process, launches[i].origin).file)
            return i;
    return count;
}

void report_dumped_fault(struct client *client, struct core_dump *dump, const struct suspected_launch *launches,
                         size_t launch_count)
{
    struct process *process = client->process;
    struct device *device = process->device;
    struct finding_log *log = &device->findings;

    // The host's stack shows where the user's project is, so it must be seen before any frame of the kernel is judged.
    struct finding_place noticed = place_on_host(process, client->request.origin);
    struct draft draft = {.process = process};
    draft.finding = describe(dump, &log->ownership, &log->text, &draft.message);
    draft.finding.pid = process->pid;

    relate_launches(&draft, launches, launch_count);
    add_launches(&draft);
    move_to_only_launch(&draft.finding);

    struct reported_dump *reported = NEW(struct reported_dump);
    *reported = (struct reported_dump){.dump = dump, .pid = process->pid};
    size_t only = find_only_origin(&draft, launches, launch_count);
    noticed.role = "noticed";
    if (only < launch_count)
        memcpy(reported->origin, launches[only].origin, sizeof reported->origin);
    else if (noticed.file)
        VEC_PUSH(draft.finding.related, noticed);

    struct request launch = {.device = client->request.device};
    if (launch_count && are_one_step(launches, launch_count) && launches->graph_step.graph) {
        launch.graph_step = launches->graph_step;
        draft.request = &launch;
    }

    bool is_news;
    struct finding *finding = draft_file(&draft, &is_news);
    finding->count++;
    if (!is_news) {
        reported_dump_destroy(reported);
        return;
    }

    reported->finding = finding;
    reported_dump_destroy(device->reported_dump);
    device->reported_dump = reported;
    finding_log_announce(log, finding);
}

bool device_take_dump(struct device *device, const struct finding *finding, struct reported_dump *taken)
{
    if (!device->reported_dump || device->reported_dump->finding != finding)
        return false;

    *taken = *device->reported_dump;
    free(device->reported_dump);
    device->reported_dump = NULL;
    return true;
}

void reported_dump_destroy(struct reported_dump *reported)
{
    if (reported)
        core_dump_close(reported->dump);
    free(reported);
}
