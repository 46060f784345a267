package dev.cortado.io;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.ops.Rng;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/** An ONNX model with inputs and the outputs that it must give, as onnx_cases.py writes them. */
final class OnnxCase {
  private static final int DRAWS = 400;

  final String name;
  final String group;
  final Map<String, Object> inputs = new LinkedHashMap<>();
  final List<Object> outputs = new ArrayList<>();
  private final List<NDArray> moments = new ArrayList<>();
  private final double relative;
  private final double absolute;
  byte[] model = {};
  private String error = "";

  private OnnxCase(Iterator<String> words) {
    name = words.next();
    group = words.next();
    relative = Double.parseDouble(words.next());
    absolute = Double.parseDouble(words.next());
  }

  /** Reads the cases of a file whose names contain a match of -Dcortado.onnx, if that is set. */
  static List<OnnxCase> read(Path file) throws IOException {
    List<OnnxCase> cases = new ArrayList<>();
    try (var text = new GZIPInputStream(Files.newInputStream(file))) {
      for (String line : new String(text.readAllBytes(), StandardCharsets.UTF_8).lines().toList()) {
        Iterator<String> words = List.of(line.split(" ", -1)).iterator();
        switch (words.next()) {
          case "case" -> cases.add(new OnnxCase(words));
          case "model" -> cases.getLast().model = Base64.getDecoder().decode(words.next());
          case "input" -> cases.getLast().inputs.put(words.next(), value(words));
          case "output" -> cases.getLast().outputs.add(value(words));
          case "moments" -> cases.getLast().moments.add((NDArray) value(words));
          case "error" -> cases.getLast().error = line.split(" ", 2)[1];
          default -> throw new IOException("cannot read " + line);
        }
      }
    }
    return cases.stream().filter(c -> c.name.matches(".*(" + filter() + ").*")).toList();
  }

  static String filter() {
    return System.getProperty("cortado.onnx", "");
  }

  private static Object value(Iterator<String> words) {
    String kind = words.next();
    return switch (kind) {
      case "none" -> Optional.empty();
      case "unsupported" -> kind;
      case "sequence" ->
          IntStream.range(0, Integer.parseInt(words.next())).mapToObj(_ -> value(words)).toList();
      default -> {
        Stream<String> sizes = Stream.of(words.next().split("\\D")).filter(n -> !n.isEmpty());
        Shape shape = Shape.of(sizes.mapToLong(Long::parseLong).toArray());
        ByteBuffer bytes = ByteBuffer.wrap(Base64.getDecoder().decode(words.next()));
        yield NDArray.of(bytes.order(ByteOrder.LITTLE_ENDIAN), shape, DType.of(kind));
      }
    };
  }

  OnnxModel load() {
    return OnnxModel.load(model);
  }

  OnnxModel load(ImportOptions options) {
    return OnnxModel.load(model, options);
  }

  /** Loads and runs the case, and returns what is wrong, or "". */
  String fault() {
    try {
      return fault(load());
    } catch (RuntimeException e) {
      return fault(e);
    }
  }

  String fault(OnnxModel loaded) {
    try (var _ = Scope.open()) {
      String fault = moments.isEmpty() ? difference(loaded.run(inputs), outputs) : bias(loaded);
      return fault.isEmpty() ? "" : name + " " + fault;
    } catch (RuntimeException e) {
      return fault(e);
    }
  }

  private String fault(RuntimeException e) {
    boolean expected =
        e instanceof CortadoException && String.valueOf(e.getMessage()).contains(error);
    return expected && !error.isEmpty() ? "" : name + " fails: " + e;
  }

  /** Returns whether the case has one right result, and not a distribution or an error. */
  boolean isDeterministic() {
    return moments.isEmpty() && error.isEmpty();
  }

  String difference(Object result, Object expected) {
    return difference(result, expected, relative, absolute);
  }

  /** Returns how a result differs in kind, type, shape or values, or "". */
  static String difference(Object result, Object expected, double relative, double absolute) {
    if (result instanceof List<?> all && expected instanceof List<?> wanted) {
      return all.size() != wanted.size()
          ? "has %d values; expected %d".formatted(all.size(), wanted.size())
          : IntStream.range(0, all.size())
              .mapToObj(
                  i -> "[" + i + "] " + difference(all.get(i), wanted.get(i), relative, absolute))
              .filter(text -> !text.endsWith("] "))
              .collect(Collectors.joining("; "));
    }
    if (!(result instanceof NDArray y && expected instanceof NDArray wanted)) {
      return result.equals(expected) ? "" : "is " + result + "; expected " + expected;
    }
    if (!form(y).equals(form(wanted))) {
      return "is " + form(y) + "; expected " + form(wanted);
    }
    if (!y.dtype().isFloat()) {
      long[] ours = y.toLongArray();
      long[] theirs = wanted.toLongArray();
      int at = Arrays.mismatch(ours, theirs);
      return at < 0 ? "" : "has %d at %d; expected %d".formatted(ours[at], at, theirs[at]);
    }
    double[] ours = y.toDoubleArray();
    double[] theirs = wanted.toDoubleArray();
    // The usual 1e-3 is at most one unit in the last place of a 16-bit float; two are allowed.
    double share = Math.max(relative, 2 * y.dtype().epsilon());
    for (int at = 0; at < ours.length; at++) {
      boolean close =
          Double.isFinite(theirs[at])
              ? Math.abs(ours[at] - theirs[at]) <= absolute + share * Math.abs(theirs[at])
              : Double.compare(ours[at], theirs[at]) == 0;
      if (!close) {
        return "has %s at %d; expected %s".formatted(ours[at], at, theirs[at]);
      }
    }
    return "";
  }

  private static String form(NDArray array) {
    return array.dtype() + " " + array.shape();
  }

  /** Compares each element's mean over many draws, and the variance of them all. */
  private String bias(OnnxModel loaded) {
    Rng.seed(1);
    List<List<Object>> draws = Stream.generate(() -> loaded.run(inputs)).limit(DRAWS).toList();
    for (int i = 0; i < outputs.size(); i++) {
      int index = i;
      NDArray all = NDArray.stack(draws.stream().map(y -> (NDArray) y.get(index)).toList(), 0);
      if (!form(all.get(0)).equals(form((NDArray) outputs.get(i)))) {
        return difference(all.get(0), outputs.get(i));
      }
      NDArray errors = all.to(DType.FLOAT64).sub(moments.get(i).get(0));
      NDArray deviation = moments.get(i).get(1);
      NDArray allowed = deviation.mul(6 / Math.sqrt(DRAWS)).add(absolute);
      double spread = errors.square().mean().div(deviation.square().mean()).item();
      if (errors.mean(0).abs().le(allowed).all().item() == 0 || !(Math.abs(spread - 1) < 0.1)) {
        return "[%d] has another distribution, with %.2f times the variance".formatted(i, spread);
      }
    }
    return "";
  }
}
