package dev.cortado.gpu.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.gpu.StandIn;
import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** An application that used a GPU is dropped by a server whose shared libraries hold JCuda. */
class GpuRedeployTest {
  @Test
  void theContextIsReleasedWithTheClassLoader() throws Exception {
    assertThat(Gpus.runJava(Map.of(), StandIn.require(), Server.class))
        .contains("deployment 0 gave 6.0, released", "deployment 1 gave 6.0, released");
  }

  public static final class Application implements Supplier<Double> {
    @Override
    public Double get() {
      return NDArray.ones(3).to(Device.gpu(0)).mul(2).sum().item();
    }
  }

  static final class Server {
    private Server() {}

    static void main() throws Exception {
      ClassLoader shared = new URLClassLoader(jars(true), ClassLoader.getPlatformClassLoader());
      for (int deployment = 0; deployment < 2; deployment++) {
        Object[] result = new Object[1];
        WeakReference<ClassLoader> loader = deploy(shared, result);
        boolean released = false;
        for (int attempt = 0; attempt < 100 && !released; attempt++) {
          System.gc();
          Thread.sleep(50);
          released = loader.refersTo(null) && !hasLiveContext(shared);
        }
        System.out.printf(
            "deployment %d gave %s, %s%n", deployment, result[0], released ? "released" : "kept");
      }
    }

    private static WeakReference<ClassLoader> deploy(ClassLoader shared, Object[] result)
        throws Exception {
      try (var loader = new URLClassLoader(jars(false), shared)) {
        Thread.currentThread().setContextClassLoader(loader);
        Class<?> application = loader.loadClass(Application.class.getName());
        result[0] = ((Supplier<?>) application.getConstructor().newInstance()).get();
        assertThat(hasLiveContext(shared)).isTrue();
        return new WeakReference<>(loader);
      } finally {
        Thread.currentThread().setContextClassLoader(shared);
      }
    }

    /** The context is still this thread's current one, and a released one takes no call. */
    private static boolean hasLiveContext(ClassLoader shared) throws Exception {
      Class<?> driver = shared.loadClass("jcuda.driver.JCudaDriver");
      return driver.getMethod("cuCtxSynchronize").invoke(null).equals(0);
    }

    private static URL[] jars(boolean ofJcuda) throws Exception {
      List<URL> jars = new ArrayList<>();
      for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
        if (Path.of(entry).getFileName().toString().startsWith("jcu") == ofJcuda) {
          jars.add(Path.of(entry).toUri().toURL());
        }
      }
      return jars.toArray(URL[]::new);
    }
  }
}
