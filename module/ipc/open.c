// SPDX-License-Identifier: GPL-2.0-only
/* Finding or making the channel that an opener asks for. */

#include "ipc/open.h"

#include "ipc/end.h"
#include "ipc/topic.h"

/* So that a lossy subscriber which stops, or frees nothing, leaves the rest to the others. */
#define LOSSY_SHARE_OF_BUDGET	4

static bool differs(u64 wanted, u64 actual)
{
	return wanted && wanted != actual;
}

static bool conflicts(const struct poolmem_channel *source,
		      const struct poolmem_ioc_channel *request)
{
	const u32 missing = request->channel_flags & ~source->flags;

	if (source->flags & ~request->channel_flags & POOLMEM_CHANNEL_SERVICE)
		return true;
	if (poolmem_channel_is_topic(source))
		return (missing & ~POOLMEM_CHANNEL_DROP_OLDEST) ||
		       (source->depth && differs(request->history, source->depth));
	return missing || differs(request->depth, source->depth) ||
	       differs(request->max_bytes, source->max_bytes);
}

/* @source is NULL if it does not exist yet. */
static int check_request(const struct poolmem_channel *source,
			 const struct poolmem_ioc_channel *request)
{
	if (!source && (request->flags & POOLMEM_END_EXISTING))
		return -ENOENT;
	if (source && conflicts(source, request))
		return -EEXIST;
	if (source && source->type[0] && request->type[0] &&
	    strcmp(source->type, request->type) != 0)
		return -EPROTOTYPE;
	if ((request->flags & POOLMEM_END_NEEDS_RECEIVER) && !(source && source->receivers.ends))
		return -ENXIO;
	return 0;
}

static struct poolmem_channel *create_source(struct poolmem_channels *channels,
					     const struct poolmem_ioc_channel *request)
{
	struct poolmem_channel_settings settings = { request->name, request->channel_flags };

	if (settings.flags & POOLMEM_CHANNEL_BROADCAST) {
		settings.flags &= ~POOLMEM_CHANNEL_DROP_OLDEST;
	} else if (!(settings.flags & POOLMEM_CHANNEL_SERVICE)) {
		settings.depth = request->depth ?: POOLMEM_DEFAULT_DEPTH;
		settings.max_bytes = request->max_bytes;
	}
	return poolmem_channel_create(channels, &settings);
}

static struct poolmem_channel *create_subscriber(struct poolmem_channel *topic,
						 const struct poolmem_ioc_channel *request)
{
	const struct poolmem_budget *budget = topic->channels->refs->budget;
	struct poolmem_channel_settings settings = {
		.name = topic->name,
		.flags = request->channel_flags & POOLMEM_CHANNEL_DROP_OLDEST,
		.depth = request->depth ?: POOLMEM_DEFAULT_DEPTH,
		.max_bytes = request->max_bytes,
		.topic = topic,
	};

	if (settings.flags && !settings.max_bytes)
		settings.max_bytes = div_u64(budget->root.limit, LOSSY_SHARE_OF_BUDGET) ?: 1;
	return poolmem_channel_create(topic->channels, &settings);
}

static int attach(struct poolmem_end *end, struct poolmem_channel *source,
		  const struct poolmem_ioc_channel *request)
{
	struct poolmem_channel *channel = source;
	int err = 0;

	if (poolmem_channel_is_topic(source) && !end->sends)
		channel = create_subscriber(source, request);
	if (IS_ERR(channel))
		return PTR_ERR(channel);

	if (request->history && !source->depth)
		err = poolmem_topic_set_history(source, request->history);
	if (err) {
		if (channel != source)
			poolmem_channel_discard(channel);
		return err;
	}

	if (request->type[0])
		strscpy(source->type, request->type, sizeof(source->type));
	poolmem_end_attach(end, channel);
	return 0;
}

static int create_and_attach(struct poolmem_channels *channels, struct poolmem_end *end,
			     const struct poolmem_ioc_channel *request)
{
	struct poolmem_channel *source = create_source(channels, request);
	int err;

	if (IS_ERR(source))
		return PTR_ERR(source);
	err = attach(end, source, request);
	if (err)
		poolmem_channel_discard(source);
	return err;
}

static bool was_opened(const struct poolmem_channel *source, bool sends)
{
	if (sends)
		return source->senders.was_opened;
	return source->receivers.was_opened || source->receivers.ends;
}

/* @peer is NULL unless the request names one. */
static int open_end(struct poolmem_channels *channels, u32 client, struct poolmem_channel *peer,
		    const struct poolmem_ioc_channel *request)
{
	struct poolmem_end *end = poolmem_end_create(client, request->flags);
	struct poolmem_channel *source;
	int err;

	if (IS_ERR(end))
		return PTR_ERR(end);

	mutex_lock(&channels->lock);
	source = peer ?: poolmem_channel_find(channels, request->name);
	err = peer && was_opened(peer, end->sends) ? -EISCONN : check_request(source, request);
	if (!err)
		err = source ? attach(end, source, request) :
			       create_and_attach(channels, end, request);
	mutex_unlock(&channels->lock);

	if (!err)
		return poolmem_file_install(&end->file);
	poolmem_end_discard(end);
	return err;
}

int poolmem_open_end(struct poolmem_channels *channels, u32 client,
		     const struct poolmem_ioc_channel *request)
{
	struct poolmem_end *peer;
	int ret;

	if (!(request->flags & POOLMEM_END_OF_PEER))
		return open_end(channels, client, NULL, request);

	peer = poolmem_end_get(channels, request->peer);
	if (IS_ERR(peer))
		return PTR_ERR(peer);
	ret = open_end(channels, client, peer->channel->source, request);
	poolmem_end_put(peer);
	return ret;
}
