// Device code on its whole way: unpacked, parsed, lowered, run under the checkers, and looked at as a debugger would.
#include <sys/mman.h>
#include <unistd.h>

#include "binary/cubin.h"
#include "check/check.h"
#include "device/library.h"
#include "eval/evaluate.h"
#include "eval/format.h"
#include "eval/natvis/files.h"
#include "eval/value_history.h"
#include "symbols/globals.h"
#include "targets.h"

enum { ARCHITECTURE = 90, LARGEST_VARIABLE = 1 << 20, DATA_BYTES = 4096, MOST_SHARED = 48 * 1024, THREADS = 40 };
#define FIRST_ADDRESS UINT64_C(0x200000000000)

// A virtual GPU with one module, and with no program behind it.
struct fuzz_machine {
    struct library library;
    struct gpu gpu;
    struct check_options options;
    struct checker *checker;
    struct image *image;
    struct launch *launch;
    struct launch_stop stop;
    VEC(void *) backing; // The bytes of each region.
};

static struct region *add_region(struct fuzz_machine *machine, uint64_t size, enum region_kind kind)
{
    VEC_PUSH(machine->backing, allocate_rows(size));
    struct region region = {
        .start = FIRST_ADDRESS + (machine->backing.count << 32),
        .size = size,
        .bytes = VEC_LAST(machine->backing),
        .kind = kind,
    };
    return memory_map_add(&machine->gpu.memory, region);
}

static struct region *allocate_variable(void *context, const struct ptx_variable *variable, bool *initialized)
{
    *initialized = false;
    return variable->size > LARGEST_VARIABLE ? NULL : add_region(context, variable->size, REGION_VARIABLE);
}

static struct symbols *symbols_of(void *context, const struct ptx_module *module)
{
    return library_symbols(&((struct fuzz_machine *)context)->library, module);
}

static void mark_visible(void *context, const struct ptx_function *function, bool *registers)
{
    symbols_mark_registers(symbols_of(context, function->module), function, registers);
}

static void annotate(void *context, struct code *code, struct arena *arena)
{
    checker_annotate(((struct fuzz_machine *)context)->checker, code, arena);
}

static bool never_tracks(const struct region *region)
{
    return false;
}

static void discard_output(void *context, const char *text, size_t length)
{
}

static int refuse_child(void *context, const struct launch_config *config)
{
    return 1;
}

static void discard_copy(void *context, struct device_copy copy, bool tail)
{
}

static const struct package *machine_load(struct fuzz_machine *machine, struct bytes code)
{
    *machine = (struct fuzz_machine){.options = {ALL_CHECKS, .forgives = true}};
    gpu_init(&machine->gpu, 1);
    machine->gpu.print = discard_output;
    machine->gpu.check_child = refuse_child;
    machine->gpu.copy_as_child = discard_copy;
    machine->checker = checker_create((struct check_host){machine, symbols_of, never_tracks, &machine->options});

    const struct package *package = library_add(&machine->library, code, ARCHITECTURE, false);
    struct ptx_module *module = package->units.count ? symbols_module(package->units.items[0]) : NULL;
    if (module)
        error_free(image_create(&module, 1,
                                (struct image_host){machine, allocate_variable, mark_visible, false, annotate},
                                &machine->image));
    return package;
}

// Every word of the parameters is a pointer to the same data.
static void machine_run(struct fuzz_machine *machine, const char *name, uint64_t steps)
{
    struct kernel *kernel = NULL;
    error_free(image_find_kernel(machine->image, name, &kernel));
    if (!kernel || kernel_describe(kernel)->shared_bytes > MOST_SHARED)
        return;

    size_t words = kernel_describe(kernel)->parameter_bytes / sizeof(uint64_t) + 1;
    AUTO_FREE uint64_t *parameters = NEW_ARRAY(uint64_t, words);
    uint64_t address = add_region(machine, DATA_BYTES, REGION_DEVICE)->start;
    for (size_t i = 0; i < words; i++)
        parameters[i] = address;

    launch_destroy(machine->launch);
    machine->launch =
        launch_create(&machine->gpu,
                      &(struct launch_config){kernel, {2, 1, 1}, {THREADS, 1, 1}, .parameters = (uint8_t *)parameters});
    checker_observe(machine->checker, machine->launch, false, PARTIAL_FOOTPRINT);
    do
        launch_run(machine->launch, &(struct launch_control){.until = steps}, &machine->stop);
    while (machine->stop.outcome == LAUNCH_ALARMED);
}

