// SPDX-License-Identifier: MIT
/* The module's functions, types and constants. */

#include "native.h"

#include <linux/poolmem.h>

#define ADD_CONSTANT(module, name) PyModule_AddIntConstant(module, #name, POOLMEM_##name)

PyTypeObject *handle_type, *block_type, *buffer_type, *end_type;

static PyMethodDef functions[] = {
	{ "open", handle_open, METH_VARARGS, NULL },
	{ "accept", handle_accept, METH_VARARGS, NULL },
	{ "join", handle_join, METH_VARARGS, NULL },
	{}
};

static struct PyModuleDef definition = {
	.m_base = PyModuleDef_HEAD_INIT,
	.m_name = "poolmem._native",
	.m_size = -1,
	.m_methods = functions,
};

static int add_type(PyObject *module, PyTypeObject **type, PyType_Spec *spec)
{
	*type = (PyTypeObject *)PyType_FromSpec(spec);
	return *type ? PyModule_AddType(module, *type) : -1;
}

PyMODINIT_FUNC PyInit__native(void)
{
	PyObject *module = PyModule_Create(&definition);

	if (!module || private_init() ||
	    add_type(module, &handle_type, &handle_spec) ||
	    add_type(module, &block_type, &block_spec) ||
	    add_type(module, &buffer_type, &buffer_spec) ||
	    add_type(module, &end_type, &end_spec) ||
	    PyModule_AddStringConstant(module, "DEVICE", POOLMEM_DEVICE) ||
	    ADD_CONSTANT(module, NO_TRIM) || ADD_CONSTANT(module, PREALLOCATE) ||
	    ADD_CONSTANT(module, ZERO) || ADD_CONSTANT(module, COMMIT) ||
	    ADD_CONSTANT(module, DROP_OLDEST) || ADD_CONSTANT(module, PERSIST) ||
	    ADD_CONSTANT(module, BROADCAST) ||
	    ADD_CONSTANT(module, EXISTING) || ADD_CONSTANT(module, NEEDS_RECEIVER) ||
	    ADD_CONSTANT(module, MAX_DEPTH) || ADD_CONSTANT(module, MAX_ALIGNMENT))
		Py_CLEAR(module);
	return module;
}
