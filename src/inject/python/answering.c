#include "inject/python/answering.h"

#include <semaphore.h>
#include <unistd.h>

#include "base/quiet_thread.h"
#include "inject/python/gil.h"
#include "inject/python/interpreter.h"
#include "protocol/python_questions.h"

static struct link questions;
static bool has_started;
static sem_t is_known_to_warpstep;

static __thread bool is_this_thread;
static unsigned refused_calls;

bool is_answering_thread(void)
{
    return is_this_thread;
}

bool answering_thread_refuses_request(void)
{
    if (is_this_thread)
        refused_calls++;
    return is_this_thread;
}

// Libraries make these in destructors, where a failure ends the program.
static bool is_harmless_call(const char *name)
{
    static const char *const words[] = {"Get", "Peek", "SetDevice", "Current", "IsCapturing", "Retain", "cuInit"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(name, words[i]))
            return true;
    return false;
}

bool answering_thread_refuses_call(const char *name)
{
    return is_this_thread && !is_harmless_call(name) && answering_thread_refuses_request();
}

unsigned warpstep_count_refused_calls(void)
{
    return refused_calls;
}

// The caller holds the GIL, and frees the answer.
static char *ask_agent(const char *question)
{
    void *module = PyImport_ImportModule("warpstep.agent.questions");
    void *answer = module ? PyObject_CallMethod(module, "answer", "y", question) : NULL;
    const char *text = answer ? PyBytes_AsString(answer) : NULL;
    char *copy = copy_string(text ? text : "{\"error\": \"warpstep's agent has failed in the program.\"}");

    PyErr_Clear();
    Py_DecRef(answer);
    Py_DecRef(module);
    return copy;
}

static char *take_gil_and_ask(const char *question)
{
    if (!Py_IsInitialized())
        return copy_string("{\"error\": \"The interpreter is shutting down.\"}");

    gil_begin_wanting();
    int state = PyGILState_Ensure();
    char *answer = ask_agent(question);
    PyGILState_Release(state);
    gil_end_wanting();
    return answer;
}

static bool answer_one_question(void)
{
    uint32_t size;
    if (!link_receive(&questions, &size, sizeof size) || size > LARGEST_PYTHON_MESSAGE)
        return false;
    AUTO_FREE char *question = allocate(size + 1);
    if (!link_receive(&questions, question, size))
        return false;

    AUTO_FREE char *answer = take_gil_and_ask(question);
    size = (uint32_t)strlen(answer);
    return link_send(&questions, &size, sizeof size) && link_send(&questions, answer, size);
}

static void *serve(void *unused)
{
    pthread_setname_np(pthread_self(), "warpstep-python");
    is_this_thread = true;

    struct reply reply;
    struct request request = {.kind = REQUEST_PYTHON_QUESTIONS, .thread = gettid()};
    bool is_connected = link_send_request(&questions, &request, NULL) && link_receive_reply(&questions, &reply, NULL);
    sem_post(&is_known_to_warpstep);

    while (is_connected)
        is_connected = answer_one_question();
    return NULL;
}

static void forget_thread_in_child(void)
{
    link_close(&questions);
    has_started = false;
}

bool answering_thread_start(const struct link *link)
{
    if (__atomic_exchange_n(&has_started, true, __ATOMIC_ACQ_REL))
        return false;

    questions = *link;
    sem_init(&is_known_to_warpstep, 0, 0);
    pthread_atfork(NULL, NULL, forget_thread_in_child);
    gil_allow_lending();

    // warpstep takes no new connection at a stop, so it must know of this one before the caller can cause one.
    pthread_t thread;
    if (!start_quiet_thread(&thread, serve, NULL)) {
        questions = (struct link){0};
        return false;
    }
    while (sem_wait(&is_known_to_warpstep) != 0)
        continue;
    return true;
}
