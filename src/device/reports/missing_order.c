#include "device/reports/missing_order.h"

#include "base/assert.h"
#include "device/reports/objects.h"
#include "device/reports/places.h"
#include "device/reports/shared_names.h"
#include "engine/shared_ranks.h"

// In these, "%s" stands for the earlier access, as in "the write".
static const char *words_for(enum missing_step step)
{
    switch (step) {
    case MISSING_SYNCWARP:
        return "there is no __syncthreads or __syncwarp after %s";
    case MISSING_BARRIER:
        return "there is no barrier, such as __syncthreads, after %s";
    case MISSING_CLUSTER_BARRIER:
        return "there is no barrier for the cluster after %s";
    case MISSING_GRID_BARRIER:
        return "nothing orders the two blocks after %s, as a grid sync or the end of a launch would";
    case MISSING_ATOMIC_SCOPE:
        return "either %s or this access has only the scope of a block, so it is not atomic to the other";
    case MISSING_LATER_SIGNAL:
        return "%s comes after the last arrival, release or fence of its thread that this one has waited for";
    case MISSING_RELEASE:
        return "the signal after %s is relaxed, or its scope is too narrow, so it needs a release";
    case MISSING_ACQUIRE:
        return "%s has been released, but this thread does not acquire it: after reading the flag, it needs a fence "
               "such as __threadfence(), or else an acquire, whose scope has both threads";
    case MISSING_FLAG_FENCES:
        return "nothing releases %s to this thread: that needs a barrier, or a fence or release before a flag is set, "
               "with a scope that has both threads";
    case MISSING_SYNCWARP_BEFORE_SIGNAL:
        return "another lane of its warp signals, with no __syncwarp between %s and the signal";
    case MISSING_SYNCWARP_AFTER_WAIT:
        return "another lane of this warp has waited for %s, with no __syncwarp after the wait";
    case MISSING_MBARRIER_WAIT:
        return "%s is asynchronous, and this thread has not waited for the phase of the mbarrier that completes it";
    case MISSING_COPY_WAIT:
        return "no cp.async.wait_group or mbarrier has completed %s";
    case MISSING_BULK_READ_WAIT:
        return "%s is a bulk store's, and no cp.async.bulk.wait_group.read has completed it";
    case MISSING_BULK_WAIT:
        return "%s is a bulk store's, and no cp.async.bulk.wait_group without .read has completed it";
    case MISSING_PRODUCT_WAIT:
        return "%s is wgmma's, and no wgmma.wait_group has completed it";
    case MISSING_COMMIT:
        return "%s is the tensor core's, and this thread has not waited for a tcgen05.commit that follows it";
    case MISSING_TENSOR_LOAD_WAIT:
        return "no tcgen05.wait::ld has completed %s";
    case MISSING_TENSOR_STORE_WAIT:
        return "no tcgen05.wait::st has completed %s";
    case MISSING_PROXY_FENCE:
        return "there is no fence.proxy.async between %s and this asynchronous operation";
    case MISSING_WRITERS_PROXY_FENCE:
        return "there is no fence.proxy.async between %s and the barrier";
    }
    UNREACHABLE();
}

static void add_step(struct draft *draft, struct missing_order missing, const char *earlier)
{
    const char *words = words_for(missing.step);
    const char *gap = strstr(words, "%s");
    text_format(&draft->message, "; %.*s%s%s", (int)(gap - words), words, earlier, gap + strlen("%s"));

    struct finding_place near_miss = place_of_site(draft->process, missing.near_miss);
    if (!near_miss.file)
        return;

    bool is_convergence = missing.step == MISSING_SYNCWARP;
    text_add(&draft->message, is_convergence ? ", and the vote or shuffle" : ", and the one");
    add_related(draft, "not-enough", near_miss);
    text_add(&draft->message, is_convergence ? " orders no memory" : " does not take its place");
}

const char *noun_for_other_access(const struct suspicion *race)
{
    if (race->other.access != ACCESS_READ)
        return "write";
    return race->is_of_mbarrier ? "use" : "read";
}

void add_missing_order(struct draft *draft, const struct suspicion *suspicion)
{
    AUTO_TEXT struct text other = {0};
    text_format(&other, "that %s", noun_for_other_access(suspicion));

    const char *earlier = text_string(&other);
    if (suspicion->missing.follows_wait)
        earlier = "the wait for that asynchronous operation";
    else if (suspicion->missing.step == MISSING_WRITERS_PROXY_FENCE)
        earlier = "the write";
    add_step(draft, suspicion->missing, earlier);
}

void add_shared_place(struct draft *draft, const char *what, uint64_t address)
{
    AUTO_ARENA struct arena arena = {0};
    const char *name = name_shared_by_type(draft, address, sizeof(uint64_t), &arena);

    text_format(&draft->message, "%s, ", what);
    if (name)
        text_add(&draft->message, name);
    else
        add_position(draft, object_near(draft, address), address, 1);
    text_add(&draft->message, ",");
}

void add_unfit_mbarrier(struct draft *draft, const struct suspicion *suspicion)
{
    struct text *text = &draft->message;
    struct finding_place use = place_with_thread(place_of_site(draft->process, suspicion->other.site), draft->thread);
    add_shared_place(draft, "an mbarrier", suspicion->address);

    if (suspicion->symptom == SYMPTOM_MBARRIER_UNSET) {
        text_add(
            text,
            " is used but is not initialised; if another thread is yet to run mbarrier.init, a barrier is missing");
        return;
    }

    if (suspicion->symptom == SYMPTOM_MBARRIER_UNSEEN) {
        text_add(text, " is initialised here, and used");
        add_related(draft, "other-access", use);
        text_add(text, " by a thread that may not see that yet");
        add_step(draft, suspicion->missing, "the mbarrier.init");
        return;
    }

    bool is_overwritten = suspicion->symptom == SYMPTOM_MBARRIER_OVERWRITTEN;
    text_format(text, " is %s here, and then used", is_overwritten ? "overwritten" : "invalidated");
    add_related(draft, "other-access", use);
    text_add(text, " with no new mbarrier.init");
}

void add_absent_block(struct draft *draft, const struct suspicion *suspicion)
{
    struct text *text = &draft->message;
    const struct block *own = draft->thread.warp->block;
    struct dim3 owner = own->cluster->blocks[shared_owner_rank(own, suspicion->address)].index;
    struct dim3 user = suspicion->other.block;

    if (suspicion->symptom == SYMPTOM_STORE_OUTLIVES_BLOCK) {
        add_shared_place(draft, "the source of a bulk copy", suspicion->address);
        text_add(text, " may still be read when its block has ended; no wait for the copy, such as "
                       "cp.async.bulk.wait_group.read, comes before the end");
        return;
    }

    text_format(text, "block (%u,%u,%u) uses ", user.x, user.y, user.z);
    add_shared_place(draft, "another block's shared memory", suspicion->address);
    text_format(text, " when block (%u,%u,%u) ", owner.x, owner.y, owner.z);
    if (suspicion->symptom == SYMPTOM_BLOCK_UNSTARTED)
        text_add(text, "may not have started; there is no barrier for the cluster before the access");
    else
        text_add(text, "may have ended; there is no barrier for the cluster between the access and that block's end");
}
