// Chooses a line or a function among the statements, and lists its marks.
#include "doctor/triton_search.h"

#include "doctor/search.h"
#include "symbols/names.h"
#include "symbols/triton/source.h"
#include "symbols/triton/statements.h"

// Gives whether the unit has a marked kernel.
static bool list_marks(struct symbols *unit, scope_list *marks)
{
    if (!symbols_are_tritons(unit))
        return false;

    bool is_marked = false;
    VEC_EACH(function, symbols_module(unit)->functions) {
        if (!function_parses(*function) || !triton_kernel_of(unit, *function)->statement_count)
            continue;

        is_marked = true;
        for (uint32_t i = 0; i < (*function)->body->instruction_count; i++) {
            struct scope scope = symbols_scope(unit, *function, i);
            if (scope_triton_place(scope)->is_mark)
                VEC_PUSH(*marks, scope);
        }
    }
    return is_marked;
}

// The first statement in the source of the mark's own call.
static const struct triton_statement *first_of_routine(struct scope mark)
{
    const struct triton_statement *statement = scope_triton_kernel(mark)->statements;
    while (statement->routine != mark.routine)
        statement++;
    return statement;
}

// A function's header stands for its first statement, and a blank line for the next. A line with code does not move,
// since it may be in a branch that only other values of the constants compile.
static bool stands_for(struct scope mark, unsigned line)
{
    const struct triton_statement *statement = scope_triton_statement(mark);
    if (line >= statement->position.line)
        return line <= statement->last_line;

    if (line < MIN(statement->def_line, mark.routine->declared_at.line))
        return false;
    if (statement == first_of_routine(mark))
        return true;
    return python_lines_are_blank(mark.symbols, statement->position.file, line, statement->position.line);
}

bool search_marked_line(struct symbols *unit, const char *file, unsigned line, scope_list *sites)
{
    scope_list marks = {0};
    bool is_marked = list_marks(unit, &marks);
    VEC_EACH(mark, marks)
        if (file_matches(file, scope_position(*mark).file) && stands_for(*mark, line))
            VEC_PUSH(*sites, *mark);
    VEC_FREE(marks);
    return is_marked;
}

bool search_marked_function(struct symbols *unit, const char *file, const char *name, scope_list *sites)
{
    scope_list marks = {0};
    bool is_marked = list_marks(unit, &marks);
    VEC_EACH(mark, marks) {
        const struct routine *routine = mark->routine;
        bool is_named = name_matches(name, routine->name) || (routine->symbol && name_matches(name, routine->symbol));
        bool is_in_file = !file || file_matches(file, routine->declared_at.file);
        if (is_named && is_in_file && scope_triton_statement(*mark) == first_of_routine(*mark))
            VEC_PUSH(*sites, *mark);
    }
    VEC_FREE(marks);
    return is_marked;
}
