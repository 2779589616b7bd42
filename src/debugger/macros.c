// The units of host code are kept for one source file at a time.
#include "debugger/macros.h"

#include "debugger/host/requests.h"
#include "debugger/state.h"

struct source_site host_source_site(struct debugger *debugger, const char *library, struct source_position position)
{
    if (!position.file)
        return source_site_of((struct scope){0}, false);

    const char *binary = library ? library : debugger->executable.path;
    if (!source_build_is_for(debugger->host_sources, binary, position.file)) {
        source_build_destroy(debugger->host_sources);
        debugger->host_sources = source_build_create(&debugger->executable, NULL);
        source_build_set_binary(debugger->host_sources, binary, position.file);
    }
    return source_site_at(debugger->host_sources, position, false);
}

static struct source_site host_site(struct debugger *debugger, const struct host_frame *frame)
{
    if (!frame || frame->author != AUTHOR_USER || frame->python.thread)
        return source_site_of((struct scope){0}, false);
    return host_source_site(debugger, frame->library, frame->position);
}

struct source_site frame_source_site(const struct frame *frame)
{
    if (frame->side == FRAME_HOST || frame->side == FRAME_PYTHON)
        return host_site(frame->debugger, &frame->handle.host);
    return source_site_of(focus_environment(frame->debugger, frame->handle.index).scope, false);
}

struct gdb_place {
    struct debugger *debugger;
    const struct host_frame *frame;
};

// gdb may have the name as a variable, or as a macro that the compiler recorded.
static bool gdb_knows(const char *name, const void *context)
{
    const struct gdb_place *place = context;
    struct host_request request = {.frame = place->frame, .operation = "-data-evaluate-expression"};
    AUTO_TEXT struct text parameters = {0};
    text_format(&parameters, "sizeof(%s)", name);
    request.parameters = text_string(&parameters);

    json_auto_t *results = NULL;
    return succeeded(host_ask_in_frame(place->debugger, request, &results, NULL));
}

struct error *host_expand_macros(struct debugger *debugger, const struct host_frame *frame, struct arena *arena,
                                 const char **text)
{
    struct source_site site = host_site(debugger, frame);
    const struct gdb_place place = {debugger, frame};
    return source_expand(&site, *text, (struct variable_test){gdb_knows, &place}, arena, text);
}
