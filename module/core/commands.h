/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_COMMANDS_H
#define POOLMEM_COMMANDS_H

#include "types.h"

long poolmem_command_run(struct poolmem_client *client, unsigned int number, void __user *argument);

#endif
