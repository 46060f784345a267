package dev.cortado.gpu.internal.kernels;

import static dev.cortado.gpu.internal.kernels.ProgramRenderer.stored;

import dev.cortado.DType;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.Types;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * One specialization of a kernel: a CUDA C file, plus definitions of the names that it leaves open.
 * It is also the key of the compiled kernel. Definitions are only types, numbers and programs, so a
 * user's text cannot be injected into the source.
 */
record KernelSource(String file, String kernel, SortedMap<String, Object> definitions) {
  private static final Pattern INCLUDE = Pattern.compile("#include \"(.+)\"");
  private static final String PRELUDE = read("scalars.cuh") + "\n" + read("launch.cuh") + "\n";

  /** One array that a program reads or writes, this many elements at a time. */
  record Operand(int number, DType type, int width) {}

  private record XMacro(List<Operand> operands) {}

  KernelSource(String file, String kernel) {
    this(file, kernel, new TreeMap<>());
  }

  /** Selects another kernel in the same source, which is compiled once for both. */
  KernelSource withKernel(String otherKernel) {
    return new KernelSource(file, otherKernel, definitions);
  }

  /** Defines {@code Element} as a float type, and {@code Value} as the type it is computed in. */
  KernelSource floatTypes(DType stored) {
    return type("Element", stored).type("Value", Types.computed(stored));
  }

  KernelSource type(String name, DType type) {
    return define(name, stored(type));
  }

  KernelSource constant(String name, int value) {
    return define(name, value);
  }

  /** Defines a macro as 1 or 0, for {@code #if}. */
  KernelSource flag(String name, boolean value) {
    return define(name, value);
  }

  /** Defines a function of the position, the inputs, and references to the outputs. */
  KernelSource function(String name, Program program) {
    return define(name, program);
  }

  /** Defines an X macro over the number, type and width of each operand. */
  KernelSource operands(String name, List<Operand> operands) {
    return define(name, new XMacro(operands));
  }

  /** Defines {@code Index} and {@code RANK}, so that the kernel can take any of these loops. */
  KernelSource loops(GpuLoopNest... all) {
    return indices(GpuLoopNest.needWideIndices(all)).constant("RANK", GpuLoopNest.paddedRank(all));
  }

  /** Defines {@code Index}, with 64 bits or with 32. */
  KernelSource indices(boolean wide) {
    return define("Index", wide ? "int64" : "uint32");
  }

  private KernelSource define(String name, Object value) {
    definitions.put(name, value);
    return this;
  }

  String text() {
    StringBuilder text = new StringBuilder(PRELUDE);
    definitions.forEach((name, value) -> text.append(render(name, value)).append('\n'));
    return text.append('\n').append(read(file + ".cu")).toString();
  }

  private static String render(String name, Object value) {
    return switch (value) {
      case String type -> "typedef " + type + " " + name + ";";
      case Integer number -> "const int " + name + " = " + number + ";";
      case Boolean flag -> "#define " + name + (flag ? " 1" : " 0");
      case Program program -> ProgramRenderer.function(name, program);
      case XMacro macro ->
          macro.operands.stream()
              .map(it -> " X(%s, %s, %s)".formatted(it.number, stored(it.type), it.width))
              .collect(Collectors.joining("", "#define " + name + "(X)", ""));
      default -> throw new IllegalArgumentException(name + " is " + value);
    };
  }

  private static String read(String resource) {
    try (InputStream in =
        Objects.requireNonNull(KernelSource.class.getResourceAsStream(resource))) {
      return INCLUDE
          .matcher(new String(in.readAllBytes(), StandardCharsets.UTF_8))
          .replaceAll(line -> Matcher.quoteReplacement(read(line.group(1))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
