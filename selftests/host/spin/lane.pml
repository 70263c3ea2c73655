/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One buffer goes round a lane several times: sent, taken, returned and collected.
 * The kernel may seal the lane between any two steps, and either side may be
 * killed at any step. A stop is a side that takes no step for a while, which the
 * search covers anyway. No message may be lost, doubled, reordered or changed
 * under its reader, and the buffer must end up with exactly the owner it should have.
 *
 * The sides follow userlib/src/core/lend.c and borrow.c, and the kernel follows
 * module/ipc/seal.c. Messages count from 1.
 */

#define MESSAGES	2

#define PAYLOAD		0
#define LENT		1
#define STAMP		2
#define TAIL		3
#define TAKEN		4
#define HEAD		5
#define RETURNED	6
#define WORDS		7
#define PENDING_STORES	4

#include "memory.pml"

#define SENDER		0
#define RECEIVER	1

/* The kernel's region. It orders its own accesses with full barriers. */
#define KEPT		0
#define MOVED		255
bool is_sealing, is_sealed;
byte final_head, final_tail, verdict;

/* The kernel's books. */
bool sender_holds = true, receiver_holds;
byte queued;

/* What the programs believe. */
bool is_dead[2], sender_uses = true;
byte last_sent, last_received, reading;

hidden byte has_two_owners, is_doubled, is_changed, is_lost, is_leaked, is_disputed;

#ifdef WITHOUT_RELEASE_OF_STAMP
#define store_stamp	store
#else
#define store_stamp	store_release
#endif
#ifdef WITHOUT_RELEASE_OF_HEAD
#define store_head	store
#else
#define store_head	store_release
#endif

inline expect_owner(condition)
{
	has_two_owners = !(condition);
	assert(!has_two_owners)
}

inline send_by_ioctl(message)
{
	d_step {
		empty(pending[SENDER]);
		expect_owner(sender_holds);
		sender_holds = false;
		queued = message
	}
}

inline collect()
{
	if
	:: load(SENDER, RETURNED) == last_sent
	:: is_sealing -> goto done
	fi;
	store(SENDER, LENT, 0);
#ifndef WITHOUT_VERDICT_ON_COLLECT
	if
	:: is_sealing ->
		is_sealed;
		if
		:: verdict != KEPT -> goto done
		:: else
		fi
	:: else
	fi;
#endif
	d_step { expect_owner(sender_holds && !reading); sender_uses = true }
}

inline send(message)
{
	store(SENDER, PAYLOAD, message);
	sender_uses = false;
	if
	:: is_sealing -> is_sealed; send_by_ioctl(message)
	:: else ->
		store(SENDER, LENT, message);
		store_stamp(SENDER, STAMP, message);
		store_release(SENDER, TAIL, message);
#ifndef WITHOUT_VERDICT_ON_SEND
		if
		:: is_sealing ->
			is_sealed;
			if
			:: message > final_tail -> send_by_ioctl(message)
			:: else
			fi
		:: else
		fi
#endif
	fi;
	last_sent = message
}

proctype sender() provided (!is_dead[SENDER])
{
	byte next = 1;

	do
	:: send(next);
		if
		:: next < MESSAGES -> collect(); next++
		:: break
		fi
	od;
done:
	skip
}

inline deliver(message)
{
	is_doubled = message != last_received + 1;
	assert(!is_doubled);
	is_changed = load(RECEIVER, PAYLOAD) != message;
	assert(!is_changed);
	expect_owner(!is_sealed || receiver_holds);
	last_received = message;
	reading = message
}

inline free_by_ioctl()
{
	d_step { expect_owner(receiver_holds); receiver_holds = false }
}

inline take()
{
	store(RECEIVER, TAKEN, next);
	store_head(RECEIVER, HEAD, next);
	if
#ifndef WITHOUT_VERDICT_ON_TAKE
	:: is_sealing ->
		is_sealed;
		if
		:: next <= final_head -> d_step { deliver(next); is_loan = true }
		:: else
		fi
#endif
	:: else -> d_step { deliver(next); is_loan = true }
	fi;
	next++
}

