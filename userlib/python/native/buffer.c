// SPDX-License-Identifier: MIT
/*
 * The base of poolmem.Buffer, since Python 3.11 cannot give a class the buffer protocol. Views
 * refer to the block, so closing the buffer does not affect them.
 */

#include "native.h"

struct buffer {
	PyObject object;
	struct block *block;	/* NULL once it is closed */
	struct block *pinned;
	Py_ssize_t length;
};

static PyObject *buffer_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
	struct buffer *buffer;
	struct block *block;
	Py_ssize_t length;

	if (!PyArg_ParseTuple(args, "O!n", block_type, &block, &length))
		return NULL;
	if (length < 0 || length > block->size)
		return PyErr_Format(PyExc_ValueError, "the length is not within 0 to %zd",
				    block->size);
	buffer = (struct buffer *)PyType_GenericAlloc(type, 0);
	if (buffer) {
		buffer->block = (struct block *)Py_NewRef(&block->object);
		buffer->length = length;
	}
	return (PyObject *)buffer;
}

static void buffer_dealloc(struct buffer *buffer)
{
	Py_CLEAR(buffer->block);
	Py_CLEAR(buffer->pinned);
	object_free(buffer);
}

static int buffer_getbuffer(struct buffer *buffer, Py_buffer *view, int flags)
{
	if (!buffer->block) {
		PyErr_SetString(PyExc_ValueError, "the buffer is closed");
		view->obj = NULL;
		return -1;
	}
	/*
	 * numpy.ndarray(buffer=...) releases its view at once and keeps only this object. Unless
	 * the request is a memoryview's, the memory must therefore last as long as the object.
	 */
	if (flags != PyBUF_FULL_RO && !buffer->pinned)
		buffer->pinned = (struct block *)Py_NewRef(&buffer->block->object);
	return block_export(buffer->block, view, buffer->length, flags);
}

/* Never called. That it exists makes numpy.frombuffer() use a memoryview. */
static void buffer_releasebuffer(PyObject *Py_UNUSED(buffer), Py_buffer *Py_UNUSED(view))
{
}

static PyObject *buffer_close(struct buffer *buffer, PyObject *Py_UNUSED(unused))
{
	Py_CLEAR(buffer->block);
	return Py_NewRef(Py_None);
}

static Py_ssize_t buffer_length(struct buffer *buffer)
{
	return buffer->length;
}

PyType_Spec buffer_spec = {
	.name = "poolmem._native.Buffer",
	.basicsize = sizeof(struct buffer),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.slots = (PyType_Slot[]) {
		{ Py_tp_new, buffer_new },
		{ Py_tp_dealloc, buffer_dealloc },
		{ Py_bf_getbuffer, buffer_getbuffer },
		{ Py_bf_releasebuffer, buffer_releasebuffer },
		{ Py_mp_length, buffer_length },
		{ Py_tp_methods, (PyMethodDef[]) {
			{ "close", (PyCFunction)buffer_close, METH_NOARGS,
			  "Let go of the memory. It is freed when its last view has gone too." },
			{}
		} },
		{ Py_tp_members, (PyMemberDef[]) {
			{ "_block", T_OBJECT, offsetof(struct buffer, block), READONLY, NULL },
			{}
		} },
		{}
	},
};
