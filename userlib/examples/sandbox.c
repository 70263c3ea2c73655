// SPDX-License-Identifier: MIT
/*
 * A worker that seccomp confines, with an invitation and a limit. It allocates all that it can,
 * sends it to the host, and is then killed for opening a file. The host keeps the results.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/poolmem.h>
#include <linux/seccomp.h>
#include <poolmem.h>

#define RESULT_SIZE	(1 << 20)
#define LIMIT		(4 * RESULT_SIZE)

#if defined(__x86_64__)
#define ARCHITECTURE	AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE	AUDIT_ARCH_AARCH64
#elif defined(__i386__)
#define ARCHITECTURE	AUDIT_ARCH_I386
#else
#error "Name this architecture's AUDIT_ARCH here."
#endif

#ifdef SYS_mmap2
#define MMAP_CALL	SYS_mmap2
#else
#define MMAP_CALL	SYS_mmap
#endif

#define LOAD(field)	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action)	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define IF(value)	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1)
#define UNLESS(value)	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0)

/* Leaves memory management, and poolmem's ioctls alone. */
static void confine(void)
{
	struct sock_filter rules[] = {
		LOAD(arch),
		UNLESS(ARCHITECTURE), RETURN(KILL_PROCESS),
		LOAD(nr),
		IF(MMAP_CALL), RETURN(ALLOW),
		IF(SYS_mprotect), RETURN(ALLOW),
		IF(SYS_munmap), RETURN(ALLOW),
		IF(SYS_brk), RETURN(ALLOW),
		IF(SYS_close), RETURN(ALLOW),
		IF(SYS_futex), RETURN(ALLOW),
		IF(SYS_exit_group), RETURN(ALLOW),
		UNLESS(SYS_ioctl), RETURN(KILL_PROCESS),
		LOAD(args[1]),
		BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, _IOC_TYPESHIFT),
		IF(POOLMEM_IOC_TYPE), RETURN(ALLOW),
		RETURN(KILL_PROCESS),
	};
	const struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		err(1, "seccomp");
}

static int work(int invitation, int results)
{
	struct poolmem *pool = poolmem_accept(invitation, NULL);
	struct poolmem_message m = { .length = RESULT_SIZE };

	if (!pool)
		err(1, "poolmem_accept");
	confine();

	/* A buffer stays charged to the worker after it is sent, until the host frees it. */
	while ((m.buffer = poolmem_alloc(pool, RESULT_SIZE))) {
		memset(m.buffer, 'a' + m.tag++, RESULT_SIZE);
		if (poolmem_send(pool, results, &m, 1, 0) != 1)
			return 1;
	}
	return errno != ENOMEM || open("/dev/null", O_RDONLY) < 0;
}

/* exec closes the host's own client, so the worker has only what it is given. */
static pid_t start_worker(int invitation, int results)
{
	char invitation_text[16], results_text[16];
	const pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;

	/* The copies are not close-on-exec. */
	snprintf(invitation_text, sizeof(invitation_text), "%d", dup(invitation));
	snprintf(results_text, sizeof(results_text), "%d", dup(results));
	execl("/proc/self/exe", "worker", invitation_text, results_text, NULL);
	err(1, "exec");
}

int main(int argc, char **argv)
{
	const struct poolmem_invite_options terms = { .limit = LIMIT };
	int ends[2], invitation, status;
	struct poolmem_message m;
	struct poolmem *pool;
	pid_t worker;

	if (argc == 3)
		return work(atoi(argv[1]), atoi(argv[2]));

	/* The worker can read and write the whole pool, so it gets one of its own. */
	pool = poolmem_open(NULL, O_RDWR, NULL);
	if (!pool || poolmem_channel_pair(pool, ends, 0, NULL))
		err(1, "poolmem");
	invitation = poolmem_invite(pool, O_RDWR, &terms);
	if (invitation < 0)
		err(1, "poolmem_invite");
	worker = start_worker(invitation, ends[1]);
	close(invitation);
	close(ends[1]);

	if (waitpid(worker, &status, 0) < 0)
		err(1, "waitpid");
	printf("worker: %s\n", WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "exited");
	while (poolmem_recv(pool, ends[0], &m, 1, 0) == 1) {
		printf("result: %zu bytes of %c\n", m.length, *(const char *)m.buffer);
		poolmem_free(pool, m.buffer);
	}
	poolmem_close(pool);
}
