// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading, and the module's parameters. */

#include <linux/module.h>
#include <linux/moduleparam.h>

#include "debugfs.h"
#include "device.h"
#include "os/io.h"
#include "os/shmem.h"
#include "shrinker.h"
#include "util/settings.h"
#include "util/work.h"

/* Below this, no count that a setting caps can overflow. */
#define MAX_SETTING	(1U << 30)

static int set_setting(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 0, MAX_SETTING);
}

static const struct kernel_param_ops setting_ops = {
	.set = set_setting,
	.get = param_get_uint,
};

#define SETTING(name, description)						\
	module_param_cb(name, &setting_ops, &poolmem_settings.name, 0644);	\
	MODULE_PARM_DESC(name, description)

SETTING(max_pools, "Pools that one user may have created");
SETTING(max_clients, "Open clients of one pool");
SETTING(max_accounts, "Accounts in one pool");
SETTING(max_channels, "Channels in one pool");
SETTING(max_links, "Links in one pool");
SETTING(max_caches, "Thread caches of one client");
SETTING(max_references, "References that one client may hold");
SETTING(cache_mib, "MiB that a thread may cache, unless it has recently used more");
SETTING(depot_mib, "MiB that a client may keep of what overflows from its caches");
SETTING(lane_after, "Messages between two threads before they get a lane; 0 for never");
SETTING(idle_ms, "Milliseconds that free memory stays resident");

static int __init poolmem_init(void)
{
	int err;

	poolmem_workqueue = alloc_workqueue(KBUILD_MODNAME,
					    WQ_UNBOUND | WQ_FREEZABLE | WQ_MEM_RECLAIM, 0);
	if (!poolmem_workqueue)
		return -ENOMEM;

	poolmem_io_init();
	err = poolmem_backing_init();
	if (err)
		goto destroy_workqueue;
	err = poolmem_shrinker_init();
	if (err)
		goto exit_backing;
	poolmem_debugfs_init();
	err = misc_register(&poolmem_device);
	if (!err)
		return 0;

	poolmem_debugfs_exit();
	poolmem_shrinker_exit();
exit_backing:
	poolmem_backing_exit();
destroy_workqueue:
	destroy_workqueue(poolmem_workqueue);
	return err;
}

static void __exit poolmem_exit(void)
{
	misc_deregister(&poolmem_device);
	poolmem_debugfs_exit();
	poolmem_shrinker_exit();
	poolmem_backing_exit();
	poolmem_io_exit();
	destroy_workqueue(poolmem_workqueue);
}

module_init(poolmem_init);
module_exit(poolmem_exit);

MODULE_DESCRIPTION("Pooled allocator for shared buffers");
MODULE_LICENSE("GPL");
