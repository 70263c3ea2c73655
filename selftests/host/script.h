/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HOST_SCRIPT_H
#define HOST_SCRIPT_H

#include <stddef.h>
#include <stdint.h>

/*
 * Reads any bytes as operations, and does each to a pool and to the model.
 * It aborts where they differ, and if the pool leaves any memory behind.
 */
void run_script(const uint8_t *script, size_t length);

#endif
