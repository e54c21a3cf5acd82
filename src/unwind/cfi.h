/* One row of DWARF call frame information as a rule. */
#ifndef RANKPROF_UNWIND_CFI_H
#define RANKPROF_UNWIND_CFI_H

#include <elfutils/libdw.h>

#include "unwind/rule.h"

/* Of kind RULE_NONE if `cfi` is NULL, does not cover the address or says what no rule can. It
 * holds from `address` up to `*end`. */
struct rule cfi_rule(Dwarf_CFI *cfi, uint64_t address, uint64_t *end);

#endif
