// Matches names with patterns such as "Matrix<*, 4>", ranks the descriptions that match, and remembers the answers.
#include "eval/natvis/matching.h"

#include "base/map.h"
#include "eval/natvis/files.h"
#include "eval/natvis/validation.h"
#include "symbols/class_names.h"
#include "symbols/names.h"
#include "symbols/template_names.h"
#include "symbols/type_search.h"

enum { DEEPEST_PATTERN = 32 };

static struct {
    unsigned edition;
    struct name_map matches;
    struct arena arena;
} remembered;

struct name_matcher {
    struct arena *arena;
    bool is_exact;               // Otherwise the name has lost its qualifiers, so the pattern's are not compared.
    VEC(const char *) arguments; // What the stars have stood for.
};

struct candidate {
    struct description description;
    size_t file;
    int priority;
    size_t literal_length; // How much of the pattern is no star.
    size_t order;
};

typedef VEC(struct candidate) candidate_list;

static bool match_name(struct name_matcher *matcher, const char *pattern, const char *name, unsigned depth);

static bool match_word(const struct name_matcher *matcher, const char *pattern, const char *name)
{
    int64_t wanted, actual;
    if (template_argument_number(pattern, &wanted) && template_argument_number(name, &actual))
        return wanted == actual;
    return matcher->is_exact ? string_equal(pattern, name) : is_qualified_as(pattern, name);
}

// A class within a template's instance, as in "List<*>::Node", is matched part by part.
static bool match_base(struct name_matcher *matcher, const char *pattern, const char *name, unsigned depth)
{
    const char *pattern_end = strrchr(pattern, '>');
    const char *name_end = strrchr(name, '>');
    if (!pattern_end || !name_end)
        return match_word(matcher, pattern, name);

    const char *outer_pattern = arena_string(matcher->arena, pattern, (size_t)(pattern_end + 1 - pattern));
    const char *outer_name = arena_string(matcher->arena, name, (size_t)(name_end + 1 - name));
    return string_equal(pattern_end, name_end) && match_name(matcher, outer_pattern, outer_name, depth + 1);
}

// A star at the end stands for all the arguments that are left, each of which gets a number.
static bool match_name(struct name_matcher *matcher, const char *pattern, const char *name, unsigned depth)
{
    struct template_name wanted = split_template_name(pattern, matcher->arena);
    struct template_name actual = split_template_name(name, matcher->arena);
    bool takes_rest = wanted.count && string_equal(wanted.arguments[wanted.count - 1], "*");
    bool counts_agree = takes_rest ? actual.count >= wanted.count : actual.count == wanted.count;
    if (depth > DEEPEST_PATTERN || !counts_agree || !match_base(matcher, wanted.base, actual.base, depth))
        return false;

    for (size_t i = 0; i < actual.count; i++) {
        const char *argument = wanted.arguments[MIN(i, wanted.count - 1)];
        if (string_equal(argument, "*"))
            VEC_PUSH(matcher->arguments, actual.arguments[i]);
        else if (!match_name(matcher, argument, actual.arguments[i], depth + 1))
            return false;
    }
    return true;
}

// In a name that is not exact, an argument may be any typedef, such as "type". Only what can be no typedef is believed.
static bool is_believable(const struct type *type, const char *argument)
{
    int64_t number;
    if (template_argument_number(argument, &number) || type_builtin(argument))
        return true;

    struct scope scope = {.symbols = type->aggregate->symbols};
    const struct type *named = scope.symbols ? scope_find_type(scope, argument).type : NULL;
    const char *class_name = named ? type_class_name(named) : NULL;
    return class_name && is_qualified_as(class_name, argument);
}

static int priority_of(const struct xml_element *element)
{
    const char *priority = xml_attribute(element, "Priority");
    if (!priority)
        priority = "Medium";
    return word_index("Low|MediumLow|Medium|MediumHigh|High", priority, strlen(priority));
}

