// Reads the types that declarations and templates' arguments spell.
#include "eval/source/resolver.h"

#define BUILTIN_WORDS "void|bool|char|short|int|long|signed|unsigned|float|double"
#define ELABORATING_WORDS "typename|struct|class|union|enum"

// These say nothing of a type.
#define STORAGE_WORDS \
    "static|constexpr|consteval|inline|extern|typedef|friend|__device__|__host__|__constant__|__forceinline__|" \
    "__inline__|__noinline__|__restrict__"

// The keywords of a built-in type may come in any order, and among other specifiers.
struct type_words {
    const struct lexeme *base; // Any but `int` and the words that modify that.
    unsigned longs;
    bool has_any, is_short, is_signed, is_unsigned, is_auto, is_const, is_volatile;
};

bool starts_with_type_word(struct lexeme_range text)
{
    return range_starts_with(text, BUILTIN_WORDS "|" ELABORATING_WORDS "|const|volatile");
}

static bool skip_attribute(struct lexeme_range *text)
{
    struct lexeme_range rest = *text;
    bool is_bracketed = range_accept(&rest, "[") && range_starts_with(rest, "[");
    if (!is_bracketed && !(range_accept(text, "__attribute__|alignas|__align__") && range_starts_with(*text, "(")))
        return false;
    take_brackets(text);
    return true;
}

static void take_words(struct lexeme_range *text, struct type_words *words)
{
    for (;;) {
        const struct lexeme *word = text->first;
        if (range_accept(text, STORAGE_WORDS "|" ELABORATING_WORDS) || skip_attribute(text))
            continue;
        if (!range_accept(text, BUILTIN_WORDS "|auto|const|volatile"))
            return;

        words->is_const |= lexeme_is(word, "const");
        words->is_volatile |= lexeme_is(word, "volatile");
        words->is_auto |= lexeme_is(word, "auto");
        words->has_any |= lexeme_is_one_of(word, BUILTIN_WORDS);
        words->is_short |= lexeme_is(word, "short");
        words->is_signed |= lexeme_is(word, "signed");
        words->is_unsigned |= lexeme_is(word, "unsigned");
        words->longs += lexeme_is(word, "long");
        if (lexeme_is_one_of(word, "void|bool|char|float|double"))
            words->base = word;
    }
}

static const char *builtin_name(const struct type_words *words, struct arena *arena)
{
    const char *sign = words->is_unsigned ? "unsigned " : "";
    if (words->base && words->is_signed)
        sign = "signed ";
    if (words->base)
        return arena_format(arena, "%s%s%.*s", sign, words->longs ? "long " : "", LEXEME_TEXT(words->base));

    static const char *const sizes[] = {"int", "long", "long long"};
    return arena_format(arena, "%s%s", sign, words->is_short ? "short" : sizes[MIN(words->longs, 2)]);
}

static const struct term *qualified(struct resolver *resolver, const struct term *type, const struct type_words *words)
{
    if (type->kind != TERM_TYPE || (!words->is_const && !words->is_volatile))
        return type;

    struct term copy = *type;
    copy.is_const |= words->is_const;
    copy.is_volatile |= words->is_volatile;
    return make_term(resolver, copy);
}

// The result is null for `auto`, and need not be a type if the text is only a name.
struct error *read_type_words(struct passage_reader *reader, const struct term **result)
{
    struct type_words words = {0};
    take_words(&reader->rest, &words);
    *result = NULL;
    if (words.is_auto)
        return NULL;

    if (words.has_any) {
        *result = builtin_term(reader->resolver, builtin_name(&words, reader->resolver->arena));
    } else {
        TRY(read_name(reader, result));
        if ((*result)->kind == TERM_TYPE || (*result)->kind == TERM_UNKNOWN)
            take_words(&reader->rest, &words);
    }
    *result = qualified(reader->resolver, *result, &words);
    return NULL;
}

