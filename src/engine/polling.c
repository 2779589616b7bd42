// Keeps the counts from which the scheduler tells that a warp or a cluster spins.
#include "engine/polling.h"

#include "engine/cluster.h"

enum {
    SPINS_PER_POLL = PATIENCE / 8,
    MOST_OTHER_POLLS = 256,   // After these, a cluster is no longer taken to await the address that it polled before.
    CLOCK_READS_PER_POLL = 4, // This many reads of the clock after a poll of memory only time the wait.
};

static void note_global_poll(struct cluster *cluster, uint64_t address)
{
    if (address == cluster->awaited) {
        cluster->awaited_polls++;
        cluster->other_polls = 0;
        return;
    }

    cluster->other_polls++;
    if (!cluster->awaited || cluster->other_polls > MOST_OTHER_POLLS) {
        cluster->awaited = address;
        cluster->awaited_polls = 0;
        cluster->other_polls = 0;
    }
}

void warp_note_poll(struct warp *warp, uint64_t address)
{
    bool reads_memory = address > UINT32_MAX;
    if (reads_memory) {
        warp->recent_poll = CLOCK_READS_PER_POLL;
        if (!in_window(address, SHARED_WINDOW) && !in_window(address, LOCAL_WINDOW))
            note_global_poll(warp->block->cluster, address);
    }

    if (address == warp->polled_addresses[0] || address == warp->polled_addresses[1]) {
        if (warp->impatience < PATIENCE)
            warp->impatience += SPINS_PER_POLL;
        warp->polled = true;
    } else {
        warp->polled_addresses[1] = warp->polled_addresses[0];
        warp->polled_addresses[0] = address;
    }
}

void warp_note_failed_wait(struct warp *warp)
{
    warp_note_poll(warp, warp->polled_addresses[0]);
    warp->recent_poll = CLOCK_READS_PER_POLL;
}

void warp_note_signal(struct warp *warp, uint32_t lanes, const uint64_t *addresses)
{
    struct cluster *cluster = warp->block->cluster;
    cluster->progressed = true;
    if (!cluster->awaited_polls)
        return;

    // A cluster does not wait for an address that it writes itself.
    EACH_LANE(lane, lanes)
        if (addresses[lane] == cluster->awaited)
            cluster->awaited_polls = 0;
}
