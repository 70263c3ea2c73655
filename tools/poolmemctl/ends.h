/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_ENDS_H
#define POOLMEMCTL_ENDS_H

#include "document.h"
#include "report.h"

/* A row for each end of a channel and each process that has it open. */
struct json_object *describe_ends(const struct report *report);

#endif
