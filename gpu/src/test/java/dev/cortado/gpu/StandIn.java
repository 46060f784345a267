package dev.cortado.gpu;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The stand-in for CUDA's driver and NVRTC, which {@code src/test/cpp/README.md} describes. As an
 * extension, it is turned on for a class, and fails a test whose kernels fault unnoticed.
 *
 * <p>With {@code -Dcortado.gpu.real=true} the extension leaves the machine's own driver in place,
 * and a test skips at its first call of a method here. So a test that plants a fault must call
 * {@link #require} before it does.
 */
public final class StandIn implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback {
  /** Whether the tests run on the driver that a user's program would find. */
  public static final boolean REAL_DRIVER = Boolean.getBoolean("cortado.gpu.real");

  private static final int OLDEST_COMPILER = 11;

  private static Path folder;
  private static SymbolLookup driver;
  private static MethodHandle inUse;

  /** A cap on device memory, or a planted fault. */
  public interface Limit extends AutoCloseable {
    /** Puts things back as they were. */
    @Override
    void close();
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    if (!REAL_DRIVER) {
      require();
    }
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    beforeAll(context);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    if (!isLoaded()) {
      return;
    }
    String fault = finishWork();
    if (!fault.isEmpty()) {
      fail("no call reported this fault: " + fault);
    }
  }

  /**
   * Builds and loads the stand-in, once, and points the backend at it. Where it cannot be built the
   * test is skipped, or fails if the system property {@code cortado.ci} is true.
   *
   * @return the folder that holds its libraries
   */
  @SuppressWarnings("restricted")
  public static synchronized Path require() {
    if (REAL_DRIVER) {
      abort("the rest of this test needs the stand-in");
    }
    if (folder == null) {
      requireToolchain();
      Path built = build();
      driver = SymbolLookup.libraryLookup(built.resolve("libcuda.so.1"), Arena.global());
      SymbolLookup.libraryLookup(built.resolve("libnvrtc.so.12"), Arena.global());
      System.setProperty("cortado.cuda.path", built.toString());
      System.getProperties()
          .putIfAbsent("cortado.cuda.cache", built.resolveSibling("images").toString());
      inUse = link("standinInUse", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG));
      folder = built;
    }
    return folder;
  }

  /** The calls so far that make the host wait for a device. */
  public static long synchronisations() {
    return count("standinSynchronisations");
  }

  /** The bytes copied so far from a device to the host. */
  public static long downloadedBytes() {
    return changeNumber("downloaded bytes", 0);
  }

  /** The kernels launched or captured so far, not counting those that a graph replays. */
  public static long launches() {
    return count("standinLaunches");
  }

  /** The CUDA graphs launched so far. */
  public static long graphLaunches() {
    return count("standinGraphLaunches");
  }

  /** The CUDA graphs, executable or not, that have not been freed. */
  public static long liveGraphs() {
    return count("standinLiveGraphs");
  }

  /** The allocations on all devices that have not been freed. */
  public static long liveAllocations() {
    return count("standinLiveAllocations");
  }

  /** The bytes of {@link #liveAllocations}. */
  public static long liveBytes() {
    return count("standinLiveBytes");
  }

  /** The streams, events, modules, kernels, graphs and pinned blocks that have not been freed. */
  public static long liveHandles() {
    return count("standinLiveHandles");
  }

  /** The calls so far of a function of cuBLAS or cuDNN, by its exported name. */
  public static long calls(String function) {
    return changeNumber(function, 0);
  }

  /**
   * How often kernels read device memory. A vector counts once.
   *
   * @param serial the most loads by any one thread of a launch, summed over the launches
   */
  public record Loads(long all, long serial) {}

  /** Runs some work to its end, and counts the loads of our own kernels. */
  public static Loads loadsOf(Runnable work) {
    assertEquals("", finishWork());
    Loads before = new Loads(calls("loads"), calls("serial loads"));
    try (var _ = plant("counting loads")) {
      work.run();
      assertEquals("", finishWork());
    }
    return new Loads(calls("loads") - before.all, calls("serial loads") - before.serial);
  }

  /** Turns on a fault that the stand-in knows by this name, until the result is closed. */
  public static Limit plant(String fault) {
    changeNumber(fault, 1);
    return () -> changeNumber(fault, -1);
  }

  private static long changeNumber(String name, long change) {
    try (Arena arena = Arena.ofConfined()) {
      FunctionDescriptor type = FunctionDescriptor.of(JAVA_LONG, ADDRESS, JAVA_LONG);
      return (long) call("standinNumber", type, arena.allocateFrom(name), change);
    }
  }

  /** Caps the memory of each device, of which what is allocated already is a part. */
  public static Limit limitMemory(long bytes) {
    FunctionDescriptor swap = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG);
    Object previous = call("standinLimitMemory", swap, bytes);
    return () -> call("standinLimitMemory", swap, previous);
  }

  /** Runs all queued work, uncounted, and returns the fault that no call has reported, or "". */
  @SuppressWarnings("restricted")
  public static String finishWork() {
    var text = (MemorySegment) call("standinFinish", FunctionDescriptor.of(ADDRESS));
    return text.reinterpret(Integer.MAX_VALUE).getString(0);
  }

  static synchronized boolean isLoaded() {
    return folder != null;
  }

  /** Makes guards of all but the first bytes of a block, once the work queued so far has run. */
  static void markInUse(long address, long bytes) {
    try {
      if ((int) inUse.invokeExact(address, bytes) != 0) {
        throw new IllegalArgumentException(bytes + " bytes do not fit the block at " + address);
      }
    } catch (Throwable e) {
      throw new IllegalStateException("cannot call standinInUse", e);
    }
  }

  private static long count(String function) {
    return (long) call(function, FunctionDescriptor.of(JAVA_LONG));
  }

  @SuppressWarnings("restricted")
  private static MethodHandle link(String function, FunctionDescriptor type) {
    return Linker.nativeLinker().downcallHandle(driver.findOrThrow(function), type);
  }

  private static Object call(String function, FunctionDescriptor type, Object... arguments) {
    require();
    try {
      return link(function, type).invokeWithArguments(List.of(arguments));
    } catch (Throwable e) {
      throw new IllegalStateException("cannot call " + function, e);
    }
  }

  private static void requireToolchain() {
    boolean platform =
        System.getProperty("os.name").equals("Linux")
            && System.getProperty("os.arch").equals("amd64");
    if (!platform || compilerVersion() < OLDEST_COMPILER) {
      String reason = "the stand-in needs g++ " + OLDEST_COMPILER + " or later on Linux x86-64";
      if (Boolean.getBoolean("cortado.ci")) {
        fail(reason);
      }
      abort(reason);
    }
  }

  /** Returns the major version of g++, or 0 if there is none. */
  private static int compilerVersion() {
    try {
      Process process = new ProcessBuilder("g++", "-dumpversion").start();
      String version = new String(process.getInputStream().readAllBytes(), UTF_8);
      return Integer.parseInt(version.replaceFirst("(?s)\\D.*", ""));
    } catch (IOException | NumberFormatException _) {
      return 0;
    }
  }

  private static Path build() {
    try {
      Process process = new ProcessBuilder("sh", "src/test/cpp/build", "target/stand-in").start();
      String errors = new String(process.getErrorStream().readAllBytes(), UTF_8);
      String built = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
      if (built.isEmpty()) {
        fail("the stand-in driver did not build:\n" + errors);
      }
      return Path.of(built);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
