// Batches of operations by which a stream writes words of memory, or waits for them.
#pragma once

#include "inject/shim/work.h"

// Checks the operations, and makes work whose parameters are a copy of them.
enum status make_word_work(const CUstreamBatchMemOpParams *operations, unsigned count, struct work_item *work);