/* Another thread may make this check long after its store, when the slot is in use again. */
inline check_return(message)
{
	if
#ifndef WITHOUT_VERDICT_ON_RETURN
	:: is_sealing ->
		is_sealed;
		if
#ifdef WITHOUT_NUMBER_IN_VERDICT
		:: verdict != KEPT && verdict != MOVED -> free_by_ioctl()
#else
		:: verdict == message -> free_by_ioctl()
#endif
		:: else
		fi
#endif
	:: else
	fi
}

proctype receiver() provided (!is_dead[RECEIVER])
{
	byte next = 1, unchecked, freed;
	bool is_loan;

end:	do
	:: !reading && !is_sealing -> if :: load(RECEIVER, STAMP) == next -> take() :: else fi
	:: d_step {
		!reading && queued && !unchecked;
		receiver_holds = true;
		deliver(queued);
		queued = 0;
		is_loan = false
	}
	:: reading ->
		d_step {
			is_changed = load(RECEIVER, PAYLOAD) != reading;
			assert(!is_changed);
			freed = reading;
			reading = 0
		}
		if
		:: !is_loan -> free_by_ioctl()
		:: else ->
			store_release(RECEIVER, RETURNED, freed);
			if
			:: !unchecked -> unchecked = freed
			:: check_return(freed)
			fi
		fi;
		freed = 0
	:: unchecked -> check_return(unchecked); unchecked = 0
	od
}

inline read_tail()
{
	tail = memory[TAIL];
#ifndef WITHOUT_LOOK_PAST_TAIL
	tail = (memory[STAMP] == tail + 1 -> tail + 1 : tail)
#endif
}

inline read_receivers_words()
{
	taken = memory[TAKEN];
	is_held = taken && taken <= head && memory[RETURNED] != taken
}

proctype kernel()
{
	byte head, tail, lent, taken;
	bool is_held;

	if
	:: is_dead[SENDER] = true
	:: is_dead[RECEIVER] = true
	:: skip
	fi;
	is_sealing = true;
	/* The interrupts: at some point in each side's run, its store buffer is emptied. */
#ifndef WITHOUT_SENDERS_BARRIER
	full_barrier(SENDER);
#endif
#ifndef WITHOUT_RECEIVERS_BARRIER
	full_barrier(RECEIVER);
#endif

#ifdef WITHOUT_HEAD_FIRST
	read_tail();
	head = memory[HEAD];
#else
	head = memory[HEAD];
	read_tail();
#endif
#ifdef WITHOUT_LENT_FIRST
	read_receivers_words();
	lent = memory[LENT];
#else
	lent = memory[LENT];
	read_receivers_words();
#endif

	d_step {
		lent = (lent <= tail -> lent : 0);
		is_disputed = is_held && lent != taken;
		assert(!is_disputed);
		verdict = (is_held -> taken : (lent -> MOVED : KEPT));
		sender_holds = !lent;
		receiver_holds = is_held;
		queued = (lent > head -> lent : 0);
		final_head = head;
		final_tail = tail;
		is_sealed = true;

		expect_owner((!sender_uses || sender_holds) && (!reading || receiver_holds))
	}

	/* A side may also die while it asks for its verdict. */
	if
	:: is_dead[SENDER] = true
	:: is_dead[RECEIVER] = true
	:: skip
	fi
}

init {
	atomic {
		run store_buffer(SENDER);
		run store_buffer(RECEIVER);
		run sender();
		run receiver();
		run kernel()
	}

	timeout;
	d_step {
		/* A dead receiver takes with it at most the message that it was taking. */
		is_lost = last_sent > last_received && queued != last_sent &&
			  !(is_dead[RECEIVER] && final_head == last_sent);
		assert(!is_lost);
		is_leaked = sender_holds && !is_dead[SENDER] ||
			    receiver_holds && !is_dead[RECEIVER];
		assert(!is_leaked)
	}
}