static const struct term *derived(struct resolver *resolver, const struct term *target, enum type_kind kind,
                                  uint64_t count)
{
    if (kind == TYPE_REFERENCE && target->target && target->derivation == TYPE_REFERENCE)
        return target;
    return make_term(resolver, (struct term){TERM_TYPE, .target = target, .derivation = kind, .count = count});
}

static struct error *read_pointers(struct passage_reader *reader, const struct term **type)
{
    enum { MOST_POINTERS = 8 };
    for (unsigned count = 0; range_starts_with(reader->rest, "*|&"); count++) {
        if (count == MOST_POINTERS)
            return cannot_follow(reader);
        bool is_pointer = lexeme_is(reader->rest.first++, "*");
        struct type_words words = {0};
        take_words(&reader->rest, &words);
        *type = qualified(reader->resolver,
                          derived(reader->resolver, *type, is_pointer ? TYPE_POINTER : TYPE_REFERENCE, 0), &words);
    }
    return NULL;
}

// An empty pair of brackets gives a count of zero.
static struct error *read_dimensions(struct passage_reader *reader, const struct term **type)
{
    if (!range_starts_with(reader->rest, "["))
        return NULL;

    struct resolver *resolver = reader->resolver;
    struct lexeme_range inside = take_brackets(&reader->rest);
    node_t count = make_constant(resolver->builder, type_builtin("int"), 0);
    if (!is_empty_range(inside))
        TRY(evaluate_value(resolver, reader->from, inside, &count));
    if (count->kind != NODE_CONSTANT || !type_is_integral(count->type) || count->constant > UINT32_MAX)
        return error_new("An array's size is not a constant of a sensible size.");

    TRY(enter_step(resolver));
    TRY(leave_step(resolver, read_dimensions(reader, type)));
    *type = derived(resolver, *type, TYPE_ARRAY, count->constant);
    return NULL;
}

static struct error *read_any_term(struct passage_reader *reader, const struct term **result)
{
    bool is_keyword = range_starts_with(reader->rest, "sizeof|static_cast|true|false|not");
    if (!is_keyword && (range_starts_with_word(reader->rest) || range_starts_with(reader->rest, "::"))) {
        struct passage_reader start = *reader;
        TRY(read_type_words(reader, result));
        if (!*result)
            return cannot_follow(&start);

        bool is_applied = range_starts_with(reader->rest, "(|{");
        if ((*result)->kind == TERM_TYPE && !is_applied) {
            TRY(read_pointers(reader, result));
            return read_dimensions(reader, result);
        }
        if ((*result)->kind != TERM_VALUE && !is_applied)
            return NULL;
        reader->pending = *result;
    }

    node_t value;
    TRY(read_value(reader, &value));
    TRY(convert_value(reader->resolver, NULL, &value));
    *result = value_term(reader->resolver, value);
    return NULL;
}

struct error *read_term(struct passage_reader *reader, const struct term **result)
{
    TRY(enter_step(reader->resolver));
    return leave_step(reader->resolver, read_any_term(reader, result));
}

struct error *evaluate_term(struct resolver *resolver, struct lookup_point from, struct lexeme_range text,
                            const struct term **result)
{
    struct passage_reader reader;
    TRY(start_reading(resolver, from, text, &reader));
    TRY(read_term(&reader, result));
    return expect_end(&reader);
}

struct error *declared_type_of(struct resolver *resolver, struct bound_entity sighting, const struct term **result)
{
    const struct entity *entity = sighting.entity;
    struct lookup_point from = viewpoint_of(sighting);
    if (entity->kind == ENTITY_FUNCTION)
        from = (struct lookup_point){entity, entity->value.first, sighting.bindings};

    const struct lexeme_range parts[] = {entity->type, entity->pointers, entity->dimensions};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct passage_reader reader;
        TRY(start_reading(resolver, from, parts[i], &reader));
        if (i == 0)
            TRY(read_type_words(&reader, result));
        if (!*result)
            return NULL;

        TRY(read_pointers(&reader, result));
        TRY(read_dimensions(&reader, result));
        TRY(expect_end(&reader));
    }
    return NULL;
}
