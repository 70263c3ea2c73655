/* SPDX-License-Identifier: MIT */
#ifndef PM_INVITE_H
#define PM_INVITE_H

#include "handle.h"

/* Trades the invitation in a new handle for its client. A failure changes nothing. */
int pm_invitation_use(struct poolmem *pool);

#endif
