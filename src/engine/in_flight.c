// Keeps each cluster's operations in flight, and completes them.
#include "engine/in_flight.h"

#include "engine/mbarriers.h"
#include "engine/observer.h"

// A program need never wait for what it issues. So a list that grows this long loses its older half.
enum { LONGEST_LIST = 2048 };

typedef struct {
    struct async_operation *items;
    size_t count, capacity;
    uint32_t commits[QUEUE_COUNT]; // How many its warp has made.
    uint32_t issues[QUEUE_COUNT];  // The next serial numbers.
} operation_list;

// There is a list for each warp's queues, and a last one for what mbarriers are to count. Each is in order of issue.
struct in_flight {
    uint32_t list_count;
    operation_list lists[];
};

static struct in_flight *records_create(uint32_t list_count)
{
    struct in_flight *records = allocate(sizeof *records + list_count * sizeof(operation_list));
    records->list_count = list_count;
    return records;
}

static struct in_flight *records_of(struct cluster *cluster)
{
    if (!cluster->in_flight)
        cluster->in_flight = records_create(cluster->launch->warps_per_cluster + 1);
    return cluster->in_flight;
}

static operation_list *queued_by(struct warp *warp)
{
    struct cluster *cluster = warp->block->cluster;
    return &records_of(cluster)->lists[warp - cluster->warps];
}

static operation_list *bound_for_mbarriers(struct cluster *cluster)
{
    struct in_flight *records = records_of(cluster);
    return &records->lists[records->list_count - 1];
}

// Takes some lanes out of an operation. One that is left with none is dropped by `sweep`.
static void complete(struct cluster *cluster, struct async_operation *operation, uint32_t lanes, enum async_end end)
{
    if (observer_of_cluster(cluster))
        observer_of_cluster(cluster)->complete(&cluster->warps[operation->warp], operation, lanes, end);
    operation->lanes &= ~lanes;

    if (operation->mbarrier_key == NO_MBARRIER)
        return;
    if (operation->kind == ASYNC_ARRIVAL)
        mbarrier_count(cluster, operation->mbarrier_key, 1, 0);
    else if (operation->mbarrier_bytes)
        mbarrier_count(cluster, operation->mbarrier_key, 0, operation->mbarrier_bytes);
}

static void sweep(operation_list *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (!list->items[i].lanes)
            continue;
        if (kept != i)
            list->items[kept] = list->items[i];
        kept++;
    }
    list->count = kept;
}

static void append(struct cluster *cluster, operation_list *list, const struct async_operation *operation)
{
    if (list->count >= LONGEST_LIST) {
        for (size_t i = 0; i < LONGEST_LIST / 2; i++)
            complete(cluster, &list->items[i], list->items[i].lanes, ASYNC_FORGOTTEN);
        sweep(list);
    }
    VEC_PUSH(*list, *operation);
}

static void note_calls(const struct warp *warp, struct async_operation *operation)
{
    const struct op *op = operation->op;
    operation->call_count = MIN(warp->frame->depth + 1U, MOST_ISSUING_CALLS);

    for (const struct warp_frame *frame = warp->frame;; frame = &warp->frames.items[frame->parent]) {
        if (frame->depth < MOST_ISSUING_CALLS)
            operation->calls[frame->depth] = (struct call_position){frame->code, op};
        if (frame->depth == 0)
            return;
        op = frame->call;
    }
}

uint32_t in_flight_next_serial(const struct warp *warp, enum async_queue queue)
{
    const struct cluster *cluster = warp->block->cluster;
    return cluster->in_flight ? cluster->in_flight->lists[warp - cluster->warps].issues[queue] : 0;
}

static uint32_t take_serial(operation_list *list, const struct async_operation *operation)
{
    if (operation->kind == ASYNC_ARRIVAL)
        return operation->serial;

    if (!operation->continues_last)
        list->issues[operation->queue]++;
    return list->issues[operation->queue] - 1;
}

void in_flight_issue(struct warp *warp, const struct op *op, const struct async_operation *operation)
{
    struct cluster *cluster = warp->block->cluster;
    struct async_operation issued = *operation;
    issued.code = warp->frame->code;
    issued.op = op;
    issued.warp = (uint32_t)(warp - cluster->warps);
    issued.mbarrier_key = NO_MBARRIER;
    note_calls(warp, &issued);

    operation_list *list = queued_by(warp);
    issued.serial = take_serial(list, operation);
    issued.group = list->commits[issued.queue];
    if (issued.queue == QUEUE_NONE) {
        list = bound_for_mbarriers(cluster);
        issued.mbarrier_key = mbarrier_key(warp, issued.mbarrier);
        if (issued.mbarrier_key == NO_MBARRIER) // Its address is bad, and a checker has had the access skipped.
            return;
        if (observer_of(warp))
            observer_of(warp)->use_mbarrier(warp, op, issued.lanes, issued.mbarrier_key, MBARRIER_TO_BE_SIGNALLED);
    }

    append(cluster, list, &issued);
}

