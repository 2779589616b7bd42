// The injected libraries hide every symbol but those that are marked with this.
#pragma once

#define EXPORT __attribute__((visibility("default")))
