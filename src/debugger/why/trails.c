#include "debugger/why/trails.h"

#include "debugger/why/causes.h"
#include "debugger/why/definitions.h"
#include "debugger/why/records.h"

// An unwritten value looks like any other, so all that went into a value must be searched for one. Beyond its own
// block, that is done only while few values come from outside.
enum { MOST_SEARCHED_VALUES = 20 * 1000, MOST_FOLLOWED_AT_ONCE = 16, MOST_UNWRITTEN_CROSSINGS = 128 };

typedef VEC(struct why_value *) why_trail;

static enum float_class class_of(const struct why_value *value)
{
    return value->has_bits ? finite_classify(value->ptx_type, value->bits) : CLASS_FINITE;
}

bool is_not_finite_value(const struct why_value *value)
{
    return class_of(value) != CLASS_FINITE;
}

static uint64_t key_on_trail(const struct why_value *value)
{
    const struct why_statement *statement = value->definition;
    return statement->kind == WHY_COMPUTED ? HASH_OF(statement->key, class_of(value)) : (uintptr_t)statement;
}

// Each value of the trail went into the one before it, and has a definition.
static void link_trail(const why_trail *trail)
{
    struct number_map earliest = {0};
    for (size_t i = 0; i < trail->count; i++)
        number_map_put(&earliest, key_on_trail(trail->items[i]), &trail->items[i]);

    for (size_t i = 0; i + 1 < trail->count;) {
        struct why_statement *statement = trail->items[i]->definition;
        uint64_t key = key_on_trail(trail->items[i]);
        size_t first = (size_t)((struct why_value **)number_map_get(&earliest, key) - trail->items);

        size_t runs = 0;
        for (size_t k = i + 1; k < first; k++)
            runs += key_on_trail(trail->items[k]) == key;
        i = runs ? first : i + 1;
        statement->trail = trail->items[i];
        statement->passed_over = runs;
    }
    number_map_release(&earliest);
}

// NaNs and infinities

// Of two that are as bad, what an earlier turn has carried was spoilt first.
static struct error *find_worst_operand(struct explanation *why, const struct why_statement *statement,
                                        enum float_class own, struct why_value **worst)
{
    *worst = NULL;
    for (size_t i = 0; i < statement->operand_count; i++) {
        struct why_value *operand = &statement->operands[i];
        enum float_class class = class_of(operand);
        if (operand->is_tested || class == CLASS_FINITE || class > own || (*worst && class < class_of(*worst)))
            continue;

        TRY(define_value_in_block(why, operand));
        bool is_in_place = statement->is_store && operand->place.address == statement->place.address;
        bool is_carried = is_in_place || (operand->definition && operand->definition->key == statement->key);
        if (!*worst || class > class_of(*worst) || is_carried)
            *worst = operand;
    }
    return NULL;
}

static struct error *follow_not_finite(struct explanation *why, struct why_value *value, why_trail *trail)
{
    uint64_t last_effort = why->effort + MOST_EFFORT;
    while (value) {
        TRY(define_value(why, value));
        VEC_PUSH(*trail, value);
        struct why_statement *statement = value->definition;
        if (statement->kind != WHY_COMPUTED)
            break;
        if (why->effort > last_effort) {
            statement->is_trail_cut = true;
            break;
        }

        enum float_class own = class_of(value);
        TRY(find_worst_operand(why, statement, own, &value));
        if (value && value->kind == VALUE_OF_CONSTANT && class_of(value) == own) {
            statement->cause = "it comes from a constant";
            break;
        }
        if (!statement->cause && (!value || class_of(value) < own))
            TRY(describe_cause(why, statement, own, &statement->cause));
    }
    return NULL;
}

struct error *trace_not_finite(struct explanation *why, struct why_value *value)
{
    if (!is_not_finite_value(value) || value->definition->trail)
        return NULL;

    why_trail trail = {0};
    struct error *error = follow_not_finite(why, value, &trail);
    if (!error)
        link_trail(&trail);
    VEC_FREE(trail);
    return error;
}

// Unwritten values

struct searched_value {
    struct why_value *value;
    size_t reader; // The index of the value that it went into.
};

struct unwritten_search {
    struct explanation *why;
    VEC(struct searched_value) values;
    size_t next;
    VEC(size_t) outside; // The values whose definitions are not in their blocks.
    struct number_map seen;
    size_t found; // Zero until one has been. A later one was read earlier, and so takes its place.
};

