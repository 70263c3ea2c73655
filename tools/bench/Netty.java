// SPDX-License-Identifier: GPL-2.0-only
// allocation.c's "replace" pattern, with the same arguments and turns, on Netty's pooled direct
// buffers at their best: on a thread of their own kind, with leak detection off.

import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;

public final class Netty {
	private static final int STEPS = 1 << 18;
	private static final int STRETCH = 4096;
	private static final int FILL_PASSES = 4;
	private static final int PAGE = 4096;
	private static final long MS = 1_000_000L;

	private final int[] slots, sizes;
	private final ByteBuf[] live;
	private int nextStep;

	private Netty(int least, int most, int count, Random random) {
		slots = random.ints(STEPS, 0, count).toArray();
		sizes = random.doubles(STEPS)
			.mapToInt(x -> (int)(least * Math.pow((double)most / least, x))).toArray();
		live = new ByteBuf[count];
	}

	private static ByteBuf get(int size) {
		return PooledByteBufAllocator.DEFAULT.directBuffer(size).setByte(0, 1);
	}

	private ByteBuf replace(int step) {
		live[slots[step]].release();
		return live[slots[step]] = get(sizes[step]);
	}

	private void stretch() {
		for (int step = nextStep, end = step + STRETCH; step < end; step++)
			replace(step);
		nextStep = (nextStep + STRETCH) % STEPS;
	}

	private double runFor(long duration) {
		final long began = System.nanoTime();
		long pairs = 0;

		for (; System.nanoTime() - began < duration || pairs == 0; pairs += STRETCH)
			stretch();
		return (double)(System.nanoTime() - began) / pairs;
	}

	private void replaceAndFill() {
		for (int step = 0; step < FILL_PASSES * live.length; step++) {
			final ByteBuf buffer = replace(step % STEPS);

			for (int offset = 0; offset < buffer.capacity(); offset += PAGE)
				buffer.setByte(offset, 1);
		}
	}

	private static double statusMib(String field) throws IOException {
		return Files.readAllLines(Path.of("/proc/self/status")).stream()
			.filter(line -> line.startsWith(field))
			.mapToDouble(line -> Double.parseDouble(line.split("\\s+")[1])).sum() / 1024;
	}

	private void takeTurns() {
		try {
			final double resident = statusMib("VmRSS:");

			Arrays.setAll(live, i -> get(sizes[i]));
			// Long enough for the compiler.
			System.out.println("warm\t" + runFor(700 * MS));
			while (System.in.read() == '\n') {
				runFor(3 * MS);
				System.out.println("each\t" + runFor(5 * MS));
			}
			replaceAndFill();
			System.out.println("MiB\t" + (statusMib("VmHWM:") - resident));
		} catch (IOException error) {
			throw new UncheckedIOException(error);
		}
	}

	public static void main(String[] arguments) {
		if (arguments.length != 5 || !arguments[0].equals("replace"))
			throw new IllegalArgumentException("arguments: replace LEAST MOST LIVE SEED");

		final Netty workload = new Netty(Integer.decode(arguments[1]),
			Integer.decode(arguments[2]), Integer.decode(arguments[3]),
			new Random(Long.decode(arguments[4])));

		ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
		new FastThreadLocalThread(workload::takeTurns).start();
	}
}
