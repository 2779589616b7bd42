// Shares a held launch between the GPU and the engine, so that each block takes effect once and in its turn. If the
// scout finds that block k is the first to stop, the GPU runs those below k, the engine runs k, and the rest is
// scouted again.
#include <stdio.h>

#include "device/real/internal.h"

static const double PROGRESS_SECONDS = 5, WAITING_SECONDS = 3;
enum { LONGEST_STRETCH = 1 << 20, FIRST_SLICE = 256 };

static struct kernel_record *record_of(struct real_gpu *real, uint64_t number, const struct kernel *kernel)
{
    struct kernel_record *record = number_map_get(&real->records, number);
    if (!record) {
        number_map_put(&real->records, number, record = NEW(struct kernel_record));
        survey_create(kernel, &record->survey);
    }
    return record;
}

static struct module *module_of(const struct hold *hold)
{
    return hold->work->process->kernels.items[hold->work->request.launch.kernel].module;
}

static char *kernel_name(const struct hold *hold)
{
    enum { LONGEST_NAME = 100 };
    char *name = demangle_briefly(kernel_describe(launch_describe(hold->launch)->kernel)->function->name);
    if (strlen(name) > LONGEST_NAME)
        memcpy(name + LONGEST_NAME - strlen("..."), "...", sizeof "...");
    return name;
}

static bool is_news(struct kernel_record *record, const char *reason)
{
    uint64_t hash = hash_bytes(reason, strlen(reason));
    bool is_new = record->told != hash;
    record->told = hash;
    return is_new;
}

static void hand_rest_to_gpu(struct real_gpu *real)
{
    struct hold *hold = &real->hold;
    uint64_t count = launch_block_count(hold->launch);
    hold->gpu_blocks +=
        (count - launch_next_block(hold->launch)) * (dim3_volume(launch_describe(hold->launch)->grid) / count);
    hold->plan = PLAN_DONE;
    launch_skip_to(hold->work->launch, count);
}

static void run_natively(struct real_gpu *real, enum tap_command how)
{
    order(real, how, NULL, 0);
    hand_rest_to_gpu(real);
}

static void keep_on_cpu(struct real_gpu *real, const char *subject, const char *reason)
{
    struct hold *hold = &real->hold;
    AUTO_FREE char *name = kernel_name(hold);
    uint64_t left = launch_block_count(hold->launch) - hold->gpu_blocks;
    if (reason && is_news(hold->record, reason))
        real_notice(real, "%s runs on the CPU (%lu %s%s), because %s%s.", name, left,
                    launch_describe(hold->launch)->cluster.x ? "cluster" : "block", left == 1 ? "" : "s", subject,
                    reason);
    past_forget(real);
    hold->plan = PLAN_ON_CPU;
    hold->stretch = FIRST_SLICE;
    hold->expects_stop = false;
}

static bool has_traps(const struct kernel_survey *survey)
{
    VEC_EACH(function, survey->functions)
        if (image_traps_function(survey->image, *function))
            return true;
    return survey->uses_heap && image_has_traps(survey->image); // What it allocates must be on the engine's heap.
}

// A debugger's checks see the blocks that run on the CPU, and make no launch slower unless the user asks for that.
static uint32_t checks_of(const struct real_gpu *real)
{
    const struct device *device = real->process->device;
    if (device->options.debugging)
        return device->options.scouts_all ? SCOUTED_CHECKS : 0;
    return real->hold.work->is_checked ? device->check_options.kinds : 0;
}

static bool could_stop(const struct real_gpu *real, const struct launch_control *control)
{
    const struct device_options *options = &real->process->device->options;
    return options->verifies || checks_of(real) || control->on_access || control->on_follow ||
           control->until != TIME_UNKNOWN || has_traps(&real->hold.record->survey) ||
           module_of(&real->hold)->stays_on_cpu || !launch_is_between_blocks(real->hold.launch);
}

static bool uses_stand_in_table(const struct kernel_survey *survey)
{
    VEC_EACH(variable, survey->variables) {
        const struct region *region = image_variable_region(survey->image, *variable);
        for (size_t i = 0; region && region->flags & REGION_STANDS_IN && i < (*variable)->relocation_count; i++)
            if (name_map_find(&(*variable)->module->function_names, (*variable)->relocations[i].symbol))
                return true;
    }
    return false;
}