// `named` is the <Type> itself or one of its <AlternativeType>s.
static void consider(const struct type *type, const struct xml_element *named, struct candidate candidate,
                     candidate_list *candidates)
{
    const char *exact_name = type_exact_name(type);
    const char *name = exact_name ? exact_name : type_class_name(type);
    const char *pattern = xml_attribute(named, "Name");

    AUTO_ARENA struct arena arena = {0};
    struct name_matcher matcher = {&arena, .is_exact = exact_name != NULL};
    if (match_name(&matcher, pattern, name, 0)) {
        VEC_EACH(argument, matcher.arguments) {
            bool is_known = exact_name || is_believable(type, *argument);
            *argument = is_known ? arena_format(&remembered.arena, "%s", *argument) : NULL;
        }

        candidate.description.arguments = VEC_TO_ARENA(&remembered.arena, matcher.arguments);
        candidate.description.argument_count = matcher.arguments.count;
        candidate.priority = priority_of(xml_attribute(named, "Priority") ? named : candidate.description.element);
        for (const char *at = plain_type_name(pattern, &arena); *at; at++)
            candidate.literal_length += !strchr("*,", *at);
        candidate.order = candidates->count;
        VEC_PUSH(*candidates, candidate);
    }
    VEC_FREE(matcher.arguments);
}

// A later file comes first, then a higher priority, then a more particular pattern, and then the earlier in its file.
static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->file != b->file)
        return a->file > b->file ? -1 : 1;
    if (a->priority != b->priority)
        return b->priority - a->priority;
    if (a->literal_length != b->literal_length)
        return a->literal_length > b->literal_length ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void list_candidates(const struct type *type, const natvis_file_list *files, const char *view,
                            candidate_list *candidates)
{
    for (size_t i = 0; i < files->count; i++) {
        XML_EACH(element, files->items[i].root, "Type") {
            struct candidate candidate = {{element, .is_built_in = files == natvis_builtin_files(), .view = view},
                                          .file = i};
            consider(type, element, candidate, candidates);
            XML_EACH(alternative, element, "AlternativeType")
                consider(type, alternative, candidate, candidates);
        }
    }

    if (candidates->count)
        qsort(candidates->items, candidates->count, sizeof *candidates->items, compare_candidates);
}

// Gives false, with no misfit, for a description that is meant for another view.
static bool fits(const struct type *type, const struct description *description, struct natvis_match *match)
{
    AUTO_ARENA struct arena arena = {0};
    const struct node_builder builder = {.arena = &arena};
    node_t any_object = object_at(&builder, type, make_constant(&builder, type_builtin("unsigned long"), 0));
    struct natvis_context context = natvis_context(&builder, description, any_object);

    // The description may use itself, as in "{next->size()}", so it holds while it is checked.
    match->description = description;
    bool is_in_view = false;
    struct error *error = natvis_holds(&context, description->element, &is_in_view);
    if (!error && is_in_view)
        error = natvis_validate(&context, description->element);
    if (!error && is_in_view)
        return true;

    match->description = NULL;
    if (error && !match->misfit)
        match->misfit = arena_format(&remembered.arena, "%s", error->message);
    error_free(error);
    return false;
}

static void find_match(const struct type *type, const natvis_file_list *files, const char *view,
                       struct natvis_match *match)
{
    candidate_list candidates = {0};
    list_candidates(type, files, view ? arena_format(&remembered.arena, "%s", view) : NULL, &candidates);
    VEC_EACH(candidate, candidates)
        if (fits(type, arena_copy(&remembered.arena, &candidate->description, sizeof candidate->description), match))
            break;
    VEC_FREE(candidates);
}

static void forget_if_outdated(void)
{
    if (remembered.edition == natvis_edition())
        return;
    name_map_release(&remembered.matches);
    arena_release(&remembered.arena);
    remembered.edition = natvis_edition();
}

struct natvis_match natvis_match_class(const struct type *type, bool among_users, const char *view)
{
    const natvis_file_list *files = among_users ? natvis_user_files() : natvis_builtin_files();
    const char *name = type_class_name(type);
    if (!files->count || !name)
        return (struct natvis_match){0};
    forget_if_outdated();

    // Another module's symbols may come to lie where these did, so the key has the class's name and size as well.
    AUTO_TEXT struct text key = {0};
    text_format(&key, "%d %p %lu %lu %lx %s", among_users, (void *)type->aggregate->symbols, type->aggregate->entry,
                type->size, hash_bytes(name, strlen(name)), view ? view : "");
    struct natvis_match *match = name_map_get(&remembered.matches, key.bytes, key.length);
    if (match)
        return *match;

    match = ARENA_NEW(&remembered.arena, struct natvis_match);
    name_map_put(&remembered.matches, arena_string(&remembered.arena, key.bytes, key.length), key.length, match);
    find_match(type, files, view, match);
    return *match;
}
