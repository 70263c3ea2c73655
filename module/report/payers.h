/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REPORT_PAYERS_H
#define POOLMEM_REPORT_PAYERS_H

#include "os/backing.h"
#include "util/vector.h"

void poolmem_report_payers(struct poolmem_backing *backing, struct poolmem_vector *out);

#endif
