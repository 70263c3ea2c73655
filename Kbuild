# SPDX-License-Identifier: GPL-2.0-only
obj-m := poolmem.o

# module/layers says what each folder is for, and what it may call.
poolmem-sources := $(sort $(wildcard $(src)/module/*.c $(src)/module/*/*.c))
poolmem-y := $(poolmem-sources:$(src)/%.c=%.o)

ccflags-y := -I$(src)/uapi -I$(src)/module

# Stable kernels backport helpers, so module/compat.h asks for them by name, not by version.
poolmem-probe = $(shell grep -qsw '$(1)' $(srctree)/include/linux/$(2) && echo -DPOOLMEM_HAVE_$(3))
ccflags-y += $(call poolmem-probe,vfs_mmap,fs.h,VFS_MMAP)
ccflags-y += $(call poolmem-probe,vm_flags_mod,mm.h,VM_FLAGS_MOD)
ccflags-y += $(call poolmem-probe,folio_large_mapcount,mm.h,LARGE_MAPCOUNT)
ccflags-y += $(call poolmem-probe,folio_has_pincount,mm.h,FOLIO_HAS_PINCOUNT)
ccflags-y += $(call poolmem-probe,mm_flags_test,mm.h,MM_FLAGS_TEST)
ccflags-y += $(call poolmem-probe,shrinker_alloc,shrinker.h,SHRINKER_ALLOC)
ccflags-y += $(call poolmem-probe,list_lru_add_obj,list_lru.h,LIST_LRU_OBJ)
ccflags-y += $(call poolmem-probe,mm_account_reclaimed_pages,swap.h,ACCOUNT_RECLAIMED)
ccflags-y += $(call poolmem-probe,vma_flags_t,shmem_fs.h,VMA_FLAGS)
ccflags-y += $(call poolmem-probe,folio_batch,folio_batch.h,FOLIO_BATCH_H)
ccflags-y += $(call poolmem-probe,__pagevec_release,pagevec.h,PAGEVEC)

ifeq ($(POOLMEM_COVERAGE),1)
GCOV_PROFILE := y
endif
