/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Shared memory behind one store buffer for each of two CPUs.
 *
 * A store waits in its CPU's buffer, where only that CPU sees it. Stores to
 * different words may leave in any order, but a release leaves after all that
 * came before it. That allows what x86 does and more. Loads are not reordered,
 * so the model takes the acquires for granted.
 *
 * Define WORDS and PENDING_STORES before including this.
 */

#define THREAD	0
#define KERNEL	1

byte memory[WORDS];
chan pending[2] = [PENDING_STORES] of { byte, byte, bool };	/* word, value, is a release */

/* The last value that each CPU has stored in each word, plus one, while that is pending. */
byte newest[2 * WORDS];
#define own(cpu, word)	newest[(cpu) * WORDS + (word)]

#define load(cpu, word)	(own(cpu, word) -> own(cpu, word) - 1 : memory[word])

#define store(cpu, word, value)		buffer_store(cpu, word, value, false)
#define store_release(cpu, word, value)	buffer_store(cpu, word, value, true)
#define full_barrier(cpu)		empty(pending[cpu])

inline buffer_store(cpu, word, value, is_release)
{
	d_step {
		nfull(pending[cpu]);
		pending[cpu] ! word, value, is_release;
		own(cpu, word) = value + 1
	}
}

inline write_back(cpu, word, value)
{
	memory[word] = value;
	own(cpu, word) = (pending[cpu] ?? [eval(word), _, _] -> own(cpu, word) : 0);
	word = 0;
	value = 0
}

/* Is the word's oldest pending store free to pass those before it? */
#define may_pass(cpu, word) \
	(pending[cpu] ?? [eval(word), _, false] && !(pending[cpu] ?? [eval(word), _, true]))

inline pass(cpu, chosen)
{
	d_step {
		chosen < WORDS && may_pass(cpu, chosen);
		word = chosen;
		pending[cpu] ?? eval(word), value, false;
		write_back(cpu, word, value)
	}
}

proctype store_buffer(bit cpu)
{
	byte word, value;

end:	do
	:: d_step { pending[cpu] ? word, value, _; write_back(cpu, word, value) }
	:: pass(cpu, 0)
	:: pass(cpu, 1)
	:: pass(cpu, 2)
	:: pass(cpu, 3)
	:: pass(cpu, 4)
	:: pass(cpu, 5)
	:: pass(cpu, 6)
	od
}

/* client->lock. Releasing it publishes what was stored under it; taking it is no barrier. */
bool is_locked;

inline lock()
{
	d_step { !is_locked; is_locked = true }
}

inline unlock(cpu)
{
	d_step { empty(pending[cpu]); is_locked = false }
}
