#include "debugger/build_advice.h"

#include "debugger/state.h"
#include "symbols/producers.h"

const char *frame_build_advice(const struct frame *frame)
{
    const struct stack_frame *own = focus_frame(frame->debugger, frame->handle.index);
    return producer_advice(symbols_producer(own->scope.symbols));
}
