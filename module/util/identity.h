/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_UTIL_IDENTITY_H
#define POOLMEM_UTIL_IDENTITY_H

#include "types.h"

/* Who is behind a client or an account, for reports. */
struct poolmem_identity {
	struct pid *pid;
	char command[POOLMEM_COMMAND_SIZE];
	char label[POOLMEM_LABEL_SIZE];
};

static inline void poolmem_identity_set_current(struct poolmem_identity *identity)
{
	put_pid(identity->pid);
	identity->pid = get_pid(task_tgid(current));
	strscpy_pad(identity->command, current->group_leader->comm, sizeof(identity->command));
}

static inline void poolmem_identity_copy(struct poolmem_identity *to,
					 const struct poolmem_identity *from)
{
	put_pid(to->pid);
	*to = *from;
	get_pid(to->pid);
}

static inline void poolmem_identity_describe(const struct poolmem_identity *identity,
					     struct poolmem_owner *owner)
{
	owner->pid = pid_vnr(identity->pid);
	memcpy(owner->command, identity->command, sizeof(owner->command));
	memcpy(owner->label, identity->label, sizeof(owner->label));
}

#endif
