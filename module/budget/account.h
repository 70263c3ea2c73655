/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_BUDGET_ACCOUNT_H
#define POOLMEM_BUDGET_ACCOUNT_H

#include "util/identity.h"
#include "util/work.h"

#define POOLMEM_NO_LIMIT	U64_MAX

/*
 * Accounts form a tree under the pool's budget. A parent is charged for each
 * child: the child's own charge or its guarantee, whichever is more. An account
 * lives while it has clients or charges.
 */
struct poolmem_account {
	struct poolmem_account *parent;
	u64 limit;
	u64 guarantee;
	u64 promised;		/* the guarantees of the accounts inside it */
	u64 charged;
	u64 peak;
	u64 ceiling;		/* the lowest limit from here up */
	u64 bit;		/* stands for it in a set of accounts; not unique */
	u64 path_bits;		/* its own bit and those of its ancestors */
	u32 id;
	u32 first_client;	/* the client that it was made for */
	unsigned int depth;
	unsigned int clients;	/* here and below */
	unsigned int starved;	/* waiters that are short here */
	bool is_blocked;	/* new requests must queue behind a waiter */
	bool is_covered;	/* by its guarantee: freeing here does nothing for its parent */
	struct poolmem_identity identity;
};

struct poolmem_budget {
	spinlock_t lock;		/* all accounts and waiters */
	struct poolmem_account root;
	struct xarray accounts;
	u32 next_id;
	atomic_t account_count;
	struct list_head waiters;
	unsigned int waiter_count;
	atomic64_t starved_bits;	/* freeing under these accounts may serve a waiter */
	u64 linking_bits;		/* accounts with buffers that link those of others, */
	u64 linked_bits;		/* and the path bits of those others */
	unsigned int bit_users[64];
	struct poolmem_work *shortage_work;	/* queued when @starved_bits may have grown */
};

void poolmem_budget_init(struct poolmem_budget *budget, u64 bytes,
			 struct poolmem_work *shortage_work);
void poolmem_budget_destroy(struct poolmem_budget *budget);

/* The caller has charged @parent for the guarantee. The account has one client. */
struct poolmem_account *poolmem_account_create(struct poolmem_budget *budget,
					       struct poolmem_account *parent, u64 limit,
					       u64 guarantee, u32 first_client);
void poolmem_account_join(struct poolmem_budget *budget, struct poolmem_account *account);
void poolmem_account_leave(struct poolmem_budget *budget, struct poolmem_account *account);
void poolmem_account_identify(struct poolmem_budget *budget, struct poolmem_account *account,
			      u32 client, const struct poolmem_identity *identity);
u64 poolmem_account_charged(struct poolmem_budget *budget, const struct poolmem_account *account);

/* Could a free here serve a waiter? Then nothing of this account may be cached. */
bool poolmem_account_is_starved(const struct poolmem_account *account);

u64 poolmem_budget_room(struct poolmem_budget *budget);
bool __must_check poolmem_budget_try_charge(struct poolmem_budget *budget,
					    struct poolmem_account *account, u64 bytes);
void poolmem_budget_uncharge(struct poolmem_budget *budget, struct poolmem_account *account,
			     u64 bytes);

/* For several in a row: if any returns true, one poolmem_waiters_wake() must follow. */
bool __must_check poolmem_budget_uncharge_no_wake(struct poolmem_budget *budget,
						  struct poolmem_account *account, u64 bytes);

/* The rest need the budget's lock. */

/* The first account from here up that cannot take @bytes more, or NULL. */
struct poolmem_account *poolmem_account_find_shortage(struct poolmem_account *account, u64 bytes);
void poolmem_account_charge(struct poolmem_budget *budget, struct poolmem_account *account,
			    u64 bytes);

/* The least that the account's parent is charged for it, however much is freed. */
static inline u64 poolmem_account_floor(const struct poolmem_account *account)
{
	return max(account->guarantee, account->promised);
}

#endif
