// Follows the flow of control from each mark to the next.
#include "symbols/triton/statements.h"

#include "ptx/flow.h"

struct statement_finder {
    struct arena *arena;
    const struct ptx_function *function;
    struct triton_kernel *kernel;
    const struct triton_value **copies; // By instruction, the value that it copies part of, or null.
};

typedef VEC(uint32_t) pending_instructions;

// Marks and copies

static void find_marks_and_copies(struct statement_finder *finder)
{
    const struct ptx_body *body = finder->function->body;
    const struct triton_kernel *kernel = finder->kernel;
    AUTO_FREE const struct triton_statement **marked = NEW_ARRAY(const struct triton_statement *, body->register_count);
    AUTO_FREE const struct triton_value **held = NEW_ARRAY(const struct triton_value *, body->register_count);

    for (size_t i = 0; i < kernel->statement_count; i++)
        if (kernel->statements[i].has_code)
            marked[kernel->statements[i].mark] = &kernel->statements[i];
    for (size_t i = 0; i < kernel->value_count; i++)
        for (size_t j = 0; j < kernel->values[i].holder_count; j++)
            held[kernel->values[i].holders[j].element] = &kernel->values[i];

    for (size_t i = 0; i < body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &body->instructions[i];
        if (!instruction->operand_count || instruction->operands[0].kind != PTX_OPERAND_REGISTER)
            continue;

        uint32_t written = instruction->operands[0].index;
        finder->copies[i] = held[written];
        if (marked[written])
            kernel->places[i] = (struct triton_place){marked[written], .is_mark = true};
    }
}

// The statement in progress

// A statement is in progress for as long as the calls that it makes are.
static bool is_during(const struct triton_statement *inner, const struct triton_statement *outer)
{
    while (inner && inner != outer)
        inner = inner->caller;
    return inner != NULL;
}

// Where paths meet, only a statement that is in progress on both still is. Gives whether the place has changed.
static bool merge_place(struct triton_place *into, struct triton_place from)
{
    struct triton_place old = *into;
    into->follows_copy |= from.follows_copy;
    into->is_between |= from.is_between;

    if (!into->is_between && into->statement != from.statement) {
        const struct triton_statement *common = into->statement;
        while (common && !is_during(from.statement, common))
            common = common->caller;

        if (common)
            into->statement = common;
        else
            into->is_between = true;
    }
    return into->statement != old.statement || into->is_between != old.is_between ||
           into->follows_copy != old.follows_copy;
}

static void spread_statements(const struct statement_finder *finder)
{
    const struct ptx_body *body = finder->function->body;
    struct triton_place *places = finder->kernel->places;
    AUTO_FREE bool *is_reached = NEW_ARRAY(bool, body->instruction_count);
    pending_instructions pending = {0};
    VEC_PUSH(pending, 0);
    is_reached[0] = true;

    while (pending.count) {
        uint32_t from = pending.items[--pending.count];
        struct triton_place after = places[from];
        after.is_mark = false;
        after.follows_copy |= finder->copies[from] != NULL;

        EACH_SUCCESSOR(next, body, from) {
            bool has_changed = !is_reached[next.to];
            if (has_changed && !places[next.to].is_mark)
                places[next.to] = after;
            else if (!places[next.to].is_mark)
                has_changed = merge_place(&places[next.to], after);

            is_reached[next.to] = true;
            if (has_changed)
                VEC_PUSH(pending, next.to);
        }
    }
    VEC_FREE(pending);
}

// Overwritten variables

// In a loop, a variable may get its next value while some threads are still in the last statement that sees the old.
// `visitors` and `writers` hold the last mark, plus one, from which each instruction and each value's copy was reached.
static void find_overwritten_from(const struct statement_finder *finder, uint32_t mark, uint32_t *visitors,
                                  uint32_t *writers)
{
    const struct triton_kernel *kernel = finder->kernel;
    const struct triton_statement *statement = kernel->places[mark].statement;
    pending_instructions pending = {0};
    VEC_PUSH(pending, mark);

    while (pending.count) {
        uint32_t from = pending.items[--pending.count];
        if (finder->copies[from])
            writers[finder->copies[from] - kernel->values] = mark + 1;

        EACH_SUCCESSOR(next, finder->function->body, from) {
            const struct triton_place *place = &kernel->places[next.to];
            bool ends_statement = place->is_mark && !is_during(place->statement->caller, statement);
            if (!ends_statement && visitors[next.to] != mark + 1)
                VEC_PUSH(pending, next.to);
            visitors[next.to] = mark + 1;
        }
    }
    VEC_FREE(pending);

    for (size_t i = 0; i < statement->variable_count; i++)
        statement->variables[i].is_overwritten |= writers[statement->variables[i].value - kernel->values] == mark + 1;
}

static void find_overwritten(const struct statement_finder *finder)
{
    size_t count = finder->function->body->instruction_count;
    AUTO_FREE uint32_t *visitors = NEW_ARRAY(uint32_t, count);
    AUTO_FREE uint32_t *writers = NEW_ARRAY(uint32_t, finder->kernel->value_count);
    for (uint32_t i = 0; i < count; i++)
        if (finder->kernel->places[i].is_mark)
            find_overwritten_from(finder, i, visitors, writers);
}

// Routines

static const struct routine *make_helper_routine(struct arena *arena, const struct triton_statement *statement)
{
    const struct triton_statement *caller = statement->caller;
    struct routine routine = {
        .caller = caller->routine,
        .name = statement->function,
        .called_at = caller->position,
        .declared_at = {statement->position.file, statement->def_line},
        .depth = caller->routine->depth + 1,
    };
    return arena_copy(arena, &routine, sizeof routine);
}

