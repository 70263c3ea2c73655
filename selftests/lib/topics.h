/* SPDX-License-Identifier: GPL-2.0-only */
/* One publisher and its subscribers, each with a handle of its own, all driven by one thread. */
#ifndef SELFTESTS_TOPICS_H
#define SELFTESTS_TOPICS_H

#include "sharing.h"

#define TOPIC		"topic"
#define TOPIC_BUDGET	(16 * MIB)

struct subscriber {
	struct poolmem *pool;
	int end;
	uint64_t next;		/* the tag that it expects */
};

/* Its messages have their numbers as tags, from 0. */
struct topic {
	struct poolmem *pool;
	int end;
	bool has_lanes;
	uint64_t sent;
	unsigned int count;
	struct subscriber subscribers[20];
};

#define for_each_subscriber(topic, each)				\
	for (struct subscriber *each = (topic)->subscribers;		\
	     each < (topic)->subscribers + (topic)->count; each++)

/* With POOLMEM_NO_TRIM, no idle timer seals a lane. The caller opens the sending end. */
static inline struct topic make_topic(bool has_lanes)
{
	return (struct topic){
		.pool = open_pool(.budget = TOPIC_BUDGET,
				  .flags = POOLMEM_NO_TRIM | (has_lanes ? 0 : POOLMEM_NO_CACHE)),
		.has_lanes = has_lanes,
	};
}

static inline struct subscriber *add_subscriber(struct topic *topic, struct poolmem *pool, int end)
{
	topic->subscribers[topic->count] = (struct subscriber){ pool, end, topic->sent };
	return &topic->subscribers[topic->count++];
}

/* subscribe(topic, .depth = 4). Every other subscriber is read-only. */
#define subscribe(to, ...) ({								\
	struct topic *topic_ = to;							\
	struct poolmem *pool_ = topic_->count % 2 ? reader_of(topic_->pool) :		\
						    guest_of(topic_->pool);		\
											\
	add_subscriber(topic_, pool_, open_end(pool_, TOPIC, O_RDONLY, __VA_ARGS__));	\
})

static inline void unsubscribe_last(struct topic *topic)
{
	const struct subscriber *last = &topic->subscribers[--topic->count];

	require(!close(last->end));
	poolmem_close(last->pool);
}

/* Only the start of a large buffer is filled. */
static inline struct poolmem_message next_message(const struct topic *topic, size_t size)
{
	const struct poolmem_message message = {
		must_alloc(topic->pool, size), size < 64 ? size : 64, topic->sent
	};

	fill_pattern(message.buffer, message.length, message.tag);
	return message;
}

/* Returns the errno. A refused buffer must still be the publisher's, which frees it. */
static inline int try_to_publish(struct topic *topic, struct poolmem_message message,
				 int timeout_ms)
{
	const int error = error_of(poolmem_send_timed(topic->pool, topic->end, &message, 1, 0,
						      timeout_ms));

	if (error)
		check_and_free(topic->pool, message);
	else
		topic->sent++;
	return error;
}

static inline int publish_error(struct topic *topic, size_t size)
{
	return try_to_publish(topic, next_message(topic, size), 0);
}

static inline void publish(struct topic *topic, size_t size, unsigned int count)
{
	while (count--)
		require(!publish_error(topic, size));
}

static inline struct poolmem_message take_next(struct subscriber *subscriber)
{
	struct poolmem_message message;

	require(poolmem_recv(subscriber->pool, subscriber->end, &message, 1, POOLMEM_DONTWAIT) == 1);
	require(message.tag == subscriber->next++);
	require(!message.buffer || is_intact(message));
	return message;
}

static inline void read_next(struct subscriber *subscriber, unsigned int count)
{
	while (count--)
		require(!poolmem_free(subscriber->pool, take_next(subscriber).buffer));
}

static inline int receive_error(const struct subscriber *subscriber, int timeout_ms)
{
	struct poolmem_message message;

	return error_of(poolmem_recv_timed(subscriber->pool, subscriber->end, &message, 1,
					   timeout_ms));
}

static inline void catch_up(struct topic *topic)
{
	for_each_subscriber(topic, each)
		read_next(each, topic->sent - each->next);
}

static inline void pass_to_all(struct topic *topic, size_t size, unsigned int count)
{
	while (count--) {
		publish(topic, size, 1);
		catch_up(topic);
	}
}

/* Leaves all queues empty, and a lane live if the topic may have one. */
static inline void warm_up(struct topic *topic)
{
	catch_up(topic);
	for (unsigned int tries = 0; topic->has_lanes && !stats_of(topic->pool).lanes; tries++) {
		require(tries < 500);
		pass_to_all(topic, 16, 8);
	}
}

static inline struct poolmem_channel_status end_status(struct poolmem *pool, int end)
{
	struct poolmem_channel_status status;

	require(!poolmem_channel_status(pool, end, &status));
	return status;
}

/* Closes everything but the publisher's handle. */
static inline bool topic_ends_empty(struct topic *topic)
{
	const bool was_right = books_are_right(topic->pool);

	while (topic->count)
		unsubscribe_last(topic);
	close(topic->end);
	return was_right && ends_up_empty(topic->pool) && !stats_of(topic->pool).channels;
}

#endif
