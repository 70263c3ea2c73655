/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REPORT_HEAP_H
#define POOLMEM_REPORT_HEAP_H

#include "heap/heap.h"
#include "util/vector.h"

void poolmem_report_arena(struct poolmem_arena *arena, struct poolmem_arena_record *record);

/* Each appends the records of one type. */
void poolmem_report_arenas(struct poolmem_heap *heap, struct poolmem_vector *out);
void poolmem_report_classes(struct poolmem_heap *heap, struct poolmem_vector *out);
void poolmem_report_chunks(struct poolmem_heap *heap, struct poolmem_vector *out);
void poolmem_report_huge_buffers(struct poolmem_heap *heap, struct poolmem_vector *out);

#endif
