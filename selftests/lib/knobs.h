/* SPDX-License-Identifier: GPL-2.0-only */
/* Settings of the whole machine, which a test changes and puts back. */
#ifndef SELFTESTS_KNOBS_H
#define SELFTESTS_KNOBS_H

#include "common.h"

#define MODULE_KNOB(name) "/sys/module/poolmem/parameters/" name

/* The path must stay valid until knobs_restore(). */
void knob_set(const char *path, const char *value);
void knob_set_number(const char *path, uint64_t value);
void knobs_restore(void);

#endif
