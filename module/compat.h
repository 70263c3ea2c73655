/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_COMPAT_H
#define POOLMEM_COMPAT_H

/* What differs between Linux 6.1 and the newest release. Kbuild sets POOLMEM_HAVE_*. */

#include <linux/fs.h>
#include <linux/list_lru.h>
#include <linux/mm.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/swap.h>

#ifdef POOLMEM_HAVE_FOLIO_BATCH_H
#include <linux/folio_batch.h>
#else
#include <linux/pagevec.h>
#endif

#ifdef POOLMEM_HAVE_PAGEVEC
#define __folio_batch_release(batch)	__pagevec_release((struct pagevec *)(batch))
#endif

#ifndef POOLMEM_HAVE_VFS_MMAP
#define vfs_mmap call_mmap
#endif

#ifdef POOLMEM_HAVE_VMA_FLAGS
#define POOLMEM_SHMEM_NORESERVE	mk_vma_flags(VMA_NORESERVE_BIT)
#else
#define POOLMEM_SHMEM_NORESERVE	VM_NORESERVE
#endif

#ifndef POOLMEM_HAVE_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

#ifdef POOLMEM_HAVE_LARGE_MAPCOUNT
#define poolmem_folio_mapcount folio_mapcount
#else
/* Modules cannot call folio_mapcount() here. A mapping of the whole counts in every page. */
static inline int poolmem_folio_mapcount(struct folio *folio)
{
	const int whole = folio_test_large(folio) ? folio_entire_mapcount(folio) : 0;
	int count = whole;
	long i;

	for (i = 0; i < folio_nr_pages(folio); i++)
		count += page_mapcount(folio_page(folio, i)) - whole;
	return count;
}
#endif

#ifndef POOLMEM_HAVE_LIST_LRU_OBJ
#define list_lru_add_obj list_lru_add
#define list_lru_del_obj list_lru_del
#endif

#ifndef POOLMEM_HAVE_ACCOUNT_RECLAIMED
static inline void mm_account_reclaimed_pages(unsigned long pages)
{
	if (current->reclaim_state)
		current->reclaim_state->reclaimed_slab += pages;
}
#endif

#ifdef POOLMEM_HAVE_FOLIO_HAS_PINCOUNT
#define poolmem_folio_has_pincount folio_has_pincount
#else
#define poolmem_folio_has_pincount folio_test_large
#endif

#ifndef POOLMEM_HAVE_MM_FLAGS_TEST
#define mm_flags_test(flag, mm)	test_bit(flag, &(mm)->flags)
#endif

#ifndef POOLMEM_HAVE_SHRINKER_ALLOC
static inline struct shrinker *shrinker_alloc(unsigned int flags, const char *name)
{
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), GFP_KERNEL);

	if (shrinker) {
		shrinker->flags = flags;
		shrinker->seeks = DEFAULT_SEEKS;
	}
	return shrinker;
}

static inline int poolmem_shrinker_register(struct shrinker *shrinker)
{
	return register_shrinker(shrinker, KBUILD_MODNAME);
}

static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}
#else
static inline int poolmem_shrinker_register(struct shrinker *shrinker)
{
	shrinker_register(shrinker);
	return 0;
}
#endif

#endif
