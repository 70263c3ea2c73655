// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files under poolmem/ in debugfs.
 *
 * Opening one takes a report, and reading prints it. So a reader sees one state
 * and keeps no pool alive, and a pool's last close never waits for a reader.
 */

#include <linux/debugfs.h>
#include <linux/module.h>

#include "debugfs.h"
#include "pool/registry.h"
#include "report/check.h"
#include "report/report.h"
#include "tables.h"

struct reader {
	const struct poolmem_table *table;
	struct poolmem_vector report;
};

static struct dentry *root;

/* Position 0 is the heading, and the records of one type are all as long. */
static void *row_start(struct seq_file *seq, loff_t *position)
{
	const struct reader *reader = seq->private;
	const struct poolmem_record *first = reader->report.data;

	if (!*position)
		return SEQ_START_TOKEN;
	if (!reader->report.length || (u64)*position > reader->report.length / first->length)
		return NULL;
	return reader->report.data + (*position - 1) * first->length;
}

static void *row_next(struct seq_file *seq, void *row, loff_t *position)
{
	cond_resched();
	++*position;
	return row_start(seq, position);
}

static void row_stop(struct seq_file *seq, void *row)
{
}

static int row_show(struct seq_file *seq, void *row)
{
	const struct reader *reader = seq->private;

	if (row == SEQ_START_TOKEN)
		seq_puts(seq, reader->table->heading);
	else
		reader->table->print_row(seq, row);
	return 0;
}

static const struct seq_operations row_ops = {
	.start = row_start,
	.next = row_next,
	.stop = row_stop,
	.show = row_show,
};

/* A pool's folder is named by its id. */
static struct poolmem_pool *get_pool(const struct file *file)
{
	u32 id;
	int err = kstrtou32(file->f_path.dentry->d_parent->d_name.name, 10, &id);

	return err ? ERR_PTR(err) : poolmem_registry_get(id);
}

static int take_report(struct reader *reader, const struct file *file)
{
	struct poolmem_pool *pool;
	int err;

	if (reader->table == &poolmem_summary_table)
		return poolmem_report_pools(NULL, &reader->report);

	pool = get_pool(file);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	err = poolmem_report_pool(pool, BIT(reader->table->type), &reader->report);
	poolmem_pool_put(pool);
	return err;
}

static int table_release(struct inode *inode, struct file *file)
{
	struct reader *reader = ((struct seq_file *)file->private_data)->private;

	poolmem_vector_free(&reader->report);
	return seq_release_private(inode, file);
}

static int table_open(struct inode *inode, struct file *file)
{
	struct reader *reader = __seq_open_private(file, &row_ops, sizeof(*reader));
	int err;

	if (!reader)
		return -ENOMEM;

	reader->table = inode->i_private;
	err = take_report(reader, file);
	if (err)
		table_release(inode, file);
	return err;
}

static const struct file_operations table_fops = {
	.owner = THIS_MODULE,
	.open = table_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = table_release,
};

static int check_show(struct seq_file *seq, void *unused)
{
	struct poolmem_pool *pool = get_pool(seq->file);

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	seq_printf(seq, "structure: %s\n", poolmem_check_structure(pool) ?: "ok");
	seq_printf(seq, "balance: %s\n", poolmem_check_balance(pool) ?: "ok");
	poolmem_pool_put(pool);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(check);

static void add_table(struct dentry *folder, const struct poolmem_table *table)
{
	debugfs_create_file_unsafe(table->name, 0400, folder, (void *)table, &table_fops);
}

static void *add_folder(u32 pool_id)
{
	const struct poolmem_table *table;
	char name[sizeof("4294967295")];
	struct dentry *folder;

	snprintf(name, sizeof(name), "%u", pool_id);
	folder = debugfs_create_dir(name, root);
	for (table = poolmem_pool_tables; table->name; table++)
		add_table(folder, table);
	debugfs_create_file_unsafe("check", 0400, folder, NULL, &check_fops);
	return folder;
}

static void remove_folder(void *folder)
{
	debugfs_remove(folder);
}

static const struct poolmem_registry_observer observer = {
	.add = add_folder,
	.remove = remove_folder,
};

void poolmem_debugfs_init(void)
{
	root = debugfs_create_dir(KBUILD_MODNAME, NULL);
	add_table(root, &poolmem_summary_table);
	poolmem_registry_observe(&observer);
}

void poolmem_debugfs_exit(void)
{
	debugfs_remove(root);
}
