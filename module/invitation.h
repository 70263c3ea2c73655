/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_INVITATION_H
#define POOLMEM_INVITATION_H

#include <linux/fs.h>

/*
 * Makes a file for @client, which poll() waits for on @wait, and returns the descriptor
 * of an invitation to it. On failure the client is still the caller's.
 */
int poolmem_invitation_install(const struct file_operations *client_fops, void *client,
			       wait_queue_head_t *wait);

#endif
