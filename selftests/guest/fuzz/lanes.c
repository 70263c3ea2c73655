// SPDX-License-Identifier: GPL-2.0-only
/* A worker's regions of lanes: used by the rules, and against them. */

#include "fuzz.h"
#include "lib/bare_lane.h"

#define MOST_LENGTH	MIB	/* of a lane's memory */

/* The lane that the worker joined last, on each side. Its threads race for these on purpose. */
static struct side {
	char *_Atomic all;		/* NULL until the first; then it is only mapped over */
	char *own;
	struct poolmem_ioc_lane joined;

	_Atomic uint32_t position, slot;
} sides[2];

static char *reserved;

void lanes_init(void)
{
	memset(sides, 0, sizeof(sides));
	reserved = mmap(NULL, 4 * MOST_LENGTH, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(reserved != MAP_FAILED);
}

static char *map_at(char *address, size_t length, int access, int fd, uint32_t offset)
{
	require(mmap(address, length, access, MAP_SHARED | MAP_FIXED, fd, offset) == address);
	return address;
}

static bool can_write(int fd, uint32_t offset)
{
	void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

	return page != MAP_FAILED && !munmap(page, 1);
}

void lanes_adopt(const struct poolmem_ioc_lane *joined, int fd)
{
	const bool sends = can_write(fd, joined->sender_offset);
	const uint32_t seat = joined->receiver_offset + joined->seat * joined->receiver_length;
	char *place = reserved + 2 * sends * MOST_LENGTH;
	struct side *side = &sides[sends];

	require(!can_write(fd, 0) && can_write(fd, seat) != sends);
	require(joined->length <= MOST_LENGTH);
	side->joined = *joined;
	side->position = 0;
	side->own = map_at(place, sends ? sizeof(struct poolmem_lane_sender) :
					  sizeof(struct poolmem_lane_receiver),
			   PROT_READ | PROT_WRITE, fd, sends ? joined->sender_offset : seat);
	side->all = map_at(place + MOST_LENGTH, joined->length, PROT_READ, fd, 0);
	close(fd);
}

uint32_t lanes_id(bool sends)
{
	return sides[sends].joined.lane;
}

void lanes_note_slot(uint32_t slot)
{
	require(slot < POOLMEM_LANE_SLOTS);
	sides[true].slot = slot;
}

/* The first few slots are those that are bound. */
static uint32_t some_slot(const struct side *side)
{
	return one_in(16) ? below(POOLMEM_LANE_SLOTS) : below(side->slot + 2) % POOLMEM_LANE_SLOTS;
}

static uint32_t some_number(const struct side *side)
{
	return one_of(0, 0, side->position, side->position + 1, below(side->position + 4),
		      side->position + POOLMEM_LANE_ENTRIES, POOLMEM_LANE_LAST, -1);
}

static void lend(struct side *side, uint32_t slot, uint32_t length)
{
	bare_lend((void *)side->own, ++side->position, slot, length, LANE_TAG);
}

static void lie_as_sender(struct side *side)
{
	struct poolmem_lane_sender *sent = (void *)side->own;

	switch (below(4)) {
	case 0:
		lend(side, one_of(some_slot(side), below(1 << 16), POOLMEM_LANE_NO_SLOT),
		     one_of(0, 1, some_size(), -1));
		break;
	case 1:
		sent->tail = some_number(side);
		break;
	default:
		sent->lent[some_slot(side)] = some_number(side);
	}
}

static void borrow(struct side *side)
{
	const struct poolmem_lane_sender *sent = (void *)side->all + side->joined.sender_offset;
	struct poolmem_lane_receiver *received = (void *)side->own;
	const uint32_t number = side->position + 1;
	const uint32_t stamp = sent->ring[number % POOLMEM_LANE_ENTRIES].stamp;
	const uint32_t slot = stamp % POOLMEM_LANE_SLOTS;

	if (!tally(OP_LANE_TAKE, stamp >> 16 == (uint16_t)number))
		return;
	bare_take(received, number, slot);
	side->position = number;
	side->slot = slot;
	if (!one_in(4))
		__atomic_store_n(&received->returned[slot], number, __ATOMIC_RELEASE);
}

static void lie_as_receiver(struct side *side)
{
	struct poolmem_lane_receiver *received = (void *)side->own;

	if (one_in(4))
		received->head = some_number(side);
	else
		(one_in(2) ? received->taken : received->returned)[some_slot(side)] =
			some_number(side);
}

static void write_anywhere(struct side *side, size_t length)
{
	for (unsigned int i = below(32); i; i--)
		((uint32_t *)side->own)[below((one_in(2) ? length : 256) / 4)] =
			next_random(&random_state) >> below(64);
}

void lanes_step(bool sends)
{
	struct side *side = &sides[sends];

	if (side->all && sends)
		lend(side, side->slot, below(17));
	else if (side->all)
		borrow(side);
}

void lanes_scribble(bool sends)
{
	struct side *side = &sides[sends];

	if (!tally(OP_LANE_SCRIBBLE, side->all))
		return;
	if (one_in(8))
		write_anywhere(side, sends ? sizeof(struct poolmem_lane_sender) :
					     sizeof(struct poolmem_lane_receiver));
	else
		(sends ? lie_as_sender : lie_as_receiver)(side);
}
