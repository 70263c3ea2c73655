// SPDX-License-Identifier: MIT
/* Block: the one reference that a handle has to a buffer, however many views there are. */

#include "native.h"

#include <search.h>
#include <sys/param.h>

#define LONG_COPY	(64 << 10)	/* worth releasing the GIL for */

static void *blocks;	/* a tsearch() tree by address, under the GIL */

/* Blocks never overlap, so one that overlaps the key is the match. */
static int compare(const void *left, const void *right)
{
	const struct block *a = left, *b = right;

	if (a->address + MAX(a->size, 1) <= b->address)
		return -1;
	return b->address + MAX(b->size, 1) <= a->address;
}

static struct block *block_at(void *address)
{
	struct block key = { .address = address }, **found = tfind(&key, &blocks, compare);

	return found ? *found : NULL;
}

/* Takes over one reference to the buffer, even if it fails. */
struct block *block_adopt(struct handle *handle, void *address, Py_ssize_t size)
{
	struct block *block = block_at(address);

	if (block) {
		poolmem_free(handle->pool, address);
		block->size = MAX(block->size, size);
		Py_INCREF(&block->object);
		return block;
	}

	block = (struct block *)PyType_GenericAlloc(block_type, 0);
	if (!block) {
		poolmem_free(handle->pool, address);
		return NULL;
	}
	Py_INCREF(&handle->object);
	block->handle = handle;
	block->address = address;
	block->size = size;
	if (tsearch(block, &blocks, compare))
		return block;
	Py_DECREF(&block->object);
	PyErr_NoMemory();
	return NULL;
}

static void block_dealloc(struct block *block)
{
	tdelete(block, &blocks, compare);
	if (private_unmark(block))
		poolmem_free(block->handle->pool, block->address);
	Py_DECREF(&block->handle->object);
	object_free(block);
}

static struct block *allocate(struct handle *handle, Py_ssize_t size,
			      struct poolmem_alloc_options *options, double deadline)
{
	const bool is_plain = !options->flags && !options->alignment;
	void *address = is_plain ? poolmem_alloc(handle->pool, MAX(size, 1)) : NULL;

	while (!address && !PyErr_CheckSignals()) {
		PyThreadState *thread = PyEval_SaveThread();

		/* Only a request that may wait learns whether it could ever fit. */
		options->timeout_ms = deadline_left_ms(deadline) ?: deadline > 0;
		address = poolmem_alloc_with(handle->pool, MAX(size, 1), options);
		PyEval_RestoreThread(thread);
		if (!address && errno != EINTR)
			break;
	}
	if (address)
		return block_adopt(handle, address, size);

	if (errno != ENOMEM || PyErr_Occurred())
		raise_errno();
	else if (options->timeout_ms)
		PyErr_Format(PyExc_MemoryError,
			     "%zd bytes exceed the pool's budget, this client's limit or the RAM",
			     size);
	else
		PyErr_Format(PyExc_MemoryError, "the pool has no room for %zd bytes", size);
	return NULL;
}

PyObject *block_alloc(struct handle *handle, PyObject *args)
{
	struct poolmem_alloc_options options = {};
	Py_ssize_t size;
	double deadline;

	if (!PyArg_ParseTuple(args, "nIIO&", &size, &options.flags, &options.alignment,
			      deadline_from_timeout, &deadline))
		return NULL;
	return (PyObject *)allocate(handle, size, &options, deadline);
}

/* Returns how many bytes it copied, or -1. */
static Py_ssize_t copy_piece(char *to, Py_ssize_t room, PyObject *piece)
{
	PyThreadState *thread;
	Py_ssize_t length;
	Py_buffer view;

	if (PyObject_GetBuffer(piece, &view, PyBUF_ANY_CONTIGUOUS))
		return -1;
	length = view.len;
	if (length > room) {
		PyErr_SetString(PyExc_BufferError, "the data grew while it was being sent");
		length = -1;
	} else if (length < LONG_COPY) {
		memcpy(to, view.buf, length);
	} else {
		thread = PyEval_SaveThread();
		memcpy(to, view.buf, length);
		PyEval_RestoreThread(thread);
	}
	PyBuffer_Release(&view);
	return length;
}

