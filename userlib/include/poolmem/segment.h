/* SPDX-License-Identifier: MIT */
/*
 * Checked segments, and views that write and read across a sequence of them.
 *
 * The caller owns the structs, and may move but not copy them. Their fields are
 * private, as are names that end in an underscore. A zeroed struct counts as freed.
 *
 * Calls return 0, or -1 with errno, unless they say otherwise. One that fails
 * touches nothing. An access fails with the first of these that applies:
 *
 * ESTALE	The segment or view has been freed.
 * EROFS	It would write to a read-only segment.
 * EOVERFLOW	Offset plus length does not fit a size_t.
 * ERANGE	Offset plus length is past the end.
 *
 * Threads may race to free and to slice a segment. An access that races with the
 * free may still reach the old memory: a thread that must go on takes a slice.
 * A view belongs to one thread at a time.
 */
#ifndef POOLMEM_SEGMENT_H
#define POOLMEM_SEGMENT_H

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

#include <poolmem.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library defines this as extern, and so exports the same functions. */
#ifndef POOLMEM_LINKAGE_
#define POOLMEM_LINKAGE_ static
#endif
#define POOLMEM_INLINE_ inline

/* Segments */

struct poolmem_segment {
	unsigned char *data;

	/* For values of 1, 2, 4 and 8 bytes, the first offset to refuse: one test decides. */
	size_t get_limits[4];
	size_t put_limits[4];

	size_t size;
	void *owner;
	struct poolmem_memory *memory;
	uint32_t flags;
	uint32_t state;
};

#define POOLMEM_READ_ONLY	(1U << 0)

struct poolmem_segment_options {
	uint32_t flags;		/* POOLMEM_READ_ONLY */
	uint32_t reserved;
	void *owner;

	/* Runs once, when the segment and all its slices are freed. The memory is still there. */
	void (*cleanup)(void *memory, size_t size, void *owner);
	uint64_t spare[4];
};

/* A new buffer. If the pool is closed first, the contents are lost but freeing is safe. */
int poolmem_segment_alloc(struct poolmem_segment *segment, struct poolmem *pool, size_t size,
			  const struct poolmem_segment_options *options);

/* The first size bytes of a held buffer. On success the segment owns that reference. */
int poolmem_segment_adopt(struct poolmem_segment *segment, struct poolmem *pool, void *buffer,
			  size_t size, const struct poolmem_segment_options *options);

/* Any memory. Only the cleanup callback can free it. */
int poolmem_segment_wrap(struct poolmem_segment *segment, void *memory, size_t size,
			 const struct poolmem_segment_options *options);

/* A slice keeps the memory alive until it is freed too. flags: 0 or POOLMEM_READ_ONLY. */
int poolmem_segment_slice(struct poolmem_segment *slice, struct poolmem_segment *parent,
			  size_t offset, size_t size, uint32_t flags);

/* Of several calls, one succeeds and the others fail with ESTALE. */
int poolmem_segment_free(struct poolmem_segment *segment);

/* Once the segment is freed, these give 0 or NULL. */
size_t poolmem_segment_size(const struct poolmem_segment *segment);
void *poolmem_segment_data(const struct poolmem_segment *segment);
void *poolmem_segment_owner(const struct poolmem_segment *segment);

int poolmem_segment_is_freed(const struct poolmem_segment *segment);
int poolmem_segment_is_writable(const struct poolmem_segment *segment);

/* The bytes of get, put and copy may overlap. Those of swap may not: EINVAL. */
int poolmem_segment_get(const struct poolmem_segment *segment, size_t offset, void *bytes,
			size_t length);
int poolmem_segment_put(const struct poolmem_segment *segment, size_t offset, const void *bytes,
			size_t length);
int poolmem_segment_copy(const struct poolmem_segment *to, size_t to_offset,
			 const struct poolmem_segment *from, size_t from_offset, size_t length);
