// SPDX-License-Identifier: MIT
/* Handle: one client of a pool, which is closed when nothing refers to it any more. */

#include "native.h"

#include <stdlib.h>
#include <sys/ioctl.h>

#include <linux/poolmem.h>

static PyObject *wrap(struct poolmem *pool)
{
	struct handle *handle;

	if (!pool)
		return raise_errno();
	handle = (struct handle *)PyType_GenericAlloc(handle_type, 0);
	if (handle)
		handle->pool = pool;
	else
		poolmem_close(pool);
	return (PyObject *)handle;
}

static void handle_dealloc(struct handle *handle)
{
	if (handle->weak_references)
		PyObject_ClearWeakRefs(&handle->object);
	poolmem_close(handle->pool);
	object_free(handle);
}

PyObject *handle_open(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct poolmem_options options = {};
	struct poolmem *pool;
	const char *path;
	double deadline;
	int flags;

	if (!PyArg_ParseTuple(args, "ziIIKKKKzO&", &path, &flags, &options.flags, &options.mode,
			      &options.budget, &options.range, &options.limit, &options.guarantee,
			      &options.label, deadline_from_timeout, &deadline))
		return NULL;
	do {
		PyThreadState *thread = PyEval_SaveThread();

		options.wait_ms = deadline_left_ms(deadline);
		pool = poolmem_open(path, flags, &options);
		PyEval_RestoreThread(thread);
	} while (!pool && call_was_interrupted());
	return wrap(pool);
}

PyObject *handle_accept(PyObject *Py_UNUSED(module), PyObject *args)
{
	int invitation;

	if (!PyArg_ParseTuple(args, "i", &invitation))
		return NULL;
	return wrap(poolmem_accept(invitation, NULL));
}

/*
 * Makes a new client beside the one behind a descriptor. Pickling passes that and no invitation,
 * since it could not tell when to close one.
 */
PyObject *handle_join(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct poolmem_ioc_invite request = { .size = sizeof(request) };
	struct poolmem *pool;
	int fd, invitation;
	PyObject *handle;

	if (!PyArg_ParseTuple(args, "i", &fd))
		return NULL;
	invitation = ioctl(fd, POOLMEM_IOC_INVITE, &request);
	if (invitation < 0)
		return raise_errno();
	pool = poolmem_accept(invitation, NULL);
	handle = wrap(pool);
	if (!pool)
		close(invitation);
	return handle;
}

static PyObject *int_or_error(int result)
{
	return result < 0 ? raise_errno() : PyLong_FromLong(result);
}

static PyObject *handle_invite(struct handle *handle, PyObject *args)
{
	struct poolmem_invite_options options = {};
	int flags;

	if (!PyArg_ParseTuple(args, "iKK", &flags, &options.limit, &options.guarantee))
		return NULL;
	return int_or_error(poolmem_invite(handle->pool, flags, &options));
}

static PyObject *handle_fileno(struct handle *handle, PyObject *Py_UNUSED(unused))
{
	return int_or_error(poolmem_fd(handle->pool));
}

static PyObject *handle_trim(struct handle *handle, PyObject *Py_UNUSED(unused))
{
	PyThreadState *thread = PyEval_SaveThread();
	const int result = poolmem_trim(handle->pool);

	PyEval_RestoreThread(thread);
	return int_or_error(result);
}

/* The pool's id, and whether this client may write. */
static PyObject *handle_identity(struct handle *handle, PyObject *Py_UNUSED(unused))
{
	struct poolmem_ioc_info info = { .size = sizeof(info) };

	if (ioctl(poolmem_fd(handle->pool), POOLMEM_IOC_INFO, &info))
		return raise_errno();
	return Py_BuildValue("KN", info.pool, PyBool_FromLong(poolmem_is_writable(handle->pool)));
}

/* In the order of poolmem.Stats. */
static PyObject *handle_stats(struct handle *handle, PyObject *Py_UNUSED(unused))
{
	struct poolmem_stats s;

	if (poolmem_get_stats(handle->pool, &s))
		return raise_errno();
	return Py_BuildValue("KKKKKKKKKK", s.used_bytes, s.budget_bytes, s.cached_bytes,
			     s.resident_bytes, s.peak_bytes, s.buffers, s.clients, s.channels,
			     s.links, s.waiters);
}

static PyMethodDef handle_methods[] = {
	{ "invite", (PyCFunction)handle_invite, METH_VARARGS, NULL },
	{ "fileno", (PyCFunction)handle_fileno, METH_NOARGS, NULL },
	{ "trim", (PyCFunction)handle_trim, METH_NOARGS, NULL },
	{ "identity", (PyCFunction)handle_identity, METH_NOARGS, NULL },
	{ "stats", (PyCFunction)handle_stats, METH_NOARGS, NULL },
	{ "alloc", (PyCFunction)block_alloc, METH_VARARGS, NULL },
	{ "store", (PyCFunction)block_store, METH_VARARGS, NULL },
	{ "retain", (PyCFunction)block_retain, METH_VARARGS, NULL },
	{ "find", (PyCFunction)block_find, METH_O, NULL },
	{ "open_end", (PyCFunction)end_open, METH_VARARGS, NULL },
	{ "pair", (PyCFunction)end_pair, METH_VARARGS, NULL },
	{ "adopt_end", (PyCFunction)end_adopt, METH_VARARGS, NULL },
	{}
};

PyType_Spec handle_spec = {
	.name = "poolmem._native.Handle",
	.basicsize = sizeof(struct handle),
	.flags = SEALED_TYPE,
	.slots = (PyType_Slot[]) {
		{ Py_tp_dealloc, handle_dealloc },
		{ Py_tp_methods, handle_methods },
		{ Py_tp_members, (PyMemberDef[]) {
			{ "__weaklistoffset__", T_PYSSIZET,
			  offsetof(struct handle, weak_references), READONLY, NULL },
			{}
		} },
		{}
	},
};
