// SPDX-License-Identifier: GPL-2.0-only
/* iceoryx through its C binding. iox-roudi must be running. */

#include <unistd.h>

#include <iceoryx_binding_c/api.h>

#include "transport.h"

static const char * const names[] = { "zero", "one" };
static iox_pub_t publisher;
static iox_sub_t subscriber;
static iox_ws_t wait_set;
static bool is_attached;

void transport_prepare(void)
{
	iox_set_loglevel(Iceoryx_LogLevel_Error);
}

void transport_join(int side)
{
	static iox_pub_storage_t publisher_storage;
	static iox_sub_storage_t subscriber_storage;
	static iox_ws_storage_t wait_set_storage;
	iox_pub_options_t publishing;
	iox_sub_options_t subscribing;

	iox_runtime_init(names[side]);
	iox_pub_options_init(&publishing);
	iox_sub_options_init(&subscribing);
	publisher = iox_pub_init(&publisher_storage, "bench", "to", names[!side], &publishing);
	subscriber = iox_sub_init(&subscriber_storage, "bench", "to", names[side], &subscribing);
	wait_set = iox_ws_init(&wait_set_storage);
	while (!iox_pub_has_subscribers(publisher) ||
	       iox_sub_get_subscription_state(subscriber) != SubscribeState_SUBSCRIBED)
		usleep(1000);
}

void transport_get(struct parcel *parcel, size_t size)
{
	must(iox_pub_loan_chunk(publisher, &parcel->data, size) == AllocationResult_SUCCESS);
}

/* A publisher may have only eight loans, so the caller cannot gather a batch. */
const size_t transport_batch = 1;

void transport_send(const struct parcel *parcels, size_t count)
{
	while (count--)
		iox_pub_publish_chunk(publisher, parcels++->data);
}

/* Only from the first blocking call on does the publisher pay for waking us. */
static void wait_for_data(void)
{
	iox_notification_info_t notification;
	uint64_t missed;

	if (!is_attached)
		must(iox_ws_attach_subscriber_state(wait_set, subscriber, SubscriberState_HAS_DATA,
						    0, NULL) == WaitSetResult_SUCCESS);
	is_attached = true;
	iox_ws_wait(wait_set, &notification, 1, &missed);
}

size_t transport_receive(struct parcel *parcels, size_t count __attribute__((unused)), bool block)
{
	if (block)
		wait_for_data();
	return iox_sub_take_chunk(subscriber, (const void **)&parcels->data) ==
	       ChunkReceiveResult_SUCCESS;
}

void transport_release(const struct parcel *parcel)
{
	iox_sub_release_chunk(subscriber, parcel->data);
}