int poolmem_segment_swap(const struct poolmem_segment *a, size_t a_offset,
			 const struct poolmem_segment *b, size_t b_offset, size_t length);

/* Returns 1 or 0, or -1 with errno. */
int poolmem_segment_equal(const struct poolmem_segment *a, size_t a_offset,
			  const struct poolmem_segment *b, size_t b_offset, size_t length);

/* Sets *order to -1, 0 or 1. Bytes compare as unsigned, and a prefix sorts first. */
int poolmem_segment_compare(const struct poolmem_segment *a, size_t a_offset, size_t a_length,
			    const struct poolmem_segment *b, size_t b_offset, size_t b_length,
			    int *order);

/* Both go on until length, end-of-file or an error. They return the bytes moved; -1 if none. */
ssize_t poolmem_segment_read(const struct poolmem_segment *segment, size_t offset, size_t length,
			     int fd);
ssize_t poolmem_segment_write(const struct poolmem_segment *segment, size_t offset, size_t length,
			      int fd);

/* Views. Each takes slices of the segments that it is given, so those may be freed at once. */

struct poolmem_view {
	unsigned char *next, *end;	/* what is left of the current segment */
	struct poolmem_segment *segments;
	size_t count, capacity;
	size_t entered;			/* segments up to and with the current one */
	uint64_t entered_size, size;
	struct poolmem *pool;		/* to grow from */
	size_t segment_size;
	size_t is_live;
};

struct poolmem_output {
	struct poolmem_view view;
};

struct poolmem_input {
	struct poolmem_view view;
};

/* Grows from the pool, by segments of this size. */
int poolmem_output_init(struct poolmem_output *output, struct poolmem *pool, size_t segment_size);

/* Fills these segments in turn, and then fails with ENOSPC. */
int poolmem_output_over(struct poolmem_output *output, struct poolmem_segment *segments,
			size_t count);
int poolmem_output_free(struct poolmem_output *output);

int poolmem_output_write(struct poolmem_output *output, const void *bytes, size_t length);

/* How much has been written. */
uint64_t poolmem_output_size(const struct poolmem_output *output);

/* Describes what is written from position on, for writev(). Returns a count; 0 at the end. */
ssize_t poolmem_output_iovecs(const struct poolmem_output *output, uint64_t position,
			      struct iovec *iovecs, size_t capacity);

/*
 * Allocates a buffer that lists and links what is written, for the caller to send or
 * free. Sets message's buffer and length. EXDEV if a segment is no buffer of this pool.
 */
int poolmem_output_pack(const struct poolmem_output *output, struct poolmem *pool,
			struct poolmem_message *message);

int poolmem_input_over(struct poolmem_input *input, struct poolmem_segment *segments, size_t count);

/* Reads what has been written so far. */
int poolmem_input_from(struct poolmem_input *input, struct poolmem_output *output);

/* Reads a packed message, which stays the caller's to free. EBADMSG if it is none. */
int poolmem_input_unpack(struct poolmem_input *input, struct poolmem *pool,
			 const struct poolmem_message *message);
int poolmem_input_free(struct poolmem_input *input);

/* Past the end, these fail with ENODATA and consume nothing. */
int poolmem_input_read(struct poolmem_input *input, void *bytes, size_t length);
int poolmem_input_skip(struct poolmem_input *input, uint64_t length);
int poolmem_input_seek(struct poolmem_input *input, uint64_t position);

uint64_t poolmem_input_position(const struct poolmem_input *input);
uint64_t poolmem_input_remaining(const struct poolmem_input *input);

/*
 * Values, at any alignment:
 *
 * int poolmem_segment_get_NAME(const struct poolmem_segment *, size_t offset, TYPE *value);
 * int poolmem_segment_put_NAME(const struct poolmem_segment *, size_t offset, TYPE value);
 * int poolmem_input_read_NAME(struct poolmem_input *, TYPE *value);
 * int poolmem_output_write_NAME(struct poolmem_output *, TYPE value);
 *
 * NAME is u8, i8, u16, i16, u32, i32, u64, i64, f32 or f64, for native byte order.
 * All but the first two also come with le or be after them, as in u32be.
 */

