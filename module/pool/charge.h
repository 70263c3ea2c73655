/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_POOL_CHARGE_H
#define POOLMEM_POOL_CHARGE_H

#include "pool/client.h"

/* Charges @account, taking back caches or waiting if it must. Call it with no lock held. */
int __must_check poolmem_charge(struct poolmem_pool *pool, struct poolmem_account *account,
				u64 bytes, s32 timeout_ms);

s32 poolmem_charge_time_left(s32 timeout_ms, u64 began_ns);

/* Waits until the pool's budget has more than @room left, but takes none. */
int __must_check poolmem_charge_await_room(struct poolmem_pool *pool, u64 room, s32 timeout_ms);

int __must_check poolmem_charge_reserve(struct poolmem_client *client, u64 bytes, s32 timeout_ms);
int __must_check poolmem_charge_unreserve(struct poolmem_client *client, u64 bytes);
int __must_check poolmem_charge_watch(struct poolmem_client *client, u64 bytes);

#endif
