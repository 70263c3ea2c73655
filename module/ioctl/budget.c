// SPDX-License-Identifier: GPL-2.0-only
/* Reserving and watching for bytes. */

#include "ioctl/call.h"
#include "pool/charge.h"

static int reserve(struct poolmem_call *call)
{
	const struct poolmem_ioc_bytes *request = &call->arg.bytes;
	int err;

	if (request->reserved)
		return -EINVAL;
	err = poolmem_charge_reserve(call->client, request->bytes, request->timeout_ms);
	return poolmem_client_note_result(call->client, request->bytes, err);
}

int poolmem_ioctl_reserve(struct poolmem_call *call)
{
	return poolmem_call_run_timed(call, reserve, &call->arg.bytes.timeout_ms);
}

int poolmem_ioctl_unreserve(struct poolmem_call *call)
{
	if (call->arg.bytes.reserved || call->arg.bytes.timeout_ms)
		return -EINVAL;
	return poolmem_charge_unreserve(call->client, call->arg.bytes.bytes);
}

int poolmem_ioctl_watch(struct poolmem_call *call)
{
	if (call->arg.bytes.reserved || call->arg.bytes.timeout_ms)
		return -EINVAL;
	return poolmem_charge_watch(call->client, call->arg.bytes.bytes);
}
