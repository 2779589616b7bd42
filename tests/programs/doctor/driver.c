// A driver whose answers come from MOCK_DRIVER: "VERSION STATUS ARCHITECTURE", such as "12040 0 86".
#include <stdio.h>
#include <stdlib.h>

enum { VERSION, STATUS, ARCHITECTURE, ATTRIBUTE_MAJOR = 75 };

static int setting(int index)
{
    char *rest = getenv("MOCK_DRIVER");
    long value = 0;
    for (int i = 0; rest && i <= index; i++)
        value = strtol(rest, &rest, 10);
    return (int)value;
}

int cuInit(unsigned flags)
{
    return setting(STATUS);
}

int cuDriverGetVersion(int *version)
{
    *version = setting(VERSION);
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 2;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "Mock GPU");
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == ATTRIBUTE_MAJOR ? setting(ARCHITECTURE) / 10 : setting(ARCHITECTURE) % 10;
    return 0;
}
