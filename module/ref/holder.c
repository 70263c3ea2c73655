// SPDX-License-Identifier: GPL-2.0-only
/* The table of a pool's holders. */

#include "ref/holder.h"

#include "os/room.h"

void poolmem_holders_init(struct poolmem_holders *holders)
{
	mutex_init(&holders->lock);
	xa_init_flags(&holders->all, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
}

void poolmem_holders_destroy(struct poolmem_holders *holders)
{
	WARN_ON_ONCE(!xa_empty(&holders->all));
	xa_destroy(&holders->all);
	mutex_destroy(&holders->lock);
}

int poolmem_holder_add(struct poolmem_holders *holders, struct poolmem_holder *holder)
{
	int err;

	lockdep_assert_held(&holders->lock);

	err = xa_alloc_cyclic(&holders->all, &holder->key, holder, xa_limit_31b,
			      &holders->next_key, poolmem_room_gfp());
	return min(err, 0);
}

void poolmem_holder_remove(struct poolmem_holders *holders, struct poolmem_holder *holder)
{
	lockdep_assert_held(&holders->lock);

	WARN_ON_ONCE(!list_empty(&holder->holds));
	xa_erase(&holders->all, holder->key);
}