static void choose_engines(struct real_gpu *real)
{
    const struct device_options *options = &real->process->device->options;
    const struct kernel_survey *survey = &real->hold.record->survey;
    const struct launch_config *config = launch_describe(real->hold.launch);
    if (options->verifies || (checks_of(real) & ~SCOUTED_CHECKS))
        keep_on_cpu(real, "", NULL);
    else if (survey->why_not_scouted)
        keep_on_cpu(real, "it ", survey->why_not_scouted);
    else if (module_of(&real->hold)->stays_on_cpu)
        keep_on_cpu(real, "", "a kernel of its module has made pointers that only the CPU can follow");
    else if (config->cooperative || config->cluster.x)
        keep_on_cpu(real, "", config->cooperative ? "the launch is cooperative" : "the launch has clusters");
    else
        real->hold.plan = PLAN_SCOUTED;
    // The GPU cannot follow pointers into the engine's heap, or to functions whose addresses there are not known.
    if (!options->verifies && (survey->uses_heap || survey->makes_function_pointers || uses_stand_in_table(survey))) {
        module_of(&real->hold)->stays_on_cpu = true;
        board_of(real->process->device)->generation++;
        real->process->device->needs_every_launch = true;
    }
}

const char *real_why_not_on_cpu(struct work *work, const struct kernel_survey *survey)
{
    if (survey->why_not_on_cpu)
        return survey->why_not_on_cpu;
    if (survey->uses_heap && work->process->device->options.verifies)
        return "uses the device heap, whose addresses differ";
    if (survey->uses_device_runtime && work->process->device->options.verifies)
        return "may launch other kernels";
    return survey->samples_textures ? textures_prepare(work->process->real, work->request.device) : NULL;
}

static void decide(struct real_gpu *real, const struct launch_control *control)
{
    struct hold *hold = &real->hold;
    const struct device_options *options = &real->process->device->options;
    if (!could_stop(real, control)) { // A filter may count launches, and so must see the next.
        bool is_filtered = options->announces_launches || (options->checks && !options->debugging) ||
                           summarize_stops(real->process->device).counts_launches;
        run_natively(real, is_filtered ? TAP_COMMAND_LAUNCH : TAP_COMMAND_PASS);
        return;
    }
    const char *why_not = real_why_not_on_cpu(hold->work, &hold->record->survey);
    if (hold->obstacle || why_not) {
        AUTO_FREE char *name = kernel_name(hold);
        if (is_news(hold->record, hold->obstacle ? hold->obstacle : why_not))
            real_notice(real, "%s runs on the GPU alone, where it cannot %s, because %s%s.", name,
                        options->verifies ? "be verified" : "stop or be checked as with --device cpu",
                        hold->obstacle ? "" : "it ", hold->obstacle ? hold->obstacle : why_not);
        real->process->device->statistics.launches_out_of_reach++;
        run_natively(real, TAP_COMMAND_LAUNCH);
    } else if (!gpu_settle(real)) { // An earlier launch has faulted, which is for the driver to say.
        run_natively(real, TAP_COMMAND_LAUNCH);
    } else {
        choose_engines(real);
        real->process->device->statistics.scouted_launches += hold->plan == PLAN_SCOUTED;
        real->process->device->statistics.emulated_launches += hold->plan == PLAN_ON_CPU;
    }
}

// What the debugger and the checks have counted, whether or not it led to a stop.
static uint64_t activity(const struct real_gpu *real)
{
    uint64_t total = summarize_stops(real->process->device).hits + real->hold.discovered.count;
    size_t count, suppressed;
    for (const struct finding *const *findings = device_findings(real->process->device, &count, &suppressed); count--;)
        total += findings[count]->count;
    return total + suppressed;
}

static void flush_output(struct real_gpu *real)
{
    struct text *output = &real->process->output;
    if (real->hold.record->survey.externals.count)
        order(real, TAP_COMMAND_PRINT, output->bytes, output->length);
    output->length = 0;
}

static void report_block(struct real_gpu *real, uint64_t block, const char *what)
{
    struct hold *hold = &real->hold;
    AUTO_FREE char *name = kernel_name(hold);
    struct dim3 at = dim3_position(launch_describe(hold->launch)->grid, block);
    real_notice(
        real, "Block (%u,%u,%u) of %s %s. %s", at.x, at.y, at.z, name, what,
        hold->record->survey.may_wait
            ? "It may depend on the order of atomics; --device cpu keeps them in the order of the blocks."
            : "The kernel may have a race, or arithmetic that the two round differently; --verify compares them.");
}

