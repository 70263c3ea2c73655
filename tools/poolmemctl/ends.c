// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who has each end of each channel.
 *
 * The kernel knows only who used an end last. A process that has merely inherited it
 * holds off end-of-file all the same, so this looks through every process's descriptors.
 */

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "ends.h"
#include "holder.h"
#include "units.h"

#define END_LINK	"anon_inode:[poolmem-channel]"

/* False if the file is gone, or not ours to read. */
static bool read_proc_file(uint64_t pid, const char *name, char *text, size_t size)
{
	scoped_text path = formatted("/proc/%ju/%s", (uintmax_t)pid, name);
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	text[MAX(length, 0)] = '\0';
	return length > 0;
}

static uint64_t number_after(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

static char *key_of(uint64_t channel, uint64_t end)
{
	return formatted("%ju/%ju", (uintmax_t)channel, (uintmax_t)end);
}

/* @openers has a list of pids for each end's key. */
static void note_descriptor(struct json_object *openers, uint64_t pool, uint64_t pid,
			    const char *descriptor)
{
	scoped_text name = formatted("fdinfo/%s", descriptor);
	scoped_text key = NULL;
	struct json_object *pids;
	char info[512];

	if (!read_proc_file(pid, name, info, sizeof(info)) ||
	    number_after(info, "poolmem-pool:") != pool)
		return;

	key = key_of(number_after(info, "poolmem-channel:"), number_after(info, "poolmem-end:"));
	pids = get(openers, key) ?: put(openers, key, new_list());
	if (!length_of(pids) ||
	    get_number(json_object_array_get_idx(pids, length_of(pids) - 1), "pid") != pid)
		put_number(append(pids, new_object()), "pid", pid);
}

static void search_process(struct json_object *openers, uint64_t pool, uint64_t pid)
{
	scoped_text path = formatted("/proc/%ju/fd", (uintmax_t)pid);
	DIR *descriptors = opendir(path);
	const struct dirent *entry;

	if (!descriptors)
		return;
	while ((entry = readdir(descriptors))) {
		char link[sizeof(END_LINK) + 1] = "";

		if (readlinkat(dirfd(descriptors), entry->d_name, link, sizeof(link) - 1) > 0 &&
		    !strcmp(link, END_LINK))
			note_descriptor(openers, pool, pid, entry->d_name);
	}
	closedir(descriptors);
}

static struct json_object *find_openers(uint64_t pool)
{
	struct json_object *openers = new_object();
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	uint64_t pid;

	if (!processes)
		return openers;
	while ((entry = readdir(processes)))
		if (parse_number(entry->d_name, &pid))
			search_process(openers, pool, pid);
	closedir(processes);
	return openers;
}

static struct poolmem_owner owner_with_pid(uint64_t pid)
{
	struct poolmem_owner owner = { .pid = (int32_t)pid };
	char command[sizeof(owner.command) + 1];

	/* The file ends with a newline, and the name may have others. */
	if (read_proc_file(pid, "comm", command, sizeof(command)) && *command)
		memcpy(owner.command, command, strlen(command) - 1);
	return owner;
}

static const char *channel_name(const struct report *report, uint64_t id)
{
	for (uint32_t i = 0; i < report_count(report, CHANNEL); i++) {
		const struct poolmem_channel_record *channel = report_at(report, CHANNEL, i);

		if (channel->id == id && channel->name[0])
			return channel->name;
	}
	return NULL;
}

static void add_row(struct json_object *rows, const struct poolmem_end_record *end,
		    const char *name, const struct poolmem_owner *owner, const char *state)
{
	struct json_object *row = append(rows, new_object());

	put_number(row, "channel", end->channel);
	put_text(row, "name", name);
	put_number(row, "id", end->id);
	put_text(row, "role", end->flags & POOLMEM_END_SEND ? "sender" : "receiver");
	put_text(row, "state", state);
	put_owner(row, owner);
}

static void add_rows(struct json_object *rows, const struct poolmem_end_record *end,
		     const char *name, const struct json_object *openers)
{
	scoped_text key = key_of(end->channel, end->id);
	const struct json_object *pids = get(openers, key), *opener;

	if (!pids) {
		add_row(rows, end, name, &end->owner, "unseen");
		return;
	}
	for_each_item(opener, pids) {
		const struct poolmem_owner other = owner_with_pid(get_number(opener, "pid"));

		if (other.pid == end->owner.pid)
			add_row(rows, end, name, &end->owner, "user");
		else
			add_row(rows, end, name, &other, "open");
	}
}

struct json_object *describe_ends(const struct report *report)
{
	const struct poolmem_pool_record *pool = report_at(report, POOL, 0);
	struct json_object *rows = new_list(), *openers;

	if (!report_count(report, END))
		return rows;

	openers = find_openers(pool->id);
	for (uint32_t i = 0; i < report_count(report, END); i++) {
		const struct poolmem_end_record *end = report_at(report, END, i);

		add_rows(rows, end, channel_name(report, end->channel), openers);
	}
	json_object_put(openers);
	return rows;
}
