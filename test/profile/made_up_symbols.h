/* Stands in for src/symbols: an address is the index of a frame's text. */
#ifndef RANKPROF_TEST_PROFILE_MADE_UP_SYMBOLS_H
#define RANKPROF_TEST_PROFILE_MADE_UP_SYMBOLS_H

#include <stdint.h>

/* For the part of a frame after "!". Equal texts get one address. */
uint64_t made_up_address(const char *places);
void made_up_symbols_reset(void);

#endif
