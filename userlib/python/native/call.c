// SPDX-License-Identifier: MIT
/* What all calls share: deadlines, signals and errors. */

#include "native.h"

#include <math.h>
#include <poll.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

/* A converter for "O&". A timeout that is not positive needs no look at the clock. */
int deadline_from_timeout(PyObject *timeout, void *deadline)
{
	const double seconds = timeout == Py_None ? INFINITY : PyFloat_AsDouble(timeout);

	if (isnan(seconds))
		PyErr_SetString(PyExc_ValueError, "the timeout is not a number");
	*(double *)deadline = seconds > 0 && isfinite(seconds) ? now() + seconds : seconds;
	return !PyErr_Occurred();
}

/* Rounds up, so that no wait ends early. One too long for an int lasts for ever. */
int deadline_left_ms(double deadline)
{
	const double left = deadline > 0 ? (deadline - now()) * 1000 : 0;

	if (left <= 0)
		return 0;
	return left < INT_MAX - 1 ? (int)left + 1 : -1;
}

/* After a failed call: true if a signal ended it and its handler raised nothing. */
bool call_was_interrupted(void)
{
	return errno == EINTR && !PyErr_CheckSignals();
}

/* Returns 1 if the descriptor is ready, 0 at the deadline, or -1 with an exception. */
int wait_for_descriptor(int fd, short events, double deadline)
{
	struct pollfd request = { .fd = fd, .events = events };
	int ready;

	/* A signal that came before the wait would not end it. */
	if (PyErr_CheckSignals())
		return -1;
	do {
		PyThreadState *thread = PyEval_SaveThread();

		ready = poll(&request, 1, deadline_left_ms(deadline));
		PyEval_RestoreThread(thread);
	} while (ready < 0 && call_was_interrupted());
	if (ready < 0)
		raise_errno();
	return ready;
}

/* Keeps an exception that a signal's handler has raised. */
PyObject *raise_errno(void)
{
	if (PyErr_Occurred())
		return NULL;
	if (errno == EAGAIN)
		errno = ETIMEDOUT;
	return PyErr_SetFromErrno(PyExc_OSError);
}

void object_free(void *object)
{
	PyTypeObject *type = Py_TYPE((PyObject *)object);

	((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
	Py_DECREF(type);
}
