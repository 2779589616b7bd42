// The outline of a C++ source file, and its macros and constants.
#include "eval/source/resolver.h"
#include "symbols/source/outline.h"
#include "targets.h"

static void evaluate_all(struct resolver *resolver, struct entity *scope, unsigned depth)
{
    enum { DEEPEST_SCOPE = 20 };
    if (scope->kind == ENTITY_FUNCTION)
        read_function(resolver->site.entities, scope);

    for (struct entity *each = scope->first_child; each && depth < DEEPEST_SCOPE; each = each->next_sibling) {
        const struct term *term;
        if (each->name)
            error_free(meaning_of(resolver, (struct bound_entity){each}, &term));
        evaluate_all(resolver, each, depth + 1);
    }
}

// The store has no executable, so no #include opens a file.
static void read_constants(const char *text, struct arena *arena)
{
    struct header_store store = {.arena = arena};
    struct header main_file = {"fuzzed.cu", find_directives(text, arena)};
    struct translation translation = {arena, .keeps_lexemes = true};
    preprocess(&translation, &store, &main_file);

    struct entity_index entities;
    entity_index_build(&entities, all_lexemes(&translation.lexemes), arena);
    const struct node_builder builder = {&(struct environment){0}, arena};
    struct resolver resolver = {
        &builder, arena, {&translation, .entities = &entities, .macros = {&translation.macros}, .is_whole = true}};
    evaluate_all(&resolver, entities.global, 0);

    number_map_release(&resolver.memo);
    entity_index_release(&entities);
    translation_release(&translation);
    header_store_release(&store);
}

void fuzz_source(struct bytes input)
{
    AUTO_ARENA struct arena arena = {0};
    const char *text = arena_string(&arena, (const char *)input.data, input.size);
    read_constants(text, &arena);

    const struct outline *outline = outline_source(text, &arena);

    // Its users index tables by these lines.
    for (const struct outline_function *function = outline->functions; function; function = function->next)
        for (const struct outline_variable *variable = function->variables; variable; variable = variable->next)
            if (!variable->line || variable->line > outline->line_count)
                abort();
}
