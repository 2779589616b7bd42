#include "device/real/scout_loading.h"

#include "cuda/launch.h"
#include "cuda/modules.h"
#include "device/real/commands.h"
#include "device/real/notices.h"
#include "device/real/scouting.h"
#include "device/real/state.h"
#include "engine/handover.h"

// How the shared words are used while a scout is compiled.
enum {
    MODULE_WORD = 0,
    OPTIONS_WORD = 1,
    OPTION_VALUES_WORD = 3,
    LOG_WORD = 8,
    LOG_SIZE = 512,
};

enum { NO_OPTIMIZATION = 0, FULL_OPTIMIZATION = 4 };
enum { SLOW_TO_COMPILE = 1 << 20 }; // In bytes of text.

// The driver

// The text is in the bulk area.
static int compile(struct real_gpu *real, unsigned optimization)
{
    const uint32_t options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_OPTIMIZATION_LEVEL};
    const uint64_t values[] = {word_address(real, LOG_WORD), LOG_SIZE - 1, optimization};
    uint64_t *words = shared_words(real);
    memset(&words[LOG_WORD], 0, LOG_SIZE);
    memcpy(&words[OPTIONS_WORD], options, sizeof options);
    memcpy(&words[OPTION_VALUES_WORD], values, sizeof values);

    return CALL_DRIVER(real, cuModuleLoadDataEx, word_address(real, MODULE_WORD), bulk_address(real), COUNT_OF(options),
                       word_address(real, OPTIONS_WORD), word_address(real, OPTION_VALUES_WORD));
}

static struct error *replace_module(struct real_gpu *real, struct loaded_scout *loaded, const struct text *text)
{
    if (loaded->module)
        CALL_DRIVER(real, cuModuleUnload, loaded->module);
    loaded->module = 0;

    // The optimiser can run out of predicates where many are kept across the tests.
    memcpy(shared_bulk(real), text->bytes, text->length + 1);
    int status = compile(real, FULL_OPTIMIZATION);
    if (status == INVALID_PTX)
        status = compile(real, NO_OPTIMIZATION);

    if (status != SUCCESS) {
        const char *log = (const char *)&shared_words(real)[LOG_WORD];
        return error_new("the driver does not load its scout (CUDA error %d%s%.*s)", status, *log ? ": " : "",
                         (int)strcspn(log, "\n"), log);
    }
    loaded->module = shared_words(real)[MODULE_WORD];
    return NULL;
}

// Gives the address at which the program sees the name.
static uint64_t share_name(struct real_gpu *real, const char *name)
{
    memcpy(shared_bulk(real), name, strlen(name) + 1);
    return bulk_address(real);
}

static struct error *find_symbols(struct real_gpu *real, struct loaded_scout *loaded, const char *kernel_name)
{
    enum { FUNCTION_WORD, CONTROL_ADDRESS_WORD, CONTROL_SIZE_WORD };
    int status = CALL_DRIVER(real, cuModuleGetFunction, word_address(real, FUNCTION_WORD), loaded->module,
                             share_name(real, kernel_name));
    if (status == SUCCESS)
        status =
            CALL_DRIVER(real, cuModuleGetGlobal_v2, word_address(real, CONTROL_ADDRESS_WORD),
                        word_address(real, CONTROL_SIZE_WORD), loaded->module, share_name(real, SCOUT_CONTROL_NAME));

    loaded->function = shared_words(real)[FUNCTION_WORD];
    loaded->control_address = shared_words(real)[CONTROL_ADDRESS_WORD];
    return status == SUCCESS ? NULL : error_new("the driver does not load its scout (CUDA error %d)", status);
}

