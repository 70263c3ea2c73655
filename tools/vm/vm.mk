# SPDX-License-Identifier: GPL-2.0-only
# Running the module in QEMU. A target that needs a guest depends on vm-ready, and its recipe is
# $(VM) 'command'.

#: KERNEL=6.12	the guest's kernel: 6.1, 6.12 or debug
#: MEM=2G CPUS=2	the guest's size
#: TIMEOUT=600	how long the guest may run, in seconds or as 30m
#: APPEND=	more kernel arguments
#: MODULE_ARGS=	the module's parameters
#: KO=		load this file instead of building the module; if empty, load nothing
#: SHARE=	host folders under /tmp or /run that the guest should see too
#: OUT=$(B)/out	the host folder that the guest can write, as $OUT
KERNEL ?= 6.12
VM = tools/vm/run
VM_KERNELS := 6.1 6.12 debug
export KERNEL MEM CPUS TIMEOUT APPEND MODULE_ARGS SHARE OUT

ifneq ($(filter-out $(VM_KERNELS),$(KERNEL))$(words $(KERNEL)),1)
$(error KERNEL is one of $(VM_KERNELS), not '$(KERNEL)')
endif

# The command reaches the guest's shell as typed, dollar signs and all.
override RUN := $(value RUN)
export RUN

MODULE_SOURCE ?= .
vm_needs = $(if $(filter undefined,$(origin KO)),module,kernel)-$(1)

.PHONY: vm demo vm-ready $(foreach k,$(VM_KERNELS),kernel-$k module-$k)

vm: vm-ready ## run RUN='command', or a shell, in a guest with the module loaded
	$(Q)$(VM) "$$RUN"

demo: vm-ready ## set everything up and show the examples in a guest
	$(Q)$(VM) userlib/examples/demo.sh

# A second make, so that nothing is compiled before its packages are installed.
vm-ready: setup-vm
	$(Q)$(MAKE) $(call vm_needs,$(KERNEL)) programs $(if $(TESTS),test-programs) >&2

$(CACHE)/kernel-%/initramfs: $(CACHE)/kernel-%/ready tools/vm/early-init tools/vm/build-initramfs
	$(Q)tools/vm/build-initramfs $(@D) $@

$(CACHE)/kernel-6.1/ready $(CACHE)/kernel-6.12/ready: $(CACHE)/kernel-%/ready: FORCE | setup-vm
	$(Q)tools/vm/fetch-stock-kernel $*

$(CACHE)/kernel-debug/ready: FORCE | setup-vm setup-debug-kernel
	$(Q)tools/vm/build-debug-kernel

# Debian 12's QEMU 7.2 can run stale code after a kernel patches itself, and the guest then panics.
NEWER_QEMU := $(if $(shell grep -sx VERSION_CODENAME=bookworm /etc/os-release),$(CACHE)/tools/qemu)

$(VM_KERNELS:%=kernel-%): kernel-%: $(CACHE)/kernel-%/initramfs | $(NEWER_QEMU)
	@:

$(VM_KERNELS:%=module-%): module-%: kernel-%
	$(Q)tools/vm/build-module $(MODULE_SOURCE) $(CACHE)/kernel-$*/build $(B)/module-$*
