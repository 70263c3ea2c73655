# SPDX-License-Identifier: GPL-2.0-only
obj-m := poolmem.o

poolmem-y := $(addprefix module/, abi.o backing.o debugfs.o device.o end.o key.o main.o \
	pressure.o share.o system.o tables.o)
poolmem-y += $(addprefix module/core/, alloc.o allowance.o arena.o buddy.o budget.o buffer.o \
	cache.o census.o channel.o charge.o check.o chunk.o classes.o client.o commands.o depot.o \
	graph.o hold.o holes.o idle.o link.o pool.o recall.o registry.o report.o settings.o space.o \
	span.o stock.o teardown.o transfer.o trim.o vector.o waiters.o)

ccflags-y := -I$(src)/uapi -I$(src)/module

# Stable kernels backport helpers, so module/compat.h asks for them by name, not by version.
poolmem-probe = $(shell grep -qsw '$(1)' $(srctree)/include/linux/$(2) && echo -DPOOLMEM_HAVE_$(3))
ccflags-y += $(call poolmem-probe,vfs_mmap,fs.h,VFS_MMAP)
ccflags-y += $(call poolmem-probe,vm_flags_mod,mm.h,VM_FLAGS_MOD)
ccflags-y += $(call poolmem-probe,folio_large_mapcount,mm.h,LARGE_MAPCOUNT)
ccflags-y += $(call poolmem-probe,shrinker_alloc,shrinker.h,SHRINKER_ALLOC)
ccflags-y += $(call poolmem-probe,vma_flags_t,shmem_fs.h,VMA_FLAGS)
ccflags-y += $(call poolmem-probe,folio_batch,folio_batch.h,FOLIO_BATCH_H)
ccflags-y += $(call poolmem-probe,__pagevec_release,pagevec.h,PAGEVEC)

ifeq ($(POOLMEM_COVERAGE),1)
GCOV_PROFILE := y
endif
