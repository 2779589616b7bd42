// UMBRELLA
#pragma once

#include "doctor/host_search.h"