#define POOLMEM_ALWAYS_ __attribute__((__always_inline__))

/* Why the segment would refuse an access, as a negative errno, or 0. */
static inline POOLMEM_ALWAYS_ int
poolmem_segment_error_(const struct poolmem_segment *segment, size_t offset,
		       size_t length, int writes)
{
	if (!(__atomic_load_n(&segment->state, __ATOMIC_RELAXED) & 1))
		return -ESTALE;
	if (writes && (segment->flags & POOLMEM_READ_ONLY))
		return -EROFS;
	if (length > SIZE_MAX - offset)
		return -EOVERFLOW;
	return offset + length > segment->size ? -ERANGE : 0;
}

static inline POOLMEM_ALWAYS_ int
poolmem_segment_refuses_(const struct poolmem_segment *segment, size_t offset,
			 unsigned int width, int writes)
{
	const size_t *limits = writes ? segment->put_limits : segment->get_limits;
	int error;

	if (__builtin_expect(offset < limits[__builtin_ctz(width)], 1))
		return 0;
	error = poolmem_segment_error_(segment, offset, width, writes);
	errno = error ? -error : ESTALE;
	return 1;
}

static inline POOLMEM_ALWAYS_ void
poolmem_move_(void *to, const void *from, unsigned int width, int order)
{
	/* One object for every width: without optimization, gcc warns of the dead branches. */
	union {
		uint16_t of16;
		uint32_t of32;
		uint64_t of64;
	} bits;

	if (order == __BYTE_ORDER__) {
		memcpy(to, from, width);
		return;
	}

	memcpy(&bits, from, width);
	if (width == 2)
		bits.of16 = __builtin_bswap16(bits.of16);
	else if (width == 4)
		bits.of32 = __builtin_bswap32(bits.of32);
	else
		bits.of64 = __builtin_bswap64(bits.of64);
	memcpy(to, &bits, width);
}

static inline POOLMEM_ALWAYS_ int
poolmem_segment_get_(const struct poolmem_segment *segment, size_t offset,
		     void *value, unsigned int width, int order)
{
	/* Loaded before the test, so that the compiler may take it out of a loop. */
	const unsigned char *data = segment->data;

	if (poolmem_segment_refuses_(segment, offset, width, 0))
		return -1;
	poolmem_move_(value, data + offset, width, order);
	return 0;
}

static inline POOLMEM_ALWAYS_ int
poolmem_segment_put_(const struct poolmem_segment *segment, size_t offset,
		     const void *value, unsigned int width, int order)
{
	unsigned char *data = segment->data;

	if (poolmem_segment_refuses_(segment, offset, width, 1))
		return -1;
	poolmem_move_(data + offset, value, width, order);
	return 0;
}

static inline POOLMEM_ALWAYS_ int
poolmem_input_read_(struct poolmem_input *input, void *value,
		    unsigned int width, int order)
{
	unsigned char straddling[8];
	unsigned char *next = input->view.next;

	if (__builtin_expect(input->view.end - next >= (ptrdiff_t)width, 1)) {
		poolmem_move_(value, next, width, order);
		input->view.next = next + width;
		return 0;
	}
	if (poolmem_input_read(input, straddling, width))
		return -1;
	poolmem_move_(value, straddling, width, order);
	return 0;
}

static inline POOLMEM_ALWAYS_ int
poolmem_output_write_(struct poolmem_output *output, const void *value,
		      unsigned int width, int order)
{
	unsigned char straddling[8];
	unsigned char *next = output->view.next;

	if (__builtin_expect(output->view.end - next >= (ptrdiff_t)width, 1)) {
		poolmem_move_(next, value, width, order);
		output->view.next = next + width;
		return 0;
	}
	poolmem_move_(straddling, value, width, order);
	return poolmem_output_write(output, straddling, width);
}