static void machine_release(struct fuzz_machine *machine)
{
    launch_destroy(machine->launch);
    if (machine->image)
        image_destroy(machine->image);
    checker_destroy(machine->checker);
    gpu_deinit(&machine->gpu);
    VEC_EACH(bytes, machine->backing)
        free(*bytes);
    VEC_FREE(machine->backing);
    library_release(&machine->library);
}

// Gives false unless a thread is stopped in code that has been parsed.
static bool look_at_stop(struct fuzz_machine *machine, struct environment *environment)
{
    struct call_frame call;
    struct thread thread = machine->stop.thread;
    bool is_stopped = machine->stop.outcome == LAUNCH_PAUSED || machine->stop.outcome == LAUNCH_FAULTED;
    if (!machine->launch || !is_stopped || !thread_top_frame(thread, &call) || !call.function->body)
        return false;

    struct scope scope = symbols_scope(symbols_of(machine, call.function->module), call.function, call.instruction);
    *environment = (struct environment){scope, machine->image, .subject = {thread, call.id}};
    return true;
}

static void show(const struct expression *expression, const struct environment *environment)
{
    AUTO_TEXT struct text text = {0};
    error_free(expression_format(expression, environment->subject, (struct format){.names_type = true}, &text));
    type_describe(expression_type(expression), &text);
}

static void show_variables(struct fuzz_machine *machine)
{
    struct environment environment;
    AUTO_ARENA struct arena arena = {0};
    variable_list variables = {0};
    if (!look_at_stop(machine, &environment))
        return;

    scope_variables(environment.scope, &variables);
    scope_globals(environment.scope, &variables);
    VEC_EACH(variable, variables)
        show(expression_of_variable(variable, &environment, &arena), &environment);
    VEC_FREE(variables);
}

void fuzz_code(struct bytes input)
{
    struct fuzz_machine machine;
    const struct package *package = machine_load(&machine, input);
    const struct ptx_module *module = machine.image ? symbols_module(package->units.items[0]) : NULL;

    for (size_t i = 0; module && i < module->functions.count; i++) {
        const struct ptx_function *function = module->functions.items[i];
        if (package->cubin)
            cubin_register_count(package->cubin, function->name);
        if (function->is_kernel) {
            // The input's size varies the place at which the kernel is stopped.
            machine_run(&machine, function->name, FUZZ_STEPS >> (input.size % 8));
            show_variables(&machine);
        }
    }
    machine_release(&machine);
}

// The sample's last kernel, stopped a little way in. It is set up once, and shared by all inputs.
static const struct environment *sample_environment(void)
{
    enum { STEPS_IN = 120 };
    static struct fuzz_machine machine;
    static struct environment environment;
    static struct value_history history;
    if (machine.image)
        return &environment;

    const struct package *package = machine_load(&machine, sample_ptx());
    VEC_EACH(function, symbols_module(package->units.items[0])->functions)
        if ((*function)->is_kernel)
            machine_run(&machine, (*function)->name, STEPS_IN);

    if (!look_at_stop(&machine, &environment))
        abort();
    environment.history = &history;
    return &environment;
}

static struct error *print_and_test(const char *text, const struct environment *environment, struct arena *arena)
{
    const struct expression *expression;
    TRY(expression_compile(text, environment, arena, &expression));
    show(expression, environment);

    struct subject subject = environment->subject;
    struct condition_result result;
    TRY(condition_compile(text, environment, arena, &expression));
    condition_test(expression, subject.thread.warp, subject.frame, 1U << subject.thread.lane, &result);
    return NULL;
}

void fuzz_expression(struct bytes input)
{
    const struct environment *environment = sample_environment();
    AUTO_ARENA struct arena arena = {0};
    const char *text = arena_string(&arena, (const char *)input.data, input.size);

    const struct type *type;
    error_free(expression_type_of(text, environment, &arena, &type));
    error_free(print_and_test(text, environment, &arena));
}

// The file describes the types of the sample's variables, which are then shown.
void fuzz_natvis(struct bytes input)
{
    int file = memfd_create("natvis", MFD_CLOEXEC);
    if (write(file, input.data, input.size) != (ssize_t)input.size)
        abort();

    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text warnings = {0};
    error_free(natvis_load(arena_format(&arena, "/proc/self/fd/%d", file), &warnings));
    error_free(print_and_test("particles[0]", sample_environment(), &arena));
    error_free(print_and_test("particles[0][1]", sample_environment(), &arena));

    error_free(natvis_unload(NULL));
    close(file);
}
