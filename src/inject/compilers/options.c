#include "inject/compilers/options.h"

#include "base/text.h"

bool options_are_valid(struct compiler_options options)
{
    if (options.count < 0 || (options.count && !options.items))
        return false;

    for (int i = 0; i < options.count; i++)
        if (!options.items[i])
            return false;
    return true;
}

bool options_have_any(struct compiler_options options, const char *list)
{
    for (int i = 0; i < options.count; i++)
        if (word_index(list, options.items[i], strlen(options.items[i])) >= 0)
            return true;
    return false;
}

bool options_ask_for_lines(struct compiler_options options)
{
    return options_have_any(options, "-g|-G|--device-debug|-lineinfo|--generate-line-info");
}

static const char **with_one_more(struct arena *arena, struct compiler_options options, const char *added)
{
    const char **items = ARENA_ARRAY(arena, const char *, (size_t)options.count + 1);
    for (int i = 0; i < options.count; i++)
        items[i] = options.items[i];
    items[options.count] = added;
    return items;
}

int call_with_lines(options_fn *function, void *subject, struct compiler_options options)
{
    if (!options_are_valid(options) || options_ask_for_lines(options))
        return function(subject, options.count, options.items);

    AUTO_ARENA struct arena arena = {0};
    return function(subject, options.count + 1, with_one_more(&arena, options, "-lineinfo"));
}

// Turns -arch=sm_90 into -arch=compute_90, and leaves other options as they are.
static const char *with_virtual_architecture(struct arena *arena, const char *option)
{
    bool names_architecture = starts_with(option, "-arch=") || starts_with(option, "--gpu-architecture=");
    const char *real = names_architecture ? strstr(option, "=sm_") : NULL;
    return real ? arena_format(arena, "-arch=compute_%s", real + strlen("=sm_")) : option;
}

int call_for_debug_ptx(options_fn *function, void *program, struct compiler_options options)
{
    AUTO_ARENA struct arena arena = {0};
    const char **items = with_one_more(&arena, options, "-G");
    for (int i = 0; i < options.count; i++)
        items[i] = with_virtual_architecture(&arena, items[i]);
    return function(program, options.count + 1, items);
}
