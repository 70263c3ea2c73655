/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_RECLAIM_USERS_H
#define POOLMEM_RECLAIM_USERS_H

#include "os/process.h"

/* The processes that use one pool's clients, or did so and may still have I/O. */
struct poolmem_users {
	struct mutex lock;		/* what follows, and every set */
	struct list_head all;
	struct xarray awaited;		/* those of closed clients, by ascending id */
	unsigned long last_id;
};

/* The users of one client. */
struct poolmem_user_set {
	struct list_head members;
	const struct mm_struct *latest;	/* a member's, to compare with no lock */
	bool has_pinned;		/* true of a member that has been dropped */
};

/*
 * Whose I/O the pins on a buffer may be. A range of ids stands for any number of
 * closed clients in constant space, and errs only by including too many.
 */
struct poolmem_pinners {
	unsigned long first, last;	/* awaited users; both 0 for none */
	bool has_pinned;		/* a driver may keep pins of theirs, without a trace */
};

void poolmem_users_init(struct poolmem_users *users);
void poolmem_users_destroy(struct poolmem_users *users);

/* Makes the calling process a member, unless it is one. */
void poolmem_users_add_current(struct poolmem_users *users, struct poolmem_user_set *set);

/* Empties the set of a closed client. Members that may have I/O become awaited, if @await. */
struct poolmem_pinners poolmem_users_close(struct poolmem_users *users,
					   struct poolmem_user_set *set, bool await);

/* Could a pin on the client's buffers be for I/O of its own? */
bool poolmem_users_may_pin(struct poolmem_users *users, const struct poolmem_user_set *set);

/* Stops awaiting those whose I/O has ended, or @all. */
void poolmem_users_review(struct poolmem_users *users, bool all);

/* Is there a running user that pins could belong to? */
bool poolmem_users_have_pinner(struct poolmem_users *users);

bool poolmem_pinners_are_awaited(struct poolmem_users *users,
				 const struct poolmem_pinners *pinners);
void poolmem_pinners_merge(struct poolmem_users *users, struct poolmem_pinners *into,
			   const struct poolmem_pinners *other);

#endif
