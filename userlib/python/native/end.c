// SPDX-License-Identifier: MIT
/*
 * End: one end of a channel. Messages move without blocking and under the GIL, so that a fork
 * never sees a reference that no object owns. Only the waits between attempts release it.
 */

#include "native.h"

#include <poll.h>

struct end {
	PyObject object;
	struct handle *handle;	/* NULL once it is closed */
	int fd;
	unsigned int waiters;	/* the descriptor stays open for them, lest its number be reused */
	pid_t process;		/* that the waiters are threads of */
};

/* Takes over the descriptor, even if it fails. */
static PyObject *wrap(struct handle *handle, int fd)
{
	struct end *end;

	if (fd < 0)
		return raise_errno();
	end = (struct end *)PyType_GenericAlloc(end_type, 0);
	if (!end) {
		close(fd);
		return NULL;
	}
	end->handle = (struct handle *)Py_NewRef(&handle->object);
	end->fd = fd;
	return &end->object;
}

PyObject *end_open(struct handle *handle, PyObject *args)
{
	struct poolmem_channel_options options = {};
	const char *name;
	int flags;

	if (!PyArg_ParseTuple(args, "siII|KKz", &name, &flags, &options.depth, &options.flags,
			      &options.max_bytes, &options.history, &options.type))
		return NULL;
	return wrap(handle, poolmem_channel_open(handle->pool, name, flags, &options));
}

PyObject *end_pair(struct handle *handle, PyObject *args)
{
	struct poolmem_channel_options options = {};
	PyObject *receiver;
	int fds[2];

	if (!PyArg_ParseTuple(args, "II|KKz", &options.depth, &options.flags, &options.max_bytes,
			      &options.history, &options.type))
		return NULL;
	if (poolmem_channel_pair(handle->pool, fds, 0, &options))
		return raise_errno();
	receiver = wrap(handle, fds[0]);
	if (receiver)
		return Py_BuildValue("NN", receiver, wrap(handle, fds[1]));
	close(fds[1]);
	return NULL;
}

PyObject *end_adopt(struct handle *handle, PyObject *args)
{
	int fd;

	if (!PyArg_ParseTuple(args, "i", &fd))
		return NULL;
	return wrap(handle, fcntl(fd, F_SETFD, FD_CLOEXEC) ? -1 : fd);
}

static void forget_parents_waiters(struct end *end)
{
	const pid_t process = getpid();

	if (end->process != process)
		end->waiters = 0;
	end->process = process;
}

static void close_if_unused(struct end *end)
{
	if (end->handle || end->waiters || end->fd < 0)
		return;
	close(end->fd);
	end->fd = -1;
}

static void shut(struct end *end)
{
	forget_parents_waiters(end);
	Py_CLEAR(end->handle);
	close_if_unused(end);
}

static PyObject *end_close(struct end *end, PyObject *Py_UNUSED(unused))
{
	shut(end);
	return Py_NewRef(Py_None);
}

static void end_dealloc(struct end *end)
{
	shut(end);
	object_free(end);
}

static bool check_open(const struct end *end)
{
	if (!end->handle)
		PyErr_SetString(PyExc_OSError, "the channel is closed");
	return end->handle;
}

static void begin_wait(struct end *end)
{
	forget_parents_waiters(end);
	end->waiters++;
}

static void finish_wait(struct end *end)
{
	end->waiters -= !!end->waiters;
	close_if_unused(end);
}

static int wait_on(struct end *end, short events, double deadline)
{
	int ready;

	begin_wait(end);
	ready = wait_for_descriptor(end->fd, events, deadline);
	finish_wait(end);
	return ready;
}

/* After a failed attempt: true if it is time for another, or else false with an exception. */
static bool wait_to_retry(struct end *end, short events, double deadline)
{
	if (errno == EAGAIN && deadline_left_ms(deadline)) {
		if (wait_on(end, events, deadline) > 0)
			return check_open(end);
		errno = ETIMEDOUT;
	}
	raise_errno();
	return false;
}

static int block_or_none(PyObject *object, void *block)
{
	*(PyObject **)block = object == Py_None ? NULL : object;
	if (object == Py_None || PyObject_TypeCheck(object, block_type))
		return 1;
	PyErr_SetString(PyExc_TypeError, "expected a block or None");
	return 0;
}