#define POOLMEM_VALUE_(name, type, order)							\
POOLMEM_LINKAGE_ POOLMEM_INLINE_ int								\
poolmem_segment_get_##name(const struct poolmem_segment *segment, size_t offset,		\
			   __typeof__(type) *value)						\
{												\
	return poolmem_segment_get_(segment, offset, value, sizeof(type), order);		\
}												\
POOLMEM_LINKAGE_ POOLMEM_INLINE_ int								\
poolmem_segment_put_##name(const struct poolmem_segment *segment, size_t offset, type value)	\
{												\
	return poolmem_segment_put_(segment, offset, &value, sizeof(type), order);		\
}												\
POOLMEM_LINKAGE_ POOLMEM_INLINE_ int								\
poolmem_input_read_##name(struct poolmem_input *input, __typeof__(type) *value)			\
{												\
	return poolmem_input_read_(input, value, sizeof(type), order);				\
}												\
POOLMEM_LINKAGE_ POOLMEM_INLINE_ int								\
poolmem_output_write_##name(struct poolmem_output *output, type value)				\
{												\
	return poolmem_output_write_(output, &value, sizeof(type), order);			\
}

POOLMEM_VALUE_(u8, uint8_t, __BYTE_ORDER__)
POOLMEM_VALUE_(i8, int8_t, __BYTE_ORDER__)
POOLMEM_VALUE_(u16, uint16_t, __BYTE_ORDER__)
POOLMEM_VALUE_(u16le, uint16_t, __ORDER_LITTLE_ENDIAN__)
POOLMEM_VALUE_(u16be, uint16_t, __ORDER_BIG_ENDIAN__)
POOLMEM_VALUE_(i16, int16_t, __BYTE_ORDER__)
POOLMEM_VALUE_(i16le, int16_t, __ORDER_LITTLE_ENDIAN__)
POOLMEM_VALUE_(i16be, int16_t, __ORDER_BIG_ENDIAN__)
POOLMEM_VALUE_(u32, uint32_t, __BYTE_ORDER__)
POOLMEM_VALUE_(u32le, uint32_t, __ORDER_LITTLE_ENDIAN__)
POOLMEM_VALUE_(u32be, uint32_t, __ORDER_BIG_ENDIAN__)
POOLMEM_VALUE_(i32, int32_t, __BYTE_ORDER__)
POOLMEM_VALUE_(i32le, int32_t, __ORDER_LITTLE_ENDIAN__)
POOLMEM_VALUE_(i32be, int32_t, __ORDER_BIG_ENDIAN__)
POOLMEM_VALUE_(u64, uint64_t, __BYTE_ORDER__)
POOLMEM_VALUE_(u64le, uint64_t, __ORDER_LITTLE_ENDIAN__)
POOLMEM_VALUE_(u64be, uint64_t, __ORDER_BIG_ENDIAN__)
POOLMEM_VALUE_(i64, int64_t, __BYTE_ORDER__)
POOLMEM_VALUE_(i64le, int64_t, __ORDER_LITTLE_ENDIAN__)
POOLMEM_VALUE_(i64be, int64_t, __ORDER_BIG_ENDIAN__)
POOLMEM_VALUE_(f32, float, __BYTE_ORDER__)
POOLMEM_VALUE_(f32le, float, __ORDER_LITTLE_ENDIAN__)
POOLMEM_VALUE_(f32be, float, __ORDER_BIG_ENDIAN__)
POOLMEM_VALUE_(f64, double, __BYTE_ORDER__)
POOLMEM_VALUE_(f64le, double, __ORDER_LITTLE_ENDIAN__)
POOLMEM_VALUE_(f64be, double, __ORDER_BIG_ENDIAN__)

#ifdef __cplusplus
}
#endif

#endif /* POOLMEM_SEGMENT_H */
