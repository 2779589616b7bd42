// Words of memory that a stream writes or waits for, as with cuStreamWriteValue32 and cuStreamWaitValue32.
#pragma once

#include <stdbool.h>

#include "protocol/messages.h"

struct process;

enum status word_check(struct process *process, const struct request *request);

// If the word's memory has been freed since the check, these set the process's sticky status.
void word_write(struct process *process, const struct request *request);
bool word_wait_is_over(struct process *process, const struct request *request);