static struct error *run_on_gpu(struct real_gpu *real, struct scout_pass *pass)
{
    struct hold *hold = &real->hold;
    uint64_t missed = SCOUT_NO_BLOCK;
    // Where nothing depends on timing, the program's own code can be trusted to do as its scout did.
    if (!pass->first && pass->end == launch_block_count(hold->launch) && !hold->record->survey.may_wait) {
        scouting_end(real);
        run_natively(real, TAP_COMMAND_LAUNCH);
        return NULL;
    }
    if (pass->end < launch_block_count(hold->launch))
        VEC_EACH(copy, hold->copies)
            past_keep(real, copy->region);
    flush_output(real);
    TRY(scouting_commit(real, pass, &missed));
    flush_output(real);
    if (missed != SCOUT_NO_BLOCK)
        report_block(real, missed, "should have stopped, but has run on the GPU: it did otherwise than in the dry run");
    hold->gpu_blocks += pass->end - pass->first;
    launch_skip_to(hold->work->launch, pass->end);
    past_note_skip(real);
    views_invalidate(real);
    return NULL;
}

// Scouting each block would be slow where many in a row meet a test and go on, so the engine is then given more.
static void give_to_engine(struct real_gpu *real, const struct scout_pass *pass, bool was_chosen)
{
    struct hold *hold = &real->hold;
    struct kernel_record *record = hold->record;
    uint64_t resumptions = summarize_stops(real->process->device).resumptions;
    bool goes_on = pass->first == pass->end && hold->stretch && resumptions == hold->resumptions;
    hold->stretch = goes_on ? MIN(2 * hold->stretch, LONGEST_STRETCH) : 1;
    hold->cpu_end = pass->end + hold->stretch;
    hold->expects_stop = was_chosen && !pass->called_off && !pass->has_watches && !record->scout.has_vague_test;
    hold->resumptions = resumptions;
    hold->activity = activity(real);
    AUTO_FREE char *name = kernel_name(hold);
    if (record->scout.has_vague_test && is_news(record, "condition"))
        real_notice(real,
                    "A condition in %s cannot be tested on the GPU, so each block that reaches it runs on the CPU.",
                    name);
    if (pass->called_off && !(pass->interrupt && *pass->interrupt) && is_news(record, "waits"))
        real_notice(real,
                    "The search in %s takes long, as it would if blocks waited for each other, so one runs on the CPU.",
                    name);
    if (record->survey.approximates && !record->told_of_arithmetic && real->process->device->options.debugging)
        real_notice(real,
                    "%s has approximate or tensor instructions, whose last bits may differ in the blocks that run "
                    "on the CPU.",
                    name);
    record->told_of_arithmetic = true;
}

// From the next block to the end, or to that of the thread that is being stepped.
static struct scout_pass pass_to(const struct real_gpu *real, const struct launch_control *control, uint64_t end)
{
    struct scout_pass pass = {launch_next_block(real->hold.launch), end};
    uint64_t followed = dim3_index(launch_describe(real->hold.launch)->grid, control->followed_block);
    if (control->on_follow && followed >= pass.first)
        pass.end = MIN(followed, end);
    return pass;
}

// From a recalled stretch to the next block that may stop, or else to the present.
static struct error *come_forward(struct real_gpu *real, const struct launch_control *control)
{
    struct hold *hold = &real->hold;
    struct scout_pass pass = pass_to(real, control, hold->past.present.block), search = pass;
    search.hits_from = pass.first;
    if (pass.first < pass.end) {
        TRY(control->on_access ? scouting_add_watches(real, &search) : NULL);
        TRY(past_rerun(real, &search));
        pass.end = MIN(pass.end, search.hits_first);
    }
    TRY(past_visit(real, pass.end));
    if (hold->past.is_visited) {
        give_to_engine(real, &pass, false);
        hold->cpu_end = MIN(hold->cpu_end, hold->past.present.block);
    }
    return NULL;
}