// The program has raised these limits for its own kernel, but the scout is another.
static void raise_limits(struct real_gpu *real, const struct loaded_scout *loaded)
{
    const struct launch_config *config = launch_describe(real->hold.launch);
    if (config->dynamic_shared + kernel_describe(config->kernel)->shared_bytes > DEFAULT_SHARED_LIMIT)
        CALL_DRIVER(real, cuFuncSetAttribute, loaded->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                    config->dynamic_shared);
    if (loaded->variant.has_clusters)
        CALL_DRIVER(real, cuFuncSetAttribute, loaded->function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
}

// The text

static struct symbols *symbols_of(void *context, const struct ptx_module *module)
{
    return library_symbols(context, module);
}

static struct error *write_scout(struct real_gpu *real, struct scout_variant variant)
{
    struct device *device = real->process->device;
    struct kernel_record *record = real->hold.record;
    struct scout_request request = {.kernel = launch_describe(real->hold.launch)->kernel,
                                    .survey = &record->survey,
                                    .threads = variant.threads,
                                    .dynamic_shared = variant.dynamic_shared,
                                    .has_clusters = variant.has_clusters,
                                    .has_watches = variant.has_watches,
                                    .ignores_breakpoints = variant.ignores_breakpoints,
                                    .context = device->library,
                                    .symbols_of = symbols_of,
                                    .test_context = device->options.sources.context,
                                    .write_test = device->options.sources.write_test};

    scout_release(&record->scout);
    return scout_create(&request, &record->scout);
}

// This lets a developer see what the driver was given.
static void save_text_if_asked(const struct text *text, uint64_t hash)
{
    const char *folder = getenv("WARPSTEP_KEEP_SCOUTS");
    if (!folder)
        return;

    AUTO_TEXT struct text path = {0};
    text_format(&path, "%s/%016lx.ptx", folder, hash);
    FILE *file = fopen(path.bytes, "we");
    if (file) {
        fputs(text->bytes, file);
        fclose(file);
    }
}

// Sets `loaded_hash` only if the driver ends up with a scout of this text.
static struct error *write_and_compile(struct real_gpu *real, struct scout_variant variant, bool may_announce,
                                       uint64_t *loaded_hash)
{
    struct kernel_record *record = real->hold.record;
    const struct text *text = &record->scout.text;
    TRY(write_scout(real, variant));

    uint64_t hash = hash_bytes(text->bytes, text->length) | 1; // It must not be zero.
    if (hash != record->loaded.text_hash) {
        if (may_announce && text->length > SLOW_TO_COMPILE && hash != record->announced_text_hash) {
            notice_add(real, "Compiling a large scout. That may take a while, and the driver then keeps it.");
            record->announced_text_hash = hash;
            return NULL;
        }

        save_text_if_asked(text, hash);
        if (text->length >= TAP_BULK_SIZE)
            return error_new("its scout would be too large to compile");

        TRY(replace_module(real, &record->loaded, text));
        TRY(find_symbols(real, &record->loaded, record->survey.functions.items[0]->name));
    }

    raise_limits(real, &record->loaded);
    *loaded_hash = hash;
    return NULL;
}

static bool is_same_variant(struct scout_variant a, struct scout_variant b)
{
    return a.threads == b.threads && a.dynamic_shared == b.dynamic_shared && a.has_watches == b.has_watches &&
           a.has_clusters == b.has_clusters && a.ignores_breakpoints == b.ignores_breakpoints;
}

struct error *scout_load(struct real_gpu *real, const struct scout_pass *pass)
{
    struct kernel_record *record = real->hold.record;
    struct loaded_scout *loaded = &record->loaded;
    const struct launch_config *config = launch_describe(real->hold.launch);
    uint64_t generation = shared_header(real->process->device)->generation;
    struct scout_variant variant = {.threads = (uint32_t)dim3_volume(config->block),
                                    .dynamic_shared = config->dynamic_shared,
                                    .has_clusters = launch_cluster_size(real->hold.launch) > 1,
                                    .has_watches = pass->has_watches,
                                    .ignores_breakpoints = pass->ignores_breakpoints};
    if (scout_is_loaded(record) && loaded->generation == generation && is_same_variant(loaded->variant, variant))
        return NULL;

    uint64_t hash = 0;
    loaded->variant = variant;
    struct error *error = write_and_compile(real, variant, !pass->is_rerun, &hash);
    text_release(&record->scout.text);

    loaded->text_hash = hash;
    loaded->generation = generation;
    return error;
}
