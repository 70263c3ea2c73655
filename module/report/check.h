/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REPORT_CHECK_H
#define POOLMEM_REPORT_CHECK_H

#include "pool/pool.h"

/* Both return NULL, or the first rule that the pool's books break. */

/* Trees, lists, spans and each holder's holds. These rules hold at any moment. */
const char *poolmem_check_structure(struct poolmem_pool *pool);

/* References and charges, added up across the pool. These hold while no call is under way. */
const char *poolmem_check_balance(struct poolmem_pool *pool);

#endif
