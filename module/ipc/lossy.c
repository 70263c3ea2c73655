// SPDX-License-Identifier: GPL-2.0-only
/*
 * Dropping old messages from drop-oldest channels, to make room for an allocation.
 *
 * Dropping a message helps only if that frees its buffer, or buffers that it
 * links, and only if those are charged to an account that is short. So the drops
 * are first tried on paper: each takes one reference off a private count, longest
 * queue first. Nothing is dropped unless that frees enough, and then only up to
 * the last message that helped. The newest message of a channel always stays.
 */

#include "ipc/lossy.h"

#include "ipc/queue.h"
#include "os/room.h"
#include "util/vector.h"

/* How many waiters the work serves in one run. Each waiter also tries for itself. */
#define MOST_WAITERS	16

/* The accounts, from the waiter's own up, that cannot take its request. */
struct shortage {
	u64 waiter_bits;		/* the path bits of the waiter's account */
	unsigned int levels;
	struct {
		u32 account;
		s64 bytes;		/* that are missing there */
	} level[POOLMEM_MAX_NESTING + 1];
};

struct trial {
	struct poolmem_batch batch;
	struct shortage shortage;
	struct poolmem_vector channels;	/* pointers to the lossy ones, all locked */
	struct poolmem_vector pending;	/* lists of links whose children lose a reference */
	struct xarray lost;		/* by buffer: how many references it has lost */
};

#define for_each_lossy(channel, trial)							\
	for ((channel) = (trial)->channels.data;					\
	     (void *)(channel) < (trial)->channels.data + (trial)->channels.length; (channel)++)

static bool push(struct poolmem_vector *vector, void *pointer)
{
	void **slot = poolmem_vector_add(vector, sizeof(*slot));

	if (slot)
		*slot = pointer;
	return slot;
}

static void *pop(struct poolmem_vector *vector)
{
	vector->length -= sizeof(void *);
	return *(void **)(vector->data + vector->length);
}

static bool is_short(const struct shortage *shortage)
{
	unsigned int i;

	for (i = 0; i < shortage->levels; i++)
		if (shortage->level[i].bytes > 0)
			return true;
	return false;
}

/* Counts @bytes as freed from @account. Returns whether that reaches an account that was short. */
static bool credit(struct trial *trial, const struct poolmem_account *account, u64 bytes)
{
	struct poolmem_budget *budget = trial->batch.refs->budget;
	struct shortage *shortage = &trial->shortage;
	bool reaches = false;
	unsigned int i;

	spin_lock(&budget->lock);
	for (; account; account = account->parent) {
		for (i = 0; i < shortage->levels; i++) {
			if (shortage->level[i].account == account->id) {
				shortage->level[i].bytes -= bytes;
				reaches = true;
			}
		}
		/* What is freed within another account's guarantee stays reserved for it. */
		if (account->charged <= account->guarantee &&
		    !(account->bit & shortage->waiter_bits))
			break;
	}
	spin_unlock(&budget->lock);
	return reaches;
}

static unsigned long index_of(const struct poolmem_buffer *buffer)
{
	return (unsigned long)buffer / sizeof(*buffer);
}

/* Leaves the buffer's arena locked. */
static bool would_be_freed(struct trial *trial, const struct poolmem_buffer *buffer)
{
	poolmem_batch_step(&trial->batch);
	poolmem_batch_lock(&trial->batch, buffer->span->arena);
	return xa_to_value(xa_load(&trial->lost, index_of(buffer))) ==
	       buffer->refs - buffer->is_held_back;
}

static int try_put(struct trial *trial, const struct poolmem_buffer *buffer)
{
	const unsigned long lost = xa_to_value(xa_load(&trial->lost, index_of(buffer))) + 1;
	const int err = xa_err(xa_store(&trial->lost, index_of(buffer), xa_mk_value(lost),
					poolmem_room_gfp()));

	if (err || !would_be_freed(trial, buffer))
		return err;

	credit(trial, buffer->account, poolmem_buffer_size(buffer));
	if (buffer->links)
		push(&trial->pending, buffer->links);
	return trial->pending.err;
}

static int try_drop(struct trial *trial, struct poolmem_channel *channel)
{
	const struct poolmem_buffer *buffer = poolmem_queue_at(channel,
							       channel->examined++)->buffer;
	int err = buffer ? try_put(trial, buffer) : 0;

	while (!err && trial->pending.length) {
		const struct poolmem_link *link = pop(&trial->pending);

		if (link->next)
			push(&trial->pending, link->next);
		err = try_put(trial, link->child);
	}
	return err;
}

/* NULL once each queue is down to its newest message. */
static struct poolmem_channel *find_longest(const struct trial *trial)
{
	struct poolmem_channel **channel, *longest = NULL;
	unsigned int most = 1;

	for_each_lossy(channel, trial) {
		if ((*channel)->count - (*channel)->examined > most) {
			longest = *channel;
			most = longest->count - longest->examined;
		}
	}
	return longest;
}

static bool frees_enough(struct trial *trial)
{
	while (is_short(&trial->shortage)) {
		struct poolmem_channel *channel = find_longest(trial);

		if (!channel || try_drop(trial, channel) || fatal_signal_pending(current))
			return false;
	}
	return true;
}