/* Allocates a block, and copies a list of bytes-like pieces to its start. */
PyObject *block_store(struct handle *handle, PyObject *args)
{
	struct poolmem_alloc_options options = {};
	Py_ssize_t size, done = 0, i;
	struct block *block;
	PyObject *pieces;
	double deadline;

	if (!PyArg_ParseTuple(args, "O!nO&", &PyList_Type, &pieces, &size, deadline_from_timeout,
			      &deadline))
		return NULL;
	block = allocate(handle, size, &options, deadline);
	for (i = 0; block && i < PyList_Size(pieces); i++) {
		const Py_ssize_t length = copy_piece(block->address + done, size - done,
						     PyList_GetItem(pieces, i));

		if (length < 0)
			Py_CLEAR(block);
		done += length;
	}
	return (PyObject *)block;
}

PyObject *block_retain(struct handle *handle, PyObject *args)
{
	Py_ssize_t offset;
	void *address;

	if (!PyArg_ParseTuple(args, "n", &offset))
		return NULL;
	address = poolmem_address(handle->pool, offset);
	if (address && !poolmem_retain(handle->pool, address))
		return (PyObject *)block_adopt(handle, address,
					       poolmem_usable_size(handle->pool, address));
	if (errno != EINVAL)
		return raise_errno();
	return PyErr_Format(PyExc_ValueError, "no held or linked buffer starts at %zd", offset);
}

/* The block of this handle that holds an address or a buffer's start, and the place in it. */
PyObject *block_find(struct handle *handle, PyObject *target)
{
	struct block *block;
	Py_buffer view;
	char *address;

	if (PyLong_Check(target)) {
		address = PyLong_AsVoidPtr(target);
	} else if (!PyObject_GetBuffer(target, &view, PyBUF_FULL_RO)) {
		address = view.buf;
		PyBuffer_Release(&view);
	} else {
		return NULL;
	}
	if (PyErr_Occurred())
		return NULL;

	block = poolmem_contains(handle->pool, address) ? block_at(address) : NULL;
	if (!block)
		return Py_NewRef(Py_None);
	/* Making the tuple can run the collector, which must not take the block. */
	return Py_BuildValue("Nn", Py_NewRef(&block->object), address - block->address);
}

int block_export(struct block *block, Py_buffer *view, Py_ssize_t length, int flags)
{
	return PyBuffer_FillInfo(view, &block->object, block->address, length,
				 !poolmem_is_writable(block->handle->pool), flags);
}

static int block_getbuffer(struct block *block, Py_buffer *view, int flags)
{
	return block_export(block, view, block->size, flags);
}

static PyObject *block_link(struct block *block, PyObject *args)
{
	struct block *child;

	if (!PyArg_ParseTuple(args, "O!", block_type, &child))
		return NULL;
	if (poolmem_link(block->handle->pool, block->address, child->address))
		return raise_errno();
	return Py_NewRef(Py_None);
}

static PyObject *block_offset(struct block *block, void *Py_UNUSED(unused))
{
	return PyLong_FromUnsignedLongLong(poolmem_offset(block->handle->pool, block->address));
}

PyType_Spec block_spec = {
	.name = "poolmem._native.Block",
	.basicsize = sizeof(struct block),
	.flags = SEALED_TYPE,
	.slots = (PyType_Slot[]) {
		{ Py_tp_dealloc, block_dealloc },
		{ Py_bf_getbuffer, block_getbuffer },
		{ Py_tp_methods, (PyMethodDef[]) {
			{ "link", (PyCFunction)block_link, METH_VARARGS, NULL },
			{ "make_private", (PyCFunction)private_mark, METH_NOARGS, NULL },
			{}
		} },
		{ Py_tp_members, (PyMemberDef[]) {
			{ "handle", T_OBJECT, offsetof(struct block, handle), READONLY, NULL },
			{ "size", T_PYSSIZET, offsetof(struct block, size), READONLY, NULL },
			{ "role", T_INT, offsetof(struct block, role), 0, NULL },
			{}
		} },
		{ Py_tp_getset, (PyGetSetDef[]) {
			{ .name = "offset", .get = (getter)block_offset },
			{}
		} },
		{}
	},
};
