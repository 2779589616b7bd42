// Tells a test runner in the program, such as pytest, what each of its tests has run into.
//
// A process that asks becomes a *runner*. It hears of its own findings, and of those of the processes that it starts
// afterwards. The log has one finding for each cause. A runner is told of a cause again whenever it has come up since
// the runner last asked, and in the words of that occurrence, since the tensors and the callers are each test's own.
#pragma once

#include "device/findings.h"
#include "device/python/requests.h"

struct finding_cause;

// Puts a new process under its nearest ancestor's runner, if there is one.
void test_runner_inherit(struct process *process);
void test_runner_leave(struct process *process);

// Logs a finding as finding_log_add does, and keeps this occurrence for the process's runner.
struct finding *test_runner_log(struct process *process, struct finding candidate, const struct finding_cause *cause,
                                bool *is_news);

// On the virtual GPU, gives the state of the process's "work". It is "none" if there has been none, and "done" if all
// has ended. It is "busy" while some waits that was submitted since the findings were last taken, and "lingering" while
// only older work does. It is "faulted" if all of the process's CUDA calls fail.
agent_handler describe_test_work;
// Gives the "findings" that have come up since the last time, each with its "kind" and "report". "kinds" names every
// kind.
agent_handler take_test_findings;
// Says that the findings of the last answer have been charged to a test. "excused" has a flag for each, which is true
// if the test was content with it. Findings that are taken and never settled remain warpstep's to report.
agent_handler settle_test_findings;
