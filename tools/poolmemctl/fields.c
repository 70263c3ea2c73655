// SPDX-License-Identifier: GPL-2.0-only
/* The names and meanings of the statistics. */

#include <linux/poolmem.h>

#include "fields.h"

#define FIELD(type, name, member, help, is_counter)					\
	{ #name, help, is_counter, offsetof(struct poolmem_##type##_record, member),	\
	  sizeof(((struct poolmem_##type##_record *)NULL)->member) }
#define GAUGE(type, name, help)		FIELD(type, name, name, help, false)
#define COUNTER(type, name, help)	FIELD(type, name, name, help, true)
#define PLAIN(type, name)		GAUGE(type, name, NULL)
#define POOL_GAUGE(name, help)		FIELD(pool, name, totals.name, help, false)
#define POOL_COUNTER(name, help)	FIELD(pool, name, totals.name, help, true)

const struct field pool_fields[] = {
	POOL_GAUGE(used_bytes, "Memory in buffers that are not cached."),
	POOL_GAUGE(cached_bytes, "Memory in thread caches, or returned through lanes."),
	POOL_GAUGE(resident_bytes, "RAM under the pool, used or free."),
	{ .name = "free_resident_bytes", .help = "A lower bound on the RAM under no buffer." },
	POOL_GAUGE(budget_bytes, "The most that the pool may allocate."),
	POOL_GAUGE(reserved_bytes, "Budget that is reserved without a buffer."),
	POOL_GAUGE(held_back_bytes, "Used memory that waits for the I/O of closed clients."),
	POOL_GAUGE(peak_bytes, "The most that was ever allocated, cached buffers included."),
	POOL_GAUGE(metadata_bytes, "Kernel memory for the pool's records and caches."),
	POOL_GAUGE(buffers, "Buffers in use."),
	POOL_GAUGE(clients, "Open clients."),
	POOL_GAUGE(caches, "Thread caches."),
	POOL_GAUGE(channels, "Channels."),
	POOL_GAUGE(links, "Links between buffers."),
	POOL_GAUGE(chunks, "Chunks of 16 MiB."),
	POOL_GAUGE(waiters, "Requests that wait or watch for budget."),
	POOL_GAUGE(lanes, "Channels whose messages now go through shared memory."),
	POOL_COUNTER(lane_messages, "Messages that lanes have carried."),
	POOL_COUNTER(allocations, "Buffers that the kernel handed out, to callers or caches."),
	POOL_COUNTER(frees, "Buffers that came back to the kernel."),
	POOL_COUNTER(failures, "Requests that were refused for want of memory, or timed out."),
	POOL_COUNTER(ioctls, "Commands made by the pool's clients."),
	POOL_COUNTER(recalls, "Times that a cache was taken back or tidied."),
	POOL_COUNTER(trims, "Passes that gave RAM back."),
	POOL_COUNTER(trimmed_bytes, "RAM that was given back."),
	POOL_COUNTER(trim_ns, NULL),
	POOL_COUNTER(reclaimed_buffers, "Buffers freed because their last holder closed."),
	POOL_COUNTER(reclaimed_bytes, "Memory freed because its last holder closed."),
	{}
};

const struct field client_fields[] = {
	PLAIN(client, id),
	PLAIN(client, account),
	GAUGE(client, held_bytes, "Memory in the buffers that the client holds directly."),
	GAUGE(client, held_buffers, "Buffers that the client holds directly."),
	GAUGE(client, inherited_bytes, "The held memory that the client has had since its fork."),
	GAUGE(client, inherited_buffers, "The held buffers that it has had since its fork."),
	PLAIN(client, closed_ms),
	GAUGE(client, cached_bytes, "Memory in the client's thread caches."),
	GAUGE(client, reserved_bytes, "Budget that the client has reserved without a buffer."),
	GAUGE(client, charged_bytes, "The charge on the client's account, which it may share."),
	GAUGE(client, caches, "The client's thread caches."),
	COUNTER(client, ioctls, "Commands that the client has made."),
	{}
};

const struct field channel_fields[] = {
	PLAIN(channel, id),
	PLAIN(channel, topic),
	GAUGE(channel, depth, "Messages that the channel can queue."),
	GAUGE(channel, queued, "Messages in the queue."),
	GAUGE(channel, queued_bytes, "Memory in the queued buffers, message by message."),
	GAUGE(channel, max_bytes, "The bound on what a receiver has queued and holds, or 0."),
	FIELD(channel, taken_bytes, held_bytes,
	      "Memory that its receivers still hold, if it is bounded or a subscriber's.", false),
	GAUGE(channel, senders, "Open sending ends."),
	GAUGE(channel, receivers, "Open receiving ends."),
	COUNTER(channel, sent, "Messages queued."),
	COUNTER(channel, received, "Messages received."),
	COUNTER(channel, dropped, "Messages dropped because the channel was full."),
	{}
};

const struct field subscriber_fields[] = {
	PLAIN(channel, id),
	PLAIN(channel, topic),
	GAUGE(channel, depth, "Messages that the subscriber can queue."),
	GAUGE(channel, queued, "The subscriber's backlog, in messages."),
	GAUGE(channel, queued_bytes, "Memory in the buffers of that backlog."),
	GAUGE(channel, held_bytes, "Memory that the subscriber has received and still holds."),
	GAUGE(channel, max_bytes, "The bound on its queued and held memory, or 0."),
	COUNTER(channel, received, "Messages that the subscriber has received."),
	COUNTER(channel, dropped, "Messages that the subscriber has missed."),
	{}
};

const struct field holder_fields[] = {
	GAUGE(holder, held_bytes, "Memory held directly by a holder that is no client or channel."),
	{}
};

const struct field account_fields[] = {
	PLAIN(account, id),
	PLAIN(account, parent),
	GAUGE(account, charged_bytes, "Buffers, reservations and inner accounts charged to it."),
	GAUGE(account, peak_bytes, "The highest that the account's charge has been."),
	FIELD(account, limit_bytes, limit, "The account's limit, or 0 for none.", false),
	FIELD(account, guarantee_bytes, guarantee, "The account's guaranteed share.", false),
	GAUGE(account, clients, "Open clients in the account; 0 if its allocators are dead."),
	GAUGE(account, waiters, "Requests that the account's limit holds up."),
	{}
};

const struct field refusal_fields[] = {
	PLAIN(refusal, client),
	PLAIN(refusal, count),
	PLAIN(refusal, bytes),
	PLAIN(refusal, age_ms),
	{}
};

void put_fields(struct json_object *object, const struct field *fields, const void *record)
{
	for (; fields->name; fields++) {
		const void *value = record + fields->offset;

		if (fields->size == sizeof(__u64))
			put_number(object, fields->name, *(const __u64 *)value);
		else if (fields->size)
			put_number(object, fields->name, *(const __u32 *)value);
	}
}
