// SPDX-License-Identifier: GPL-2.0-only
/* Who was last refused memory. The pool remembers, since a refused program often exits. */

#include "pool/refusals.h"

void poolmem_refusals_init(struct poolmem_refusals *refusals)
{
	spin_lock_init(&refusals->lock);
}

void poolmem_refusals_destroy(struct poolmem_refusals *refusals)
{
	while (refusals->count)
		put_pid(refusals->latest[--refusals->count].identity.pid);
}

/* The caller's entry, or else an unused one, or else the oldest. */
static unsigned int choose_entry(struct poolmem_refusals *refusals, u32 client)
{
	unsigned int i;

	for (i = 0; i < refusals->count; i++)
		if (refusals->latest[i].client == client &&
		    refusals->latest[i].identity.pid == task_tgid(current))
			return i;

	if (refusals->count < POOLMEM_MAX_REFUSALS)
		refusals->count++;
	refusals->latest[refusals->count - 1].count = 0;
	return refusals->count - 1;
}

void poolmem_refusals_note(struct poolmem_refusals *refusals, u32 client, const char *label,
			   u64 bytes, int err)
{
	struct poolmem_refusal *latest = refusals->latest, entry;
	unsigned int i;

	if (!poolmem_is_refusal(err))
		return;

	spin_lock(&refusals->lock);
	i = choose_entry(refusals, client);
	entry = latest[i];
	memmove(latest + 1, latest, i * sizeof(*latest));

	poolmem_identity_set_current(&entry.identity);
	strscpy_pad(entry.identity.label, label, sizeof(entry.identity.label));
	entry.client = client;
	entry.error = -err;
	entry.count++;
	entry.bytes = bytes;
	entry.at_ns = ktime_get_ns();
	latest[0] = entry;
	spin_unlock(&refusals->lock);
}
