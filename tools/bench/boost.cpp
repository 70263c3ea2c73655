// SPDX-License-Identifier: GPL-2.0-only
// Boost.Interprocess's default allocator, as allocator.h wants it.

#include <boost/interprocess/managed_shared_memory.hpp>
#include <string>
#include <unistd.h>

namespace ipc = boost::interprocess;

extern "C" void *allocator_start(void)
{
	const std::string name = "poolmem-bench-" + std::to_string(getpid());
	auto *segment = new ipc::managed_shared_memory(ipc::create_only, name.c_str(), 1UL << 30);

	ipc::shared_memory_object::remove(name.c_str());
	return segment;
}

extern "C" void *allocator_get(ipc::managed_shared_memory *segment, size_t size)
{
	return segment->allocate(size, std::nothrow);
}

extern "C" void allocator_put(ipc::managed_shared_memory *segment, void *buffer)
{
	segment->deallocate(buffer);
}
