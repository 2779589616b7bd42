// Keeps marks in tables that have an entry for each row of the registers and each word of the stack.
#include "check/marks.h"

#include "check/state.h"

enum { SMALLEST_ROW = sizeof(uint32_t) * WARP_SIZE };

static struct warp_marks *marks_of(const struct warp *warp)
{
    return &warp->checks->accumulators.marks;
}

static struct value_mark get_mark(const mark_table *table, size_t index, uint32_t lanes)
{
    if (index >= table->count || !(table->items[index].lanes & lanes))
        return (struct value_mark){0};

    struct value_mark mark = table->items[index];
    mark.lanes &= lanes;
    return mark;
}

// A place has one mark, so where lanes hold different things, the last to be marked win.
static void set_mark(mark_table *table, size_t index, struct value_mark mark, uint32_t lanes)
{
    if (index < table->count)
        table->items[index].lanes &= ~lanes;
    if (!(mark.lanes & lanes))
        return;

    if (index >= table->count) {
        VEC_RESERVE(*table, index + 1);
        memset(table->items + table->count, 0, (index + 1 - table->count) * sizeof mark);
        table->count = index + 1;
    }

    struct value_mark *old = &table->items[index];
    mark.lanes &= lanes;
    if (old->kind == mark.kind && old->count == mark.count)
        mark.lanes |= old->lanes;
    *old = mark;
}

static struct value_mark copy_mark(mark_table *table, size_t index, uint32_t lanes)
{
    struct value_mark mark = get_mark(table, index, lanes);
    if (mark.kind == MARK_SUM)
        table->items[index].is_home = false;

    mark.is_home = false;
    return mark;
}

// Registers

// Constants and predicates have no marks.
static uint32_t markable_lanes(slot_t slot, uint32_t lanes)
{
    return slot_base(slot) == BASE_FRAME && slot_width(slot) != WIDTH_PREDICATE ? lanes : 0;
}

static size_t register_index(const struct warp_frame *frame, slot_t slot)
{
    return ((size_t)frame->offset + slot_offset(slot)) / SMALLEST_ROW;
}

struct value_mark register_mark(const struct warp *warp, slot_t slot, uint32_t lanes)
{
    return get_mark(&marks_of(warp)->registers, register_index(warp->frame, slot), markable_lanes(slot, lanes));
}

void mark_register(struct warp *warp, slot_t slot, struct value_mark mark, uint32_t lanes)
{
    set_mark(&marks_of(warp)->registers, register_index(warp->frame, slot), mark, markable_lanes(slot, lanes));
}

struct value_mark copy_register_mark(struct warp *warp, slot_t slot, uint32_t lanes)
{
    return copy_mark(&marks_of(warp)->registers, register_index(warp->frame, slot), markable_lanes(slot, lanes));
}

// The stack

struct value_mark stack_mark(const struct warp *warp, size_t word, uint32_t lanes)
{
    return get_mark(&marks_of(warp)->stack, word, lanes);
}

void mark_stack(struct warp *warp, size_t word, struct value_mark mark, uint32_t lanes)
{
    set_mark(&marks_of(warp)->stack, word, mark, lanes);
}

struct value_mark copy_stack_mark(struct warp *warp, size_t word, uint32_t lanes)
{
    return copy_mark(&marks_of(warp)->stack, word, lanes);
}

// Calls

// Where the mark of one word of an argument or a result is kept.
struct table_entry {
    mark_table *table;
    size_t index;
    uint32_t lanes;
};

static struct table_entry entry_of(const struct warp *warp, struct located_place at, uint32_t word, uint32_t lanes)
{
    struct warp_marks *marks = marks_of(warp);
    if (at.place.in_memory)
        return (struct table_entry){&marks->stack, (at.frame->local_base + at.place.at) / MARKED_WORD_BYTES + word,
                                    lanes};
    return (struct table_entry){&marks->registers, register_index(at.frame, at.slot), markable_lanes(at.slot, lanes)};
}

void marks_transfer(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes)
{
    for (uint32_t word = 0; word * MARKED_WORD_BYTES < MIN(to.place.size, from.place.size); word++) {
        struct table_entry source = entry_of(warp, from, word, lanes);
        struct table_entry target = entry_of(warp, to, word, lanes);
        set_mark(target.table, target.index, copy_mark(source.table, source.index, source.lanes), target.lanes);
    }
}

static void clear_marks(mark_table *table, size_t first, size_t end)
{
    for (size_t i = first; i < MIN(end, table->count); i++)
        table->items[i].lanes = 0;
}

void marks_leave(struct warp *warp, const struct warp_frame *frame)
{
    struct warp_marks *marks = marks_of(warp);
    clear_marks(&marks->registers, frame->offset / SMALLEST_ROW, (frame->offset + frame->capacity) / SMALLEST_ROW);
    clear_marks(&marks->stack, frame->local_base / MARKED_WORD_BYTES, frame->local_top / MARKED_WORD_BYTES);
}

void marks_unshare(struct warp_marks *marks)
{
    VEC_UNSHARE(marks->registers);
    VEC_UNSHARE(marks->stack);
}

void marks_release(struct warp_marks *marks)
{
    VEC_FREE(marks->registers);
    VEC_FREE(marks->stack);
}
