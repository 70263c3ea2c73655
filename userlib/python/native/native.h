/* SPDX-License-Identifier: MIT */
/*
 * poolmem._native owns what Python code cannot own safely. Each object keeps the next alive:
 *
 *	a view -> Block (one reference to a buffer) -> Handle (a client and its mapping)
 *
 * Neither a Block nor a Handle can be closed, so no view can dangle.
 */
#ifndef POOLMEM_NATIVE_H
#define POOLMEM_NATIVE_H

#define Py_LIMITED_API 0x030b0000
#include <Python.h>

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <structmember.h>
#include <sys/queue.h>

#include <poolmem.h>

#define SEALED_TYPE (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION)

struct handle {
	PyObject object;
	struct poolmem *pool;
	PyObject *weak_references;
};

struct block {
	PyObject object;
	struct handle *handle;
	char *address;
	Py_ssize_t size;	/* as much of the buffer as is known to exist */
	int role;		/* for the Python code */

	/* private.c's */
	enum { BLOCK_SHARED, BLOCK_PRIVATE, BLOCK_REMAPPED } mapping;
	void *snapshot;

	LIST_ENTRY(block) peers;
};

extern PyTypeObject *handle_type, *block_type, *buffer_type, *end_type;
extern PyType_Spec handle_spec, block_spec, buffer_spec, end_spec;

/* call.c. A deadline is in seconds of CLOCK_MONOTONIC, and infinite for None. */
int deadline_from_timeout(PyObject *timeout, void *deadline);
int deadline_left_ms(double deadline);
bool call_was_interrupted(void);
int wait_for_descriptor(int fd, short events, double deadline);
PyObject *raise_errno(void);
void object_free(void *object);

/* handle.c */
PyObject *handle_open(PyObject *module, PyObject *args);
PyObject *handle_accept(PyObject *module, PyObject *args);
PyObject *handle_join(PyObject *module, PyObject *args);

/* block.c */
struct block *block_adopt(struct handle *handle, void *address, Py_ssize_t size);
PyObject *block_alloc(struct handle *handle, PyObject *args);
PyObject *block_store(struct handle *handle, PyObject *args);
PyObject *block_retain(struct handle *handle, PyObject *args);
PyObject *block_find(struct handle *handle, PyObject *target);
int block_export(struct block *block, Py_buffer *view, Py_ssize_t length, int flags);

/* private.c */
int private_init(void);
PyObject *private_mark(struct block *block, PyObject *unused);
bool private_unmark(struct block *block);

/* end.c */
PyObject *end_open(struct handle *handle, PyObject *args);
PyObject *end_pair(struct handle *handle, PyObject *args);
PyObject *end_adopt(struct handle *handle, PyObject *args);

#endif /* POOLMEM_NATIVE_H */
