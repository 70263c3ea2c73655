// SPDX-License-Identifier: MIT
/* The inline functions of <poolmem/segment.h> as real symbols, for other languages. */

#define POOLMEM_LINKAGE_ extern

#include <poolmem/segment.h>
