/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM poolmem

#if !defined(POOLMEM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define POOLMEM_TRACE_H

#include <linux/tracepoint.h>

TRACE_EVENT(poolmem_alloc,
	TP_PROTO(u32 pool, u32 client, u64 offset, u64 size),
	TP_ARGS(pool, client, offset, size),
	TP_STRUCT__entry(
		__field(u32, pool)
		__field(u32, client)
		__field(u64, offset)
		__field(u64, size)
	),
	TP_fast_assign(
		__entry->pool = pool;
		__entry->client = client;
		__entry->offset = offset;
		__entry->size = size;
	),
	TP_printk("pool=%u client=%u offset=0x%llx size=%llu",
		  __entry->pool, __entry->client, __entry->offset, __entry->size)
);

TRACE_EVENT(poolmem_free,
	TP_PROTO(u32 pool, u64 offset, u64 size),
	TP_ARGS(pool, offset, size),
	TP_STRUCT__entry(
		__field(u32, pool)
		__field(u64, offset)
		__field(u64, size)
	),
	TP_fast_assign(
		__entry->pool = pool;
		__entry->offset = offset;
		__entry->size = size;
	),
	TP_printk("pool=%u offset=0x%llx size=%llu", __entry->pool, __entry->offset, __entry->size)
);

TRACE_EVENT(poolmem_refill,
	TP_PROTO(u32 pool, u32 client, u32 size, u32 count),
	TP_ARGS(pool, client, size, count),
	TP_STRUCT__entry(
		__field(u32, pool)
		__field(u32, client)
		__field(u32, size)
		__field(u32, count)
	),
	TP_fast_assign(
		__entry->pool = pool;
		__entry->client = client;
		__entry->size = size;
		__entry->count = count;
	),
	TP_printk("pool=%u client=%u size=%u count=%u",
		  __entry->pool, __entry->client, __entry->size, __entry->count)
);

DECLARE_EVENT_CLASS(poolmem_message,
	TP_PROTO(u32 pool, u32 client, u32 channel, u64 offset, u64 length),
	TP_ARGS(pool, client, channel, offset, length),
	TP_STRUCT__entry(
		__field(u32, pool)
		__field(u32, client)
		__field(u32, channel)
		__field(u64, offset)
		__field(u64, length)
	),
	TP_fast_assign(
		__entry->pool = pool;
		__entry->client = client;
		__entry->channel = channel;
		__entry->offset = offset;
		__entry->length = length;
	),
	TP_printk("pool=%u client=%u channel=%u offset=0x%llx length=%llu", __entry->pool,
		  __entry->client, __entry->channel, __entry->offset, __entry->length)
);

DEFINE_EVENT(poolmem_message, poolmem_send,
	TP_PROTO(u32 pool, u32 client, u32 channel, u64 offset, u64 length),
	TP_ARGS(pool, client, channel, offset, length)
);

DEFINE_EVENT(poolmem_message, poolmem_receive,
	TP_PROTO(u32 pool, u32 client, u32 channel, u64 offset, u64 length),
	TP_ARGS(pool, client, channel, offset, length)
);

TRACE_EVENT(poolmem_trim,
	TP_PROTO(u32 pool, u64 bytes, u64 ns),
	TP_ARGS(pool, bytes, ns),
	TP_STRUCT__entry(
		__field(u32, pool)
		__field(u64, bytes)
		__field(u64, ns)
	),
	TP_fast_assign(
		__entry->pool = pool;
		__entry->bytes = bytes;
		__entry->ns = ns;
	),
	TP_printk("pool=%u bytes=%llu ns=%llu", __entry->pool, __entry->bytes, __entry->ns)
);

TRACE_EVENT(poolmem_teardown,
	TP_PROTO(u32 pool, u32 client, u64 buffers, u64 bytes, u64 held_back),
	TP_ARGS(pool, client, buffers, bytes, held_back),
	TP_STRUCT__entry(
		__field(u32, pool)
		__field(u32, client)
		__field(u64, buffers)
		__field(u64, bytes)
		__field(u64, held_back)
	),
	TP_fast_assign(
		__entry->pool = pool;
		__entry->client = client;
		__entry->buffers = buffers;
		__entry->bytes = bytes;
		__entry->held_back = held_back;
	),
	TP_printk("pool=%u client=%u buffers=%llu bytes=%llu held_back=%llu", __entry->pool,
		  __entry->client, __entry->buffers, __entry->bytes, __entry->held_back)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
