// SPDX-License-Identifier: MIT
/* The inline functions of <poolmem/segment.h> as real symbols, for other languages. */

#define POOLMEM_INLINE

#include <poolmem/segment.h>
