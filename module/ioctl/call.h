/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IOCTL_CALL_H
#define POOLMEM_IOCTL_CALL_H

#include "ioctl/dispatch.h"

#define POOLMEM_COMMANDS	(_IOC_NR(POOLMEM_IOC_IS_SOLE) + 1)

/* One ioctl, with its argument copied in. */
struct poolmem_call {
	struct poolmem_client *client;
	poolmem_install_fn *install;
	void __user *user;
	size_t size;		/* of the part that both the caller and the kernel know */
	union {
		struct poolmem_ioc_plain plain;
		struct poolmem_ioc_info info;
		struct poolmem_ioc_attach attach;
		struct poolmem_ioc_identify identify;
		struct poolmem_ioc_invite invite;
		struct poolmem_ioc_alloc alloc;
		struct poolmem_ioc_free free;
		struct poolmem_ioc_buffer buffer;
		struct poolmem_ioc_resize resize;
		struct poolmem_ioc_link link;
		struct poolmem_ioc_held held;
		struct poolmem_ioc_bytes bytes;
		struct poolmem_ioc_channel channel;
		struct poolmem_ioc_transfer transfer;
		struct poolmem_ioc_drain drain;
		struct poolmem_ioc_status status;
		struct poolmem_ioc_await await;
		struct poolmem_ioc_connection connection;
		struct poolmem_ioc_lane lane;
		struct poolmem_ioc_cache cache;
		struct poolmem_ioc_stats stats;
		struct poolmem_ioc_trim trim;
		struct poolmem_ioc_report report;
	} arg;
};

int __must_check poolmem_call_copy_out(u64 address, const void *data, size_t size);
int __must_check poolmem_call_reply(const struct poolmem_call *call);

/* Runs a command that may wait for *@timeout_ms, a field of its argument. */
int __must_check poolmem_call_run_timed(struct poolmem_call *call,
					int (*run)(struct poolmem_call *), s32 *timeout_ms);

static inline bool poolmem_is_terminated(const char *text, size_t size)
{
	return memchr(text, '\0', size);
}

/* client.c */
int poolmem_ioctl_info(struct poolmem_call *call);
int poolmem_ioctl_attach(struct poolmem_call *call);
int poolmem_ioctl_identify(struct poolmem_call *call);
int poolmem_ioctl_invite(struct poolmem_call *call);
int poolmem_ioctl_accept(struct poolmem_call *call);
int poolmem_ioctl_fork(struct poolmem_call *call);

/* buffer.c */
int poolmem_ioctl_alloc(struct poolmem_call *call);
int poolmem_ioctl_free(struct poolmem_call *call);
int poolmem_ioctl_free_all(struct poolmem_call *call);
int poolmem_ioctl_retain(struct poolmem_call *call);
int poolmem_ioctl_query(struct poolmem_call *call);
int poolmem_ioctl_resize(struct poolmem_call *call);
int poolmem_ioctl_link(struct poolmem_call *call);
int poolmem_ioctl_held(struct poolmem_call *call);

/* budget.c */
int poolmem_ioctl_reserve(struct poolmem_call *call);
int poolmem_ioctl_unreserve(struct poolmem_call *call);
int poolmem_ioctl_watch(struct poolmem_call *call);

/* channel.c */
int poolmem_ioctl_channel(struct poolmem_call *call);
int poolmem_ioctl_send(struct poolmem_call *call);
int poolmem_ioctl_recv(struct poolmem_call *call);
int poolmem_ioctl_drain(struct poolmem_call *call);
int poolmem_ioctl_status(struct poolmem_call *call);
int poolmem_ioctl_await(struct poolmem_call *call);
int poolmem_ioctl_connect(struct poolmem_call *call);
int poolmem_ioctl_answer(struct poolmem_call *call);

/* question.c */
int poolmem_ioctl_locate(struct poolmem_call *call);
int poolmem_ioctl_is_sole(struct poolmem_call *call);

/* lane.c */
int poolmem_ioctl_lane_join(struct poolmem_call *call);
int poolmem_ioctl_lane_bind(struct poolmem_call *call);
int poolmem_ioctl_lane_wait(struct poolmem_call *call);
int poolmem_ioctl_lane_wake(struct poolmem_call *call);
int poolmem_ioctl_lane_seal(struct poolmem_call *call);

/* tcache.c */
int poolmem_ioctl_cache_create(struct poolmem_call *call);
int poolmem_ioctl_cache_sync(struct poolmem_call *call);
int poolmem_ioctl_cache_destroy(struct poolmem_call *call);

/* report.c */
int poolmem_ioctl_stats(struct poolmem_call *call);
int poolmem_ioctl_trim(struct poolmem_call *call);
int poolmem_ioctl_report(struct poolmem_call *call);
int poolmem_ioctl_list(struct poolmem_call *call);

#endif
