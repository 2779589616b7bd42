// `warpstep/launches`: the run's launches and copies as `info launches` folds them, or those of a range one by one.
#pragma once

#include "dap/requests.h"

request_handler on_launches;
