// Finds the device variables and the references to the history in a host expression.
#include "debugger/host/words.h"

#include "debugger/host/accessors.h"
#include "debugger/host/history.h"
#include "debugger/host/requests.h"
#include "debugger/host/tokens.h"
#include "debugger/state.h"
#include "device/inspect.h"

static bool is_local(struct debugger *debugger, const struct host_frame *frame, const char *name)
{
    struct host_request request = {.frame = frame, .operation = "-stack-list-variables", .parameters = "--no-values"};
    json_auto_t *results = NULL;
    error_free(host_ask_in_frame(debugger, request, &results, NULL));

    const json_t *variables = json_object_get(results, "variables");
    for (size_t i = 0; i < json_array_size(variables); i++)
        if (mi_is(json_array_get(variables, i), "name", name))
            return true;
    return false;
}

// With a null frame, no local hides it.
static bool names_device_variable(struct debugger *debugger, const struct host_frame *frame, const char *word)
{
    load_own_code(debugger);
    if (!is_name_start(*word) || !device_declares_variable(debugger->device, word))
        return false;
    return !frame || !is_local(debugger, frame, word);
}

// What the host has of a device variable is an empty shadow or, of a managed one, a pointer. An array that is about to
// be indexed is not staged, since only one of its elements is needed.
struct error *word_replace(struct rewriter *rewriter, const char **word, bool is_indexed)
{
    if (is_history_reference(*word)) {
        const struct expression *presented = host_remembered_node(rewriter->debugger, *word);
        if (presented)
            return accessor_text_of(rewriter, presented, word);

        rewriter->has_changes = true;
        return host_replace_history_reference(rewriter->debugger, &rewriter->arena, word);
    }
    if (!names_device_variable(rewriter->debugger, rewriter->frame, *word))
        return is_name_start(**word) && !is_indexed ? operand_stage(rewriter, word) : NULL; // It may be a reference.

    const struct region *variable = device_find_variable(rewriter->debugger->device, *word);
    if (!variable && rewriter->options.wants_only_type)
        return NULL;
    if (!variable)
        return error_new("%s is a device variable, and has no memory until the program first uses its module.", *word);

    const char *like = variable->kind == REGION_MANAGED ? arena_format(&rewriter->arena, "*%s", *word) : *word;
    *word = operand_placed_at(rewriter, like, variable->start);
    return is_indexed ? NULL : operand_stage(rewriter, word);
}

const char *host_find_mistaken_word(struct debugger *debugger, const struct host_frame *frame, const char *text,
                                    struct arena *arena)
{
    bool is_member = false;
    for (const char *at = skip_spaces(text); *at;) {
        size_t length = word_length(at) ? word_length(at) : other_token_length(at);
        const char *token = arena_string(arena, at, length);
        if (!is_member && (is_history_reference(token) || names_device_variable(debugger, frame, token)))
            return token;

        is_member = string_equal(token, ".") || string_equal(token, "->");
        at = skip_spaces(at + length);
    }
    return NULL;
}
