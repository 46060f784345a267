package dev.cortado.io;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.imported.Attributes;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.InputRole;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.io.internal.imported.Translation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * The node that an {@link ImportedOperator} is bound to, with typed access to its attributes.
 * Reading one of another type, or a missing one without a fallback, throws a {@link
 * CortadoException}. A missing list is empty.
 */
public final class ImportedNode {
  private static final String OWNER = "ImportedNode";

  private final Attributes attributes;
  private final Node node;
  private final List<InputRole> roles;

  ImportedNode(Attributes attributes) {
    this.attributes = attributes;
    node = attributes.node();
    roles = new ArrayList<>(Translation.data(node.inputs().size()));
  }

  /** Returns the name, with the suffix "#2", "#3" and so on if the file repeats it. */
  public String name() {
    return node.name();
  }

  /** Returns the operator's name, after its domain and a dot unless that is the default. */
  public String operator() {
    return node.operator();
  }

  /** Returns the opset of the operator's domain, or 0 for MXNet. */
  public int version() {
    return node.version();
  }

  /** Returns the number of inputs, up to the last that is not left out. */
  public int inputCount() {
    return node.inputs().size();
  }

  /** Returns the number of outputs. For MXNet, they end with the last that is used. */
  public int outputCount() {
    return node.outputs().size();
  }

  /** Returns whether the node has an attribute, without reading it. */
  public boolean has(String name) {
    return attributes.isPresent(checked(name));
  }

  /** Reads an integer. */
  public long integer(String name) {
    return attributes.integer(checked(name));
  }

  /** Reads an integer, or returns the fallback. */
  public long integer(String name, long fallback) {
    return attributes.integer(checked(name), fallback);
  }

  /** Reads a floating-point number. */
  public double number(String name) {
    return attributes.number(checked(name));
  }

  /** Reads a floating-point number, or returns the fallback. */
  public double number(String name, double fallback) {
    return attributes.number(checked(name), fallback);
  }

  /** Reads 0 or 1, or MXNet's False or True, or returns the fallback. */
  public boolean flag(String name, boolean fallback) {
    return attributes.flag(checked(name), fallback);
  }

  /** Reads a string. In MXNet, every attribute is one. */
  public String text(String name) {
    return attributes.get(checked(name), String.class);
  }

  /** Reads a string, or returns the fallback. */
  public String text(String name, String fallback) {
    Arguments.notNull(OWNER, "fallback", fallback);
    return attributes.has(checked(name)) ? text(name) : fallback;
  }

  /** Reads a list of integers. */
  public long[] integers(String name) {
    return attributes.integers(checked(name));
  }

  /** Reads a list of floating-point numbers. */
  public double[] numbers(String name) {
    return attributes.numbers(checked(name));
  }

  /** Reads a list of strings of an ONNX node. */
  public List<String> texts(String name) {
    return attributes.has(checked(name))
        ? List.of(attributes.get(name, String[].class))
        : List.of();
  }

  /** Reads a tensor of an ONNX node, as a new array on the CPU that is outside all scopes. */
  public NDArray tensor(String name) {
    return attributes.get(checked(name), NDArray.class).copy().leaveScopes();
  }

  /** Accepts attributes without reading them, because they cannot change the result. */
  public void ignore(String... names) {
    attributes.ignore(Arguments.noNulls(OWNER, "names", names));
  }

  /**
   * Makes an input of an MXNet node one of the model's {@linkplain MxnetModel#labels() labels},
   * which a call may leave out.
   */
  public void markLabel(int input) {
    Arguments.element(OWNER + ".markLabel", roles, input);
    roles.set(input, InputRole.OPTIONAL);
  }

  @Override
  public String toString() {
    return node.label();
  }

  Translation translate(ImportedOperator operator, Consumer<Object> onBound) {
    UnaryOperator<List<NDArray>> body = operator.bind(this);
    Arguments.notNull("ImportedOperator.bind", "the result", body);
    onBound.accept(body);
    return new Translation(List.copyOf(roles), outputCount(), call -> run(body, call));
  }

  @SuppressWarnings("NullAway") // The inputs that are left out are null, as documented.
  private List<NDArray> run(UnaryOperator<List<NDArray>> body, NodeCall call) {
    List<NDArray> given = IntStream.range(0, call.count()).mapToObj(call::inputOrNull).toList();
    List<NDArray> results = Arguments.noNulls("your operator", "the outputs", body.apply(given));
    int count = outputCount();
    Arguments.atLeast("your operator", "the number of outputs", results.size(), count);
    return results.subList(0, count);
  }

  private static String checked(String name) {
    return Arguments.notNull(OWNER, "name", name);
  }
}
