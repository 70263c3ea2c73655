/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_WITHHELD_H
#define POOLMEM_TCACHE_WITHHELD_H

#include "tcache/tcache.h"

/* Both follow poolmem_recall_client(), under the same hold of the client's lock. */

/* Drops every reference of the client but the withheld. */
void poolmem_withheld_drop_rest(struct poolmem_tcache_set *set);

/* Takes them from @child, which has just been given all of the client's references. */
void poolmem_withheld_disinherit(struct poolmem_batch *batch, struct poolmem_tcache_set *set,
				 struct poolmem_holder *child);

#endif
