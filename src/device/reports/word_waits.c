#include "device/reports/word_waits.h"

#include "device/reports/objects.h"
#include "device/words.h"
#include "device/work.h"

void report_endless_word_wait(struct work *work)
{
    static const char *const tests[] = {
        [WORD_HAS_REACHED] = "to reach",
        [WORD_EQUALS] = "to equal",
        [WORD_SHARES_ONE] = "to share a set bit with",
        [WORD_SHARES_ZERO] = "to share a clear bit with",
    };

    const struct word_request *word = &work->request.word;
    struct draft draft = draft_on_host(work->process, work->request.origin, FINDING_DEADLOCK);
    draft.request = &work->request;

    text_add(&draft.message, "a stream waits for the word ");
    add_position(&draft, object_near(&draft, word->address), word->address, word->size);
    text_format(&draft.message, " %s %lu; it is %lu, and the host waits too, so nothing is left to write it",
                tests[word->test], word_wanted(word), word_read(work->process, &work->request));
    draft_announce(&draft);
}