static void take_definition(struct unwritten_search *search, size_t index)
{
    const struct why_statement *statement = search->values.items[index].value->definition;
    if (statement->kind == WHY_UNWRITTEN)
        search->found = index;
    if (number_map_get(&search->seen, (uintptr_t)statement) || search->values.count > MOST_SEARCHED_VALUES)
        return;

    number_map_put(&search->seen, (uintptr_t)statement, search);
    for (size_t i = 0; i < statement->operand_count; i++)
        if (!statement->operands[i].is_tested && statement->operands[i].kind != VALUE_OF_CONSTANT)
            VEC_PUSH(search->values, {&statement->operands[i], index});
}

static struct error *search_blocks(struct unwritten_search *search)
{
    search->outside.count = 0;
    for (; search->next < search->values.count; search->next++) {
        struct why_value *value = search->values.items[search->next].value;
        TRY(define_value_in_block(search->why, value));
        if (value->definition)
            take_definition(search, search->next);
        else
            VEC_PUSH(search->outside, search->next);
    }
    return NULL;
}

// Asks at once about the values from `*first` on that were read in one launch, and moves past them. What nothing had
// written at the start of its launch may still have been written by the time that it was read.
static struct error *ask_about_many(struct unwritten_search *search, size_t *first)
{
    const size_t *indices = search->outside.items + *first;
    const struct why_value *leader = search->values.items[*indices].value;
    AUTO_FREE uint64_t *addresses = NEW_ARRAY(uint64_t, search->outside.count - *first);
    size_t count = 0;
    for (; *first < search->outside.count; (*first)++) {
        const struct why_value *value = search->values.items[indices[count]].value;
        if (value->record->entry != leader->record->entry)
            break;
        addresses[count++] = value->outside.address;
    }

    enum { MOST_CONFIRMED = 8 };
    AUTO_FREE struct last_write *writes = NEW_ARRAY(struct last_write, count);
    struct write_query query = {{leader->record->entry, 0}, addresses, count, 1};
    TRY(records_ask_timeline(search->why, &query, writes));
    for (size_t i = count, confirmed = 0; i-- > 0 && confirmed < MOST_CONFIRMED && !search->found;) {
        if (writes[i].kind != WRITE_NEVER)
            continue;
        TRY(define_value(search->why, search->values.items[indices[i]].value));
        take_definition(search, indices[i]);
        confirmed++;
    }
    return NULL;
}

static struct error *search_for_unwritten(struct unwritten_search *search)
{
    struct explanation *why = search->why;
    uint64_t last_effort = why->effort + MOST_EFFORT / 8;
    for (size_t crossings = 0;; crossings += search->outside.count) {
        TRY(search_blocks(search));
        bool has_timeline = debugger_run_time(why->debugger).entry != NO_ENTRY;
        if (search->found || !search->outside.count || !has_timeline || crossings > MOST_UNWRITTEN_CROSSINGS)
            return NULL;
        if (search->outside.count > MOST_FOLLOWED_AT_ONCE)
            break;

        VEC_EACH(index, search->outside) {
            if (why->effort > last_effort)
                return NULL;
            TRY(define_value(why, search->values.items[*index].value));
            take_definition(search, *index);
        }
    }

    for (size_t first = 0; first < search->outside.count && !search->found;)
        TRY(ask_about_many(search, &first));
    return NULL;
}

struct error *trace_unwritten(struct explanation *why, struct why_value *value)
{
    struct unwritten_search search = {why};
    VEC_PUSH(search.values, {value});
    struct error *error = search_for_unwritten(&search);

    why_trail trail = {0};
    for (size_t i = search.found; i > 0; i = search.values.items[i].reader)
        VEC_PUSH(trail, search.values.items[i].value);
    VEC_PUSH(trail, value);
    for (size_t i = 0; i < trail.count / 2; i++) {
        struct why_value *later = trail.items[trail.count - 1 - i];
        trail.items[trail.count - 1 - i] = trail.items[i];
        trail.items[i] = later;
    }
    if (!error)
        link_trail(&trail);

    VEC_FREE(trail);
    VEC_FREE(search.values);
    VEC_FREE(search.outside);
    number_map_release(&search.seen);
    return error;
}