static void forget_useless_drops(struct trial *trial, struct poolmem_channel *channel)
{
	for (; channel->examined; channel->examined--) {
		const struct poolmem_buffer *buffer =
			poolmem_queue_at(channel, channel->examined - 1)->buffer;

		if (buffer && would_be_freed(trial, buffer) &&
		    (buffer->links || credit(trial, buffer->account, 0)))
			break;
	}
}

static void drop_examined(struct trial *trial)
{
	struct poolmem_channel **channel;

	/* Real drops change the counts that the trial is compared with, so they come last. */
	for_each_lossy(channel, trial)
		forget_useless_drops(trial, *channel);
	for_each_lossy(channel, trial) {
		for (; (*channel)->examined; (*channel)->examined--) {
			poolmem_queue_drop(&trial->batch, *channel);
			poolmem_batch_step(&trial->batch);
		}
		/* The next message may fit within a receiver's bound. */
		poolmem_side_wake(&(*channel)->receivers);
	}
}

static void lock_lossy(struct trial *trial, struct poolmem_channels *channels)
{
	struct poolmem_channel *channel;
	unsigned long id;

	xa_for_each(&channels->all, id, channel) {
		if (poolmem_channel_is_lossy(channel) && READ_ONCE(channel->count) > 1 &&
		    push(&trial->channels, channel)) {
			mutex_lock_nest_lock(&channel->holder.lock, &channels->lock);
			channel->examined = 0;
		}
	}
}

static bool drop_for(struct poolmem_channels *channels, const struct shortage *shortage)
{
	struct trial trial = { .batch.refs = channels->refs, .shortage = *shortage };
	struct poolmem_channel **channel;
	bool helps;

	if (!shortage->levels || !READ_ONCE(channels->refs->unshare_work))
		return false;

	xa_init_flags(&trial.lost, XA_FLAGS_ACCOUNT);
	mutex_lock(&channels->lock);
	lock_lossy(&trial, channels);
	helps = frees_enough(&trial);
	if (helps)
		drop_examined(&trial);
	poolmem_batch_unlock(&trial.batch);
	for_each_lossy(channel, &trial)
		mutex_unlock(&(*channel)->holder.lock);
	mutex_unlock(&channels->lock);

	poolmem_batch_end(&trial.batch);
	xa_destroy(&trial.lost);
	poolmem_vector_free(&trial.pending);
	poolmem_vector_free(&trial.channels);
	return helps;
}

bool poolmem_lossy_free(struct poolmem_channels *channels, u64 bytes)
{
	const struct shortage shortage = {
		.waiter_bits = U64_MAX,
		.levels = 1,
		.level = { { channels->refs->budget->root.id, bytes } },
	};

	return drop_for(channels, &shortage);
}

/* If so, what is freed would go to that one. */
static bool is_behind_another(const struct poolmem_budget *budget,
			      const struct poolmem_waiter *waiter)
{
	const struct poolmem_waiter *other;

	list_for_each_entry(other, &budget->waiters, node)
		if (other->short_at == waiter->short_at &&
		    (other == waiter || other->mode == POOLMEM_WAIT_QUEUE))
			return other != waiter && waiter->short_at->is_blocked;
	return false;
}

static void measure(struct poolmem_budget *budget, const struct poolmem_waiter *waiter,
		    struct shortage *shortage)
{
	const struct poolmem_account *account = waiter->account;
	u64 bytes = waiter->bytes;

	lockdep_assert_held(&budget->lock);

	*shortage = (struct shortage){ .waiter_bits = account->path_bits };
	if (poolmem_waiter_is_served(waiter) || is_behind_another(budget, waiter))
		return;

	for (; account; account = account->parent) {
		const u64 room = account->limit - account->charged;

		if (bytes > room) {
			shortage->level[shortage->levels].account = account->id;
			shortage->level[shortage->levels++].bytes = bytes - room;
		}
		bytes -= min(bytes, account->guarantee - min(account->guarantee, account->charged));
	}
}

bool poolmem_lossy_serve(struct poolmem_channels *channels, const struct poolmem_waiter *waiter)
{
	struct poolmem_budget *budget = channels->refs->budget;
	struct shortage shortage;

	spin_lock(&budget->lock);
	measure(budget, waiter, &shortage);
	spin_unlock(&budget->lock);
	return drop_for(channels, &shortage);
}

/* Returns false if there are not that many waiters. */
static bool find_shortage(struct poolmem_budget *budget, unsigned int position,
			  struct shortage *shortage)
{
	const struct poolmem_waiter *waiter;
	bool found = false;

	spin_lock(&budget->lock);
	list_for_each_entry(waiter, &budget->waiters, node) {
		found = !position--;
		if (found) {
			measure(budget, waiter, shortage);
			break;
		}
	}
	spin_unlock(&budget->lock);
	return found;
}

/* Messages can become worth dropping while a request sleeps. */
static void serve_sleepers(struct work_struct *work)
{
	struct poolmem_channels *channels = poolmem_work_owner(work, typeof(*channels), lossy_work);
	struct shortage shortage;
	unsigned int i;

	for (i = 0; i < MOST_WAITERS && find_shortage(channels->refs->budget, i, &shortage); i++) {
		if (drop_for(channels, &shortage)) {
			poolmem_work_queue(&channels->lossy_work, 0);
			return;
		}
	}
}

void poolmem_lossy_init(struct poolmem_channels *channels)
{
	poolmem_work_init(&channels->lossy_work, serve_sleepers);
}