// Where only some of an operation's lanes are among these, the others get a record of their own.
static void split_off_other_lanes(operation_list *list, uint32_t lanes, enum async_queue queue)
{
    for (size_t i = 0; i < list->count; i++) {
        struct async_operation *operation = &list->items[i];
        if (operation->queue != queue || !(operation->lanes & lanes) || !(operation->lanes & ~lanes))
            continue;

        struct async_operation others = *operation;
        others.lanes &= ~lanes;
        operation->lanes &= lanes;
        VEC_INSERT(*list, i + 1, others);
    }
}

void in_flight_commit(struct warp *warp, uint32_t lanes, enum async_queue queue)
{
    operation_list *list = queued_by(warp);
    split_off_other_lanes(list, lanes, queue);
    list->commits[queue]++;

    VEC_EACH(operation, *list)
        if (operation->queue == queue && operation->lanes & lanes)
            operation->commits++;
}

// Tells the observer how far each lane's wait has reached, which is up to the oldest operation that it has left.
static void report_wait(struct warp *warp, uint32_t lanes, enum async_queue queue, bool only_reads)
{
    const struct observer *observer = observer_of(warp);
    if (!observer)
        return;

    const operation_list *list = queued_by(warp);
    VEC_EACH(left, *list) {
        if (left->queue != queue || !(left->lanes & lanes) || (only_reads && left->has_read))
            continue;

        observer->await_queue(warp, left->lanes & lanes, queue, left->serial, only_reads);
        lanes &= ~left->lanes;
    }

    if (lanes)
        observer->await_queue(warp, lanes, queue, list->issues[queue], only_reads);
}

void in_flight_wait(struct warp *warp, uint32_t lanes, enum async_queue queue, uint32_t groups_left, bool only_reads)
{
    operation_list *list = queued_by(warp);
    if (only_reads)
        split_off_other_lanes(list, lanes, queue);

    VEC_EACH(operation, *list) {
        if (operation->queue != queue || !(operation->lanes & lanes) || operation->commits <= groups_left)
            continue;

        if (only_reads)
            operation->has_read = true;
        else
            complete(warp->block->cluster, operation, operation->lanes & lanes, ASYNC_AWAITED);
    }
    sweep(list);
    report_wait(warp, lanes, queue, only_reads);
}

void in_flight_finish(struct warp *warp, uint32_t lanes, enum async_queue queue, enum async_end end)
{
    operation_list *list = queued_by(warp);
    VEC_EACH(operation, *list)
        if (operation->queue == queue && operation->lanes & lanes)
            complete(warp->block->cluster, operation, operation->lanes & lanes, end);
    sweep(list);

    if (end == ASYNC_AWAITED)
        report_wait(warp, lanes, queue, false);
}

void in_flight_arrive_after(struct warp *warp, const struct op *op, unsigned lane, enum async_queue queue,
                            uint64_t mbarrier)
{
    struct cluster *cluster = warp->block->cluster;
    operation_list *list = queued_by(warp);
    uint32_t key = mbarrier_key(warp, mbarrier);
    if (key == NO_MBARRIER)
        return;

    VEC_EACH(operation, *list) {
        if (operation->queue != queue || !has_lane(operation->lanes, lane))
            continue;

        struct async_operation handed = *operation;
        handed.lanes = lane_bit(lane);
        handed.mbarrier = mbarrier;
        handed.mbarrier_key = key;
        append(cluster, bound_for_mbarriers(cluster), &handed);
        operation->lanes &= ~lane_bit(lane);
    }
    sweep(list);

    struct async_operation arrival = {
        .kind = ASYNC_ARRIVAL, .lanes = lane_bit(lane), .mbarrier = mbarrier, .serial = list->issues[queue]};
    in_flight_issue(warp, op, &arrival);
}

void in_flight_deliver(struct cluster *cluster, uint32_t mbarrier_key)
{
    operation_list *list = bound_for_mbarriers(cluster);
    VEC_EACH(operation, *list)
        if (operation->mbarrier_key == mbarrier_key)
            complete(cluster, operation, operation->lanes, ASYNC_SIGNALLED);
    sweep(list);
}

void in_flight_each(const struct cluster *cluster, void (*visit)(void *context, const struct async_operation *),
                    void *context)
{
    const struct in_flight *records = cluster->in_flight;
    for (uint32_t i = 0; records && i < records->list_count; i++)
        VEC_EACH(operation, records->lists[i])
            visit(context, operation);
}

void in_flight_clone(struct cluster *to, const struct cluster *from)
{
    to->in_flight = NULL;
    if (!from->in_flight)
        return;

    to->in_flight = records_create(from->in_flight->list_count);
    for (uint32_t i = 0; i < from->in_flight->list_count; i++) {
        to->in_flight->lists[i] = from->in_flight->lists[i];
        VEC_UNSHARE(to->in_flight->lists[i]);
    }
}

void in_flight_release(struct cluster *cluster)
{
    struct in_flight *records = cluster->in_flight;
    for (uint32_t i = 0; records && i < records->list_count; i++)
        VEC_FREE(records->lists[i]);
    free(records);
    cluster->in_flight = NULL;
}