static struct error *scout_ahead(struct real_gpu *real, const struct launch_control *control)
{
    struct hold *hold = &real->hold;
    uint64_t count = launch_block_count(hold->launch);
    struct scout_pass pass = pass_to(real, control, count);
    if (real->process->device->options.debugging) // Otherwise an interrupt only asks how far the launch has come.
        pass.interrupt = control->interrupt;
    uint64_t end = pass.end;
    if (pass.first < end) {
        TRY(control->on_access ? scouting_add_watches(real, &pass) : NULL);
        views_write_back(real);
        past_begin(real);
        TRY(scouting_prepare(real, &pass));
        if (!hold->record->hash)
            return NULL;
        TRY(scouting_search(real, &pass));
    }
    if (pass.first < pass.end)
        TRY(run_on_gpu(real, &pass));
    if (pass.end < count)
        give_to_engine(real, &pass, pass.end < end && !control->on_follow); // A step keeps others' hits for later.
    return NULL;
}

// A launch that is all on the CPU runs in slices, between which the user hears how far it has come.
static void extend_slice(struct real_gpu *real)
{
    struct hold *hold = &real->hold;
    uint64_t next = launch_next_block(hold->launch), count = launch_block_count(hold->launch);
    double now = seconds_now();
    if (now - hold->reported > PROGRESS_SECONDS) {
        AUTO_FREE char *name = kernel_name(hold);
        real_notice(real, "%s: %lu of %lu blocks have run.", name, next, count);
        hold->reported = now;
    }
    hold->stretch *= now - hold->began < 1 ? 4 : 1;
    hold->began = now;
    hold->cpu_end = launch_describe(hold->launch)->cooperative ? count : next + hold->stretch;
}

static void plan_next_blocks(struct real_gpu *real, const struct launch_control *control)
{
    struct hold *hold = &real->hold;
    if (hold->plan == PLAN_ON_CPU) {
        extend_slice(real);
        return;
    }
    bool was_in_past = hold->past.is_visited;
    struct error *error = was_in_past ? come_forward(real, control) : scout_ahead(real, control);
    if (error && was_in_past) {
        past_return(real);
        real_notice(real, "The blocks that the GPU has run are passed over, with any stops in them, because %s.",
                    error->message);
    } else if (error && hold->broken) {
        AUTO_FREE char *name = kernel_name(hold);
        real_notice(real, "%s cannot go on, because %s. Use --device cpu to find the cause.", name, error->message);
        hand_rest_to_gpu(real);
    } else if (error) {
        keep_on_cpu(real, "", error->message);
        real->process->device->statistics.scouted_launches--;
        real->process->device->statistics.emulated_launches++;
    }
    error_free(error);
}

// The kernel may be waiting for what the host or the GPU writes.
static void look_again(struct real_gpu *real, struct launch_stop *stop)
{
    struct hold *hold = &real->hold;
    past_forget(real);
    views_write_back(real);
    views_invalidate(real);
    hold->waiting_since = hold->waiting_since ? hold->waiting_since : seconds_now();
    static const char waits[] = "waits for something outside it. On the GPU, the thread that launched it is held until "
                                "it ends; use --device cpu, which also finds deadlocks";
    if (seconds_now() - hold->waiting_since < WAITING_SECONDS)
        return;
    if (!real->process->device->options.debugging) {
        *stop = (struct launch_stop){LAUNCH_FAULTED, launch_waiting_thread(hold->work->launch), {FAULT_UNSUPPORTED}};
        snprintf(stop->fault.detail, sizeof stop->fault.detail, "a kernel that %s", waits);
    } else if (is_news(hold->record, waits)) {
        real_notice(real, "The kernel %s.", waits);
    }
}

// The engine's word on a bad pointer is not final where the GPU has things that the engine knows nothing of.
static void qualify_fault(const struct real_gpu *real, struct fault *fault)
{
    const struct module *module = module_of(&real->hold);
    const char *what = NULL;
    if (real->hold.broken)
        what = "the GPU's memory cannot be read; the program may have ended";
    else if (fault->kind == FAULT_BAD_CALL && fault->address)
        what = "a call through a function pointer that was made on the GPU; use --device cpu";
    else if ((fault->kind == FAULT_ADDRESS || fault->kind == FAULT_BAD_FREE) && module->used_gpu_heap &&
             !memory_map_find(&real->process->gpu.memory, fault->address))
        what = "a pointer that may be into the GPU's own device heap; set the breakpoints before `run`";
    if (what) {
        *fault = (struct fault){.kind = FAULT_UNSUPPORTED};
        strncpy(fault->detail, what, sizeof fault->detail - 1);
    }
}