// The statements of one helper that have the same caller share a routine.
static void give_routines(const struct statement_finder *finder, const struct routine *root)
{
    const struct triton_kernel *kernel = finder->kernel;
    AUTO_FREE const struct routine **last_called = NEW_ARRAY(const struct routine *, kernel->statement_count);

    for (size_t i = 0; i < kernel->statement_count; i++) {
        struct triton_statement *statement = &kernel->statements[i];
        statement->routine = root;
        if (!statement->caller)
            continue;

        const struct routine **last = &last_called[statement->caller - kernel->statements];
        if (!*last || !string_equal((*last)->name, statement->function))
            *last = make_helper_routine(finder->arena, statement);
        statement->routine = *last;
    }
}

static bool has_line(const struct triton_statement *statement, struct source_position position)
{
    return statement->position.file == position.file && statement->position.line <= position.line &&
           position.line <= statement->last_line;
}

// Of the lines that the compiler gives an instruction, the innermost that a statement has. Its file may be null.
static struct source_position innermost_marked_line(const struct statement_finder *finder, uint32_t instruction,
                                                    const struct routine *routine)
{
    const struct ptx_location *location = finder->function->body->instructions[instruction].location;
    if (!location)
        return (struct source_position){0};

    struct source_position position = {ptx_file_name(finder->function->module, location->file), location->line};
    for (; routine; routine = routine->caller) {
        for (size_t i = 0; i < finder->kernel->statement_count; i++)
            if (has_line(&finder->kernel->statements[i], position))
                return position;
        position = routine->called_at;
    }
    return (struct source_position){0};
}

// No mark says that a helper has returned, but the rest of the calling statement has the caller's line. And between
// statements, the line is all that there is to go by.
static const struct triton_statement *find_owner(const struct triton_kernel *kernel, const struct triton_place *place,
                                                 struct source_position line)
{
    for (const struct triton_statement *owner = place->statement; owner; owner = owner->caller)
        if (has_line(owner, line))
            return owner;

    for (size_t i = 0; place->is_between && i < kernel->statement_count; i++) {
        const struct triton_statement *other = &kernel->statements[i];
        if (has_line(other, line) && (!other->caller || is_during(place->statement, other->caller)))
            return other;
    }
    return place->statement;
}

static void apply_compilers_lines(const struct statement_finder *finder, const struct routine **compilers)
{
    const struct ptx_body *body = finder->function->body;
    struct source_position line = {0};

    for (uint32_t i = 0; i < body->instruction_count; i++) {
        if (i == 0 || body->instructions[i].location != body->instructions[i - 1].location)
            line = innermost_marked_line(finder, i, compilers[i]);

        struct triton_place *place = &finder->kernel->places[i];
        if (!place->is_mark)
            place->statement = find_owner(finder->kernel, place, line);
    }
}

static void follow_marks(struct statement_finder *finder, const struct routine *root, const struct routine **routines)
{
    size_t count = finder->function->body->instruction_count;
    AUTO_FREE const struct triton_value **copies = NEW_ARRAY(const struct triton_value *, count);
    finder->copies = copies;
    struct triton_place *places = finder->kernel->places = ARENA_ARRAY(finder->arena, struct triton_place, count);

    find_marks_and_copies(finder);
    spread_statements(finder);
    find_overwritten(finder);
    give_routines(finder, root);
    apply_compilers_lines(finder, routines);

    for (size_t i = 0; i < count; i++)
        routines[i] = places[i].statement ? places[i].statement->routine : root;
}

// The routines are the symbols' own, and nothing has seen them yet. Without their entries, they have none of Triton's
// variables. Triton gives each inlined call the name of the kernel, so those names are dropped too.
static struct routine *disown_routines(const struct routine *innermost, const char *kernel)
{
    struct routine *routine = (struct routine *)innermost;
    for (;; routine = (struct routine *)routine->caller) {
        routine->entry = 0;
        if (!routine->caller)
            return routine;
        if (string_equal(routine->name, kernel))
            routine->name = "<inlined>";
    }
}

void triton_choose_routines(struct symbols *symbols, const struct ptx_function *function,
                            const struct routine **routines)
{
    struct routine *root = disown_routines(routines[0], function->name);
    for (size_t i = 1; i < function->body->instruction_count; i++)
        disown_routines(routines[i], function->name);

    struct triton_kernel *kernel = triton_kernel_of(symbols, function);
    if (kernel->name) {
        root->name = kernel->name;
        root->declared_at = kernel->declared_at;
    }
    if (kernel->statement_count)
        follow_marks(&(struct statement_finder){symbols_arena(symbols), function, kernel}, root, routines);
}

// Questions

const struct triton_place *scope_triton_place(struct scope scope)
{
    const struct triton_kernel *kernel = scope_triton_kernel(scope);
    return kernel && kernel->places ? &kernel->places[scope.instruction] : NULL;
}

const struct triton_statement *scope_triton_statement(struct scope scope)
{
    const struct triton_place *place = scope_triton_place(scope);
    const struct triton_statement *statement = place ? place->statement : NULL;
    while (statement && statement->routine != scope.routine)
        statement = statement->caller;
    return statement;
}

uint32_t first_stopping_place(struct symbols *symbols, const struct ptx_function *function)
{
    const struct triton_place *places = scope_triton_place(symbols_scope(symbols, function, 0));
    for (uint32_t i = 0; places && i < function->body->instruction_count; i++)
        if (places[i].is_mark)
            return i;
    return function_body_start(function);
}