/* The block keeps its own reference. */
static PyObject *end_send(struct end *end, PyObject *args)
{
	struct poolmem_message m = {};
	struct block *block;
	double deadline;

	if (!PyArg_ParseTuple(args, "O&nKO&", block_or_none, &block, &m.length, &m.tag,
			      deadline_from_timeout, &deadline) || !check_open(end))
		return NULL;
	if (block && block->handle != end->handle)
		return PyErr_Format(PyExc_ValueError, "the buffer is from another Pool object");
	m.buffer = block ? block->address : NULL;
	while (poolmem_send(end->handle->pool, end->fd, &m, 1, POOLMEM_KEEP | POOLMEM_DONTWAIT) < 0)
		if (!wait_to_retry(end, POLLOUT, deadline))
			return NULL;
	return Py_NewRef(Py_None);
}

static PyObject *end_recv(struct end *end, PyObject *timeout)
{
	struct poolmem_message m;
	double deadline;
	ssize_t count;

	if (!deadline_from_timeout(timeout, &deadline) || !check_open(end))
		return NULL;
	while ((count = poolmem_recv(end->handle->pool, end->fd, &m, 1, POOLMEM_DONTWAIT)) < 0)
		if (!wait_to_retry(end, POLLIN, deadline))
			return NULL;
	if (!count)
		return PyErr_Format(PyExc_EOFError, "the channel's last sender has left");
	if (!m.buffer)
		return Py_BuildValue("OiK", Py_None, 0, m.tag);
	return Py_BuildValue("NnK", block_adopt(end->handle, m.buffer, m.length), m.length, m.tag);
}

static PyObject *end_poll(struct end *end, PyObject *args)
{
	double deadline;
	short events;
	int ready;

	if (!PyArg_ParseTuple(args, "hO&", &events, deadline_from_timeout, &deadline) ||
	    !check_open(end))
		return NULL;
	ready = wait_on(end, events, deadline);
	return ready < 0 ? NULL : PyBool_FromLong(ready);
}

static PyObject *end_drain(struct end *end, PyObject *timeout)
{
	struct handle *handle;
	PyObject *result;
	double deadline;
	int failed;

	if (!deadline_from_timeout(timeout, &deadline) || !check_open(end))
		return NULL;
	handle = (struct handle *)Py_NewRef(&end->handle->object);
	begin_wait(end);
	do {
		PyThreadState *thread = PyEval_SaveThread();

		failed = poolmem_channel_drain(handle->pool, end->fd, deadline_left_ms(deadline));
		PyEval_RestoreThread(thread);
	} while (failed && call_was_interrupted());
	result = failed ? raise_errno() : Py_NewRef(Py_None);
	finish_wait(end);
	Py_DECREF(&handle->object);
	return result;
}

static PyObject *end_status(struct end *end, PyObject *Py_UNUSED(unused))
{
	struct poolmem_channel_status status;

	if (!check_open(end))
		return NULL;
	if (poolmem_channel_status(end->handle->pool, end->fd, &status))
		return raise_errno();
	return Py_BuildValue("KKKK", status.senders, status.receivers, status.queued,
			     status.dropped);
}

static PyObject *end_fileno(struct end *end, PyObject *Py_UNUSED(unused))
{
	return check_open(end) ? PyLong_FromLong(end->fd) : NULL;
}

PyType_Spec end_spec = {
	.name = "poolmem._native.End",
	.basicsize = sizeof(struct end),
	.flags = SEALED_TYPE,
	.slots = (PyType_Slot[]) {
		{ Py_tp_dealloc, end_dealloc },
		{ Py_tp_methods, (PyMethodDef[]) {
			{ "send", (PyCFunction)end_send, METH_VARARGS, NULL },
			{ "recv", (PyCFunction)end_recv, METH_O, NULL },
			{ "poll", (PyCFunction)end_poll, METH_VARARGS, NULL },
			{ "drain", (PyCFunction)end_drain, METH_O, NULL },
			{ "status", (PyCFunction)end_status, METH_NOARGS, NULL },
			{ "fileno", (PyCFunction)end_fileno, METH_NOARGS, NULL },
			{ "close", (PyCFunction)end_close, METH_NOARGS, NULL },
			{}
		} },
		{ Py_tp_members, (PyMemberDef[]) {
			{ "handle", T_OBJECT, offsetof(struct end, handle), READONLY, NULL },
			{}
		} },
		{}
	},
};
