// SPDX-License-Identifier: GPL-2.0-only
/* The whole terminal, which is given back however the program stops. */

#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "screen.h"

/* The alternate screen, with no cursor and no wrapping. */
#define ENTER		"\033[?1049h\033[?25l\033[?7l"
#define LEAVE		"\033[?7h\033[?25h\033[?1049l"
#define HOME		"\033[H"
#define CLEAR_LINE	"\033[K"
#define CLEAR_BELOW	"\033[J"
#define USUAL_ROWS	24

static struct termios saved;
static bool has_keyboard;
static int signals;

static void enter(void)
{
	has_keyboard = !tcgetattr(STDIN_FILENO, &saved);
	if (has_keyboard) {
		struct termios single_keys = saved;

		single_keys.c_lflag &= ~(ICANON | ECHO);
		single_keys.c_cc[VMIN] = 1;
		tcsetattr(STDIN_FILENO, TCSANOW, &single_keys);
	}
	fputs(ENTER, stdout);
}

static void leave(void)
{
	fputs(LEAVE, stdout);
	fflush(stdout);
	if (has_keyboard)
		tcsetattr(STDIN_FILENO, TCSANOW, &saved);
}

/* An error printed on the alternate screen would vanish with it, so stderr waits for this. */
static void leave_for_good(void)
{
	leave();
	fflush(stderr);
}

bool screen_open(void)
{
	static const int handled[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH };
	static char messages[BUFSIZ];
	sigset_t set;
	size_t i;

	if (!isatty(STDOUT_FILENO) || !strcmp(getenv("TERM") ?: "", "dumb"))
		return false;

	sigemptyset(&set);
	for (i = 0; i < ARRAY_SIZE(handled); i++)
		sigaddset(&set, handled[i]);
	signals = signalfd(-1, &set, SFD_CLOEXEC);
	if (signals < 0)
		fail(STATUS_FAILED, "cannot watch for signals: %m");
	sigprocmask(SIG_BLOCK, &set, NULL);
	setvbuf(stderr, messages, _IOFBF, sizeof(messages));
	atexit(leave_for_good);
	enter();
	return true;
}

unsigned int screen_rows(void)
{
	struct winsize size = {};

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return size.ws_row ?: USUAL_ROWS;
}

void screen_draw(const char *text)
{
	unsigned int rows = screen_rows();

	fputs(HOME, stdout);
	while (*text && rows--) {
		const int length = strcspn(text, "\n");

		printf(CLEAR_LINE "%.*s%s", length, text, rows ? "\n" : "");
		text += length + !!text[length];
		if (!*text && rows)
			fputs(CLEAR_BELOW, stdout);
	}
}

static bool take_signal(void)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) != sizeof(info))
		return false;
	if (info.ssi_signo != SIGTSTP)
		return info.ssi_signo == SIGWINCH;
	leave();
	raise(SIGSTOP);
	enter();
	return true;
}

bool screen_wait(int ms)
{
	struct pollfd events[] = {
		{ .fd = signals, .events = POLLIN },
		{ .fd = has_keyboard ? STDIN_FILENO : -1, .events = POLLIN },
	};
	char keys[64];
	ssize_t count;

	if (poll(events, ARRAY_SIZE(events), ms) <= 0)
		return true;
	if (events[0].revents)
		return take_signal();
	count = read(STDIN_FILENO, keys, sizeof(keys));
	return count > 0 && !memchr(keys, 'q', count);
}