static void conclude(struct real_gpu *real)
{
    struct hold *hold = &real->hold;
    struct device_statistics *statistics = &real->process->device->statistics;
    bool all_on_gpu = hold->gpu_blocks == dim3_volume(launch_describe(hold->launch)->grid);
    if (real->process->device->options.verifies && hold->plan == PLAN_ON_CPU)
        verify_launch(real);
    module_of(hold)->used_gpu_heap |= all_on_gpu && hold->record->survey.uses_heap;
    // The caller counts the launch and all its blocks as the engine's.
    statistics->launches -= all_on_gpu;
    statistics->blocks -= hold->gpu_blocks;
    statistics->gpu_launches += all_on_gpu;
    statistics->gpu_blocks += hold->gpu_blocks;
}

static void begin_grid(struct real_gpu *real, struct work *work)
{
    struct hold *hold = &real->hold;
    bool is_child = hold->work != NULL;
    hold->work = work;
    hold->launch = work->launch;
    hold->record = record_of(real, work->request.launch.kernel, launch_describe(work->launch)->kernel);
    hold->plan = is_child ? PLAN_ON_CPU : PLAN_UNDECIDED;
    hold->stretch = is_child ? FIRST_SLICE : 0;
    hold->cpu_end = hold->gpu_blocks = 0;
    hold->began = hold->reported = seconds_now();
    hold->past = (struct kept_past){0};
    past_begin(real);
}

static bool is_due_to_plan(const struct hold *hold, const struct launch_control *control)
{
    uint64_t next = launch_next_block(hold->launch);
    return launch_is_between_blocks(hold->launch) && next >= hold->cpu_end && next < launch_block_count(hold->launch) &&
           control->until == TIME_UNKNOWN;
}

bool real_run(struct work *work, const struct launch_control *control, struct launch_stop *stop)
{
    struct real_gpu *real = work->process->real;
    struct hold *hold = &real->hold;
    if (hold->launch != work->launch)
        begin_grid(real, work);
    if (hold->plan == PLAN_UNDECIDED)
        decide(real, control);
    while (!work->process->device->has_event) {
        if (is_due_to_plan(hold, control)) {

            plan_next_blocks(real, control);
            continue;
        }
        launch_run_below(work->launch, control->until == TIME_UNKNOWN ? hold->cpu_end : UINT64_MAX, control, stop);
        hold->cpu_end = MAX(hold->cpu_end, launch_next_block(work->launch));
        if (stop->outcome == LAUNCH_WAITING && hold->cpu_end < launch_block_count(work->launch)) {
            keep_on_cpu(real, "", hold->plan == PLAN_SCOUTED ? "its blocks wait for later ones" : NULL);
            hold->cpu_end = launch_block_count(work->launch);
            continue;
        }

        hold->expects_stop &= stop->outcome == LAUNCH_FINISHED && activity(real) == hold->activity;
        if (stop->outcome == LAUNCH_FAULTED)
            qualify_fault(real, &stop->fault);
        if (stop->outcome == LAUNCH_WAITING)
            look_again(real, stop);
        else
            hold->waiting_since = 0;
        if (stop->outcome != LAUNCH_FINISHED)
            return true;
        if (hold->expects_stop && !hold->told_of_mismatch)
            report_block(real, hold->cpu_end - MIN(hold->stretch, hold->cpu_end),
                         "was chosen on the GPU, but did not stop on the CPU");
        hold->told_of_mismatch |= hold->expects_stop;
        hold->expects_stop = false;
        if (launch_next_block(work->launch) == launch_block_count(work->launch)) {
            conclude(real);
            return true;
        }
    }
    return false;
}

void real_end_launch(struct work *work)
{
    struct real_gpu *real = work->process->real;
    if (!work->waiter) // The program has gone.
        real->client = NULL;
    past_release(real);
    if (!real->hold.past.is_visited)
        views_write_back(real);
    real->hold.past.is_visited = false;
    views_close(real);
    scouting_end(real);
    free(real->hold.obstacle);
    real->hold.obstacle = NULL;
    real->hold.launch = NULL;
}
