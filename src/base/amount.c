#include "base/amount.h"

#include <stdio.h>

#include "base/numbers.h"

void duration_format(double seconds, char text[AMOUNT_SIZE])
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    double amount = seconds * 1e9;
    for (; amount >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1000;
    snprintf(text, AMOUNT_SIZE, "%.*f %s", unit && amount < 9.95 ? 1 : 0, amount, units[unit]);
}

void bytes_format(double bytes, char text[AMOUNT_SIZE])
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    snprintf(text, AMOUNT_SIZE, "%.*f %s", unit && bytes < 9.95 ? 1 : 0, bytes, units[unit]);
}
