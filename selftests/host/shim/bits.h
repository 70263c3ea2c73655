/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_BITS_H
#define SHIM_BITS_H

#include "basics.h"

#define BITS_PER_LONG			(8 * sizeof(long))
#define BITS_TO_LONGS(bits)		DIV_ROUND_UP(bits, BITS_PER_LONG)
#define DECLARE_BITMAP(name, bits)	unsigned long name[BITS_TO_LONGS(bits)]
#define BIT(n)				(1UL << (n))
#define BIT_ULL(n)			(1ULL << (n))
#define BIT_MASK(n)			BIT((n) % BITS_PER_LONG)

#define ilog2(n)			(63 ^ __builtin_clzll(n))
#define __ffs(n)			__builtin_ctzl(n)
#define rounddown_pow_of_two(n)		BIT(ilog2(n))

static inline bool is_power_of_2(unsigned long n)
{
	return n && !(n & (n - 1));
}

static inline unsigned long shim_word(const unsigned long *map, unsigned long bit)
{
	return __atomic_load_n(&map[bit / BITS_PER_LONG], __ATOMIC_RELAXED);
}

static inline bool test_bit(unsigned long bit, const unsigned long *map)
{
	return shim_word(map, bit) & BIT_MASK(bit);
}

static inline void set_bit(unsigned long bit, unsigned long *map)
{
	__atomic_fetch_or(&map[bit / BITS_PER_LONG], BIT_MASK(bit), __ATOMIC_RELAXED);
}

static inline void clear_bit(unsigned long bit, unsigned long *map)
{
	__atomic_fetch_and(&map[bit / BITS_PER_LONG], ~BIT_MASK(bit), __ATOMIC_RELAXED);
}

static inline void shim_assign_bits(unsigned long *map, unsigned long bit, unsigned long count,
				    bool value)
{
	while (count) {
		const unsigned long here = min(count, BITS_PER_LONG - bit % BITS_PER_LONG);
		const unsigned long mask = ~0UL >> (BITS_PER_LONG - here) << bit % BITS_PER_LONG;
		unsigned long *word = &map[bit / BITS_PER_LONG];

		*word = value ? *word | mask : *word & ~mask;
		bit += here;
		count -= here;
	}
}

static inline unsigned long shim_find_bit(const unsigned long *map, unsigned long size,
					  unsigned long bit, unsigned long invert)
{
	for (; bit < size; bit = (bit | (BITS_PER_LONG - 1)) + 1) {
		const unsigned long word = (shim_word(map, bit) ^ invert) >> bit % BITS_PER_LONG;

		if (word)
			return min(size, bit + __ffs(word));
	}
	return size;
}

#define __assign_bit(bit, map, value)		shim_assign_bits(map, bit, 1, value)
#define __set_bit(bit, map)			__assign_bit(bit, map, true)
#define __clear_bit(bit, map)			__assign_bit(bit, map, false)
#define bitmap_set(map, bit, count)		shim_assign_bits(map, bit, count, true)
#define bitmap_clear(map, bit, count)		shim_assign_bits(map, bit, count, false)
#define bitmap_fill(map, size)			bitmap_set(map, 0, size)
#define bitmap_zero(map, size)			bitmap_clear(map, 0, size)
#define bitmap_to_arr32(words, map, size)	memcpy(words, map, (size) / 8)
#define find_next_bit(map, size, bit)		shim_find_bit(map, size, bit, 0)
#define find_next_zero_bit(map, size, bit)	shim_find_bit(map, size, bit, ~0UL)
#define find_first_zero_bit(map, size)		find_next_zero_bit(map, size, 0)
#define bitmap_empty(map, size)			(find_next_bit(map, size, 0) == (size))

#define for_each_set_bit_from(bit, map, size) \
	for (; ((bit) = find_next_bit(map, size, bit)) < (size); (bit)++)
#define for_each_set_bit(bit, map, size) \
	for ((bit) = 0; ((bit) = find_next_bit(map, size, bit)) < (size); (bit)++)
#define for_each_set_bitrange(first, end, map, size)					\
	for ((end) = 0; (first) = find_next_bit(map, size, end),			\
	     (end) = find_next_zero_bit(map, size, first), (first) < (size);)
#define for_each_clear_bitrange(first, end, map, size)					\
	for ((end) = 0; (first) = find_next_zero_bit(map, size, end),			\
	     (end) = find_next_bit(map, size, first), (first) < (size);)

static inline unsigned long find_last_bit(const unsigned long *map, unsigned long size)
{
	unsigned long end;

	for (end = size; end; end = (end - 1) & -BITS_PER_LONG) {
		const unsigned long word = shim_word(map, end - 1) << -end % BITS_PER_LONG;

		if (word)
			return end - 1 - __builtin_clzl(word);
	}
	return size;
}

static inline unsigned int bitmap_weight(const unsigned long *map, unsigned int size)
{
	unsigned int bit, weight = 0;

	for_each_set_bit(bit, map, size)
		weight++;
	return weight;
}

static inline void bitmap_complement(unsigned long *to, const unsigned long *from,
				     unsigned int size)
{
	unsigned int i;

	for (i = 0; i < BITS_TO_LONGS(size); i++)
		to[i] = ~from[i];
}

/* The kernel promises only some value past the end when it fails; so does this. */
static inline unsigned long bitmap_find_next_zero_area(const unsigned long *map,
						       unsigned long size, unsigned long bit,
						       unsigned int count, unsigned long align_mask)
{
	for (;;) {
		const unsigned long first = ALIGN(find_next_zero_bit(map, size, bit),
						  align_mask + 1);

		if (first + count > size)
			return size;
		bit = find_next_bit(map, first + count, first);
		if (bit == first + count)
			return first;
	}
}

#endif
