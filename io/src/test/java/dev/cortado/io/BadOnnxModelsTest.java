package dev.cortado.io;

import static dev.cortado.io.OnnxBytes.FLOAT;
import static dev.cortado.io.OnnxBytes.attribute;
import static dev.cortado.io.OnnxBytes.floats;
import static dev.cortado.io.OnnxBytes.node;
import static dev.cortado.io.OnnxBytes.tensor;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.protobuf.ProtoMessage;
import dev.cortado.testing.ChildJvm;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadOnnxModelsTest {
  private static void assertRefused(byte[] file, String... causes) {
    assertThatThrownBy(() -> OnnxModel.load(file))
        .isInstanceOf(CortadoException.class)
        .hasMessageStartingWith("cannot read an ONNX model from ")
        .hasMessageContainingAll(causes);
  }

  private static void assertRefused(OnnxBytes file, String... causes) {
    assertRefused(file.bytes(), causes);
  }

  private static OnnxBytes model() {
    return new OnnxBytes().inputs("x").outputs("y");
  }

  @Test
  void oneErrorListsAllThatIsUnsupported() {
    OnnxBytes branch = new OnnxBytes().add("z = Hidden(x)").outputs("z");
    byte[] file =
        model()
            .opset(99)
            .input("words", 8)
            .initializer(tensor("w", 17, 1).string(9, "a"))
            .initializer(tensor("short", 5, 1).int64(5, 1))
            .add("a = com.example.Fused(x, words, w)")
            .add("b = com.example.Fused(a)")
            .add("c = Relu(b)", attribute("slope", 0.5f))
            .add("d = Add(c, short)")
            .add("e = Constant()", attribute("value", tensor("", 14, 1)))
            .add("y = Branch(d, e)", attribute("body", branch))
            .add("dead = Unneeded(x)")
            .bytes();
    String[] causes = {
      "Branch (1 node), Hidden (1 node), com.example.Fused (2 nodes)",
      "complex64 (node 'e' (Constant))",
      "float8e4m3fn (the tensor 'w')",
      "int16 (the tensor 'short' in node 'd' (Add))",
      "string (the input 'words')",
      "opset 99 is newer",
      "the attribute 'slope' is not supported"
    };
    assertRefused(file, causes);
    assertThat(FileSummary.of(file).lines().toList().get(1))
        .startsWith("Cortado cannot load it: ")
        .contains(causes)
        .doesNotContain("Unneeded");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                                         | it is empty
          version https://git-lfs.github.com/spec/v1 | Git LFS pointer
          <!DOCTYPE html>                            | web page
          0000ORTM0000                               | .ort format
          0000TFL30000                               | TensorFlow Lite
          GGUF0000                                   | GGUF
          {"nodes": []}                              | it is text
          Entry not found                            | not an ONNX model
          """)
  void otherFilesAreNamed(String content, String cause) {
    assertRefused(content.getBytes(ISO_8859_1), cause);
  }

  @Test
  void filesOfArraysAreNamed() {
    assertRefused(Fixtures.resource("all-types.safetensors"), "arrays and no graph");
    assertRefused(Fixtures.resource("zip64.npz"), "zip archive");
  }

  @Test
  void aCutFileIsRefused() {
    byte[] file = model().initializer(floats("w", 1, 2)).add("y = Add(x, w)").bytes();
    for (int length = 3; length < file.length; length++) {
      assertRefused(Arrays.copyOf(file, length), "truncated");
    }
  }

  @Test
  void brokenGraphsAreRefused() {
    assertRefused(model().add("a = Neg(y)").add("y = Add(x, a)"), "cycle", "depends on itself");
    OnnxBytes loop = new OnnxBytes().add("z = Neg(y)").outputs("z");
    assertRefused(model().add("y = If(x)", attribute("then_branch", loop)), "cycle");
    assertRefused(model().add("y = Neg(z)"), "'Neg' is 'z', which nothing defines");
    assertRefused(model(), "output is 'y', which nothing defines");
    assertRefused(model().add("y = Neg(x)").add("y = Abs(x)"), "the value 'y' twice");
    assertRefused(model().add("y = null()"), "not supported: 'null'");
    assertRefused(
        model().add("y = Elu(x)", attribute("alpha", 1f), attribute("alpha", 2f)), "'alpha' twice");
    assertRefused(new OnnxBytes().inputs("x"), "no outputs");
  }

  @Test
  void tensorsMustHaveTheirValues() {
    Map.of(
            "has 1 values; expected 1099511627776", tensor("y", FLOAT, 1L << 40).float32(4, 1),
            "has 3 bytes; expected 4", tensor("y", FLOAT, 1).string(9, "abc"),
            "has 2 values; expected 1", tensor("y", 7).int64(7, 1).int64(7, 2),
            "negative size", tensor("y", FLOAT, -1),
            "in segments", floats("y", 1).string(3, ""))
        .forEach((cause, y) -> assertRefused(new OnnxBytes().outputs("y").initializer(y), cause));
  }

  @ParameterizedTest
  @CsvSource({
    "4, 2, 2, do not ascend",
    "4, 1, 4, do not ascend",
    "4, -1, 1, do not ascend",
    "1000000000, 0, 1, dense size"
  })
  void sparseTensorsMustFitTheirShapes(long size, long first, long second, String cause) {
    OnnxBytes file = new OnnxBytes().outputs("y");
    ProtoMessage indices = tensor("", 7, 2).int64(7, first).int64(7, second);
    file.graph.message(
        15, new ProtoMessage().message(1, floats("y", 1, 2)).message(2, indices).int64(3, size));
    byte[] bytes = file.bytes();
    assertRefused(bytes, cause);
    assertThat(FileSummary.of(bytes)).contains("cannot load it", cause);
  }

  @Test
  void functionsMustEnd() {
    assertRefused(
        model()
            .function("b = f.A(a)", 21, node("b = f.B(a)"))
            .function("b = f.B(a)", 21, node("b = f.A(a)"))
            .add("y = f.A(x)"),
        "'f.A' calls itself");
    OnnxBytes deep = model().add("y = f.F0(x)");
    for (int i = 0; i < 100; i++) {
      deep.function("b = f.F" + i + "(a)", 21, node("b = f.F" + (i + 1) + "(a)"));
    }
    assertRefused(deep, "nesting of functions is 33; expected 32 at most");
    assertRefused(
        model().function("b = f.A(a)", 21, node("b = Neg(a)")).add("y = f.A(x)", attribute("k", 1)),
        "the attribute 'k', which it lacks");
  }

  @Test
  void graphsNestOnlySoDeep() {
    OnnxBytes graph = new OnnxBytes();
    for (int i = 0; i < 100; i++) {
      graph = new OnnxBytes().add("y = If(x)", attribute("then_branch", graph));
    }
    assertRefused(graph, "nesting of graphs is 33; expected 32 at most");
  }

  @Test
  @Tag("slow")
  void aSmallFileCannotFillTheHeap() throws IOException, InterruptedException {
    assertThat(ChildJvm.run(BadOnnxModelsTest.class, "-Xmx48m", "-XX:+ExitOnOutOfMemoryError"))
        .filteredOn(line -> line.contains("too many for the Java heap"))
        .hasSize(3);
  }

  /** Prints the errors of functions that double 30 times, of empty nodes and of a long list. */
  public static void main(String[] args) {
    OnnxBytes doubling = model().add("y = f.F0(x)");
    for (int i = 0; i < 30; i++) {
      String next = " = f.F" + (i + 1);
      doubling.function(
          "b = f.F" + i + "(a)", 21, node("t" + next + "(a)"), node("b" + next + "(t)"));
    }
    OnnxBytes empty = model();
    empty.graph.encoded(1 << 21, out -> out.write("\n\0".repeat(1 << 20).getBytes(ISO_8859_1)));
    ProtoMessage list = attribute("perm").bytes(8, 1 << 22, out -> out.write(new byte[1 << 22]));
    for (OnnxBytes file : List.of(doubling, empty, model().add("y = Transpose(x)", list))) {
      try {
        file.load();
      } catch (CortadoException e) {
        System.out.println(e.getMessage());
      }
    }
  }
}
