// SPDX-License-Identifier: GPL-2.0-only
// The six main workloads of allocation.c on Netty's pooled direct buffers, at its best:
// on a thread of its own kind, with leak detection off.

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntConsumer;

public final class Netty {
	private static final int STEPS = 1 << 20;
	private static final int RUN = STEPS / 8;
	private static final long WARM_UP_NS = 1_000_000_000L;

	private static ByteBuf get(int size) {
		return PooledByteBufAllocator.DEFAULT.directBuffer(size).setByte(0, 1);
	}

	private static void time(String name, IntConsumer run) {
		final long warm = System.nanoTime() + WARM_UP_NS;
		final double[] each = new double[7];

		for (int round = 0; System.nanoTime() < warm; round++)
			run.accept(round * RUN % STEPS);
		for (int round = 0; round < each.length; round++) {
			final long began = System.nanoTime();

			run.accept(round * RUN % STEPS);
			each[round] = (double)(System.nanoTime() - began) / RUN;
		}
		Arrays.sort(each);
		System.out.println(name + "\t" + each[each.length / 2]);
	}

	private static void pairs(String name, int size) {
		time(name, first -> {
			for (int i = 0; i < RUN; i++)
				get(size).release();
		});
	}

	private static void replace(String name, Random random, int least, int most, int count) {
		final int[] slots = random.ints(STEPS, 0, count).toArray();
		final int[] sizes = random.doubles(STEPS)
			.mapToInt(x -> (int)(least * Math.pow((double)most / least, x))).toArray();
		final ByteBuf[] live = new ByteBuf[count];

		Arrays.setAll(live, i -> get(sizes[i]));
		time(name, first -> {
			for (int i = first; i < first + RUN; i++) {
				live[slots[i]].release();
				live[slots[i]] = get(sizes[i]);
			}
		});
		for (ByteBuf buffer : live)
			buffer.release();
	}

	public static void main(String[] arguments) {
		final Random random = new Random(Long.decode(arguments[0]));

		ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
		new FastThreadLocalThread(() -> {
			pairs("256 B", 256);
			pairs("8 KiB", 8 << 10);
			pairs("64 KiB", 64 << 10);
			pairs("1 MiB", 1 << 20);
			replace("16 B-32 KiB", random, 16, 32 << 10, 4096);
			replace("32 KiB-4 MiB", random, 32 << 10, 4 << 20, 256);
		}).start();
	}
}
