package dev.cortado.io.internal.mxnet;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.internal.imported.Attributes;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.InputRole;
import dev.cortado.io.internal.imported.LoadProblems;
import dev.cortado.io.internal.imported.LoadedGraph;
import dev.cortado.io.internal.imported.ModelCalls;
import dev.cortado.io.internal.imported.Translation;
import dev.cortado.io.internal.mxnet.SymbolParser.Symbol;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A symbol that is ready to run, and the variables that it needs values for. It is immutable. */
public final class LoadedSymbol {
  private static final Pattern OUTPUT = Pattern.compile("(.*)(?::|_output)([0-9]{0,9})");

  private final Symbol symbol;
  private final Map<String, Function<Attributes, Translation>> operators;
  private final LoadedGraph loaded;
  private final Map<String, SymbolVariable> variables = new LinkedHashMap<>();

  /**
   * Throws one error that lists all that is unsupported.
   *
   * @param outputs named as for {@link #withOutputs}, or none for the file's own
   * @param operators the user's, by name
   */
  public LoadedSymbol(
      Symbol whole,
      List<String> outputs,
      Map<String, Function<Attributes, Translation>> operators) {
    ImportedGraph all = whole.graph();
    List<ValueRef> heads = outputs.stream().map(name -> find(all, name)).toList();
    symbol = outputs.isEmpty() ? whole : new Symbol(all.withOutputs(heads), whole.numpyMode());
    this.operators = operators;
    Set<String> unknownSizes = new HashSet<>();
    UserNodes userNodes = new UserNodes(symbol.graph(), operators.keySet());
    Function<Node, MxnetAttributes> attributes =
        node -> new MxnetAttributes(userNodes.adapt(node), symbol.numpyMode(), unknownSizes);
    loaded = LoadedGraph.of(symbol.graph(), MxnetOperators.ALL.table.with(operators), attributes);
    LoadProblems problems = new LoadProblems();
    for (Node node : symbol.graph().nodes().values()) {
      if (node.isVariable()) {
        InputRole role = loaded.role(node);
        problems.check(
            node,
            () -> variables.put(node.name(), new SymbolVariable(attributes.apply(node), role)));
      } else {
        new UnknownSizes(node, unknownSizes).propagate(loaded.translation(node).inputs());
      }
    }
    problems.throwIfAny();
  }

  public ImportedGraph graph() {
    return symbol.graph();
  }

  public LoadedGraph loaded() {
    return loaded;
  }

  /** Returns the variables in the order of the nodes. */
  public Collection<SymbolVariable> variables() {
    return Collections.unmodifiableCollection(variables.values());
  }

  /** Returns the part that computes outputs named "node", "node:1" or "node_output1". */
  public LoadedSymbol withOutputs(List<String> names) {
    if (names.isEmpty()) {
      throw new CortadoException("no output is named; expected at least one");
    }
    return new LoadedSymbol(symbol, names, operators);
  }

  /** Runs once to return initial values, outside all scopes, for the variables not given. */
  public Map<String, NDArray> initializeMissing(Map<String, NDArray> given) {
    Map<String, NDArray> arrays = new LinkedHashMap<>(given);
    try (var _ = Autograd.pause();
        var _ = Autograd.training(false)) {
      loaded
          .run(
              arrays,
              (name, shape) -> Objects.requireNonNull(variables.get(name)).initialize(shape))
          .forEach(NDArray::release);
    }
    arrays.keySet().removeAll(given.keySet());
    return arrays;
  }

  /**
   * Returns saved arrays by the names of their variables, or throws with all that does not fit.
   *
   * @param bound the variables that have values already
   */
  public Map<String, NDArray> match(Map<String, NDArray> arrays, Set<String> bound) {
    Map<String, NDArray> unused = new LinkedHashMap<>();
    for (var saved : arrays.entrySet()) {
      String name = saved.getKey().replaceFirst("^(arg|aux):", "").replace('.', '_');
      if (unused.put(name, saved.getValue()) != null) {
        throw new CortadoException("'" + saved.getKey() + "' is the second array for one variable");
      }
    }
    Map<String, NDArray> matched = new LinkedHashMap<>();
    List<String> missing = new ArrayList<>();
    List<String> wrong = new ArrayList<>();
    for (SymbolVariable variable : variables.values()) {
      NDArray array = unused.remove(variable.parameterName());
      if (array == null) {
        if (variable.mustBeSaved() && !bound.contains(variable.name())) {
          missing.add(variable.name());
        }
      } else if (!variable.fits(array.shape())) {
        wrong.add(variable.name() + " is " + array.shape() + ", not " + variable.declaredSizes());
      } else if (!variable.isLabel()) {
        matched.put(variable.name(), array);
      }
    }
    // A mistyped name must not leave a parameter with its old values.
    boolean mistyped = !unused.isEmpty() && !matched.keySet().containsAll(bound);
    if (!missing.isEmpty() || !wrong.isEmpty() || mistyped) {
      throw new CortadoException(
          "the arrays do not fit the symbol."
              + sentence("Missing", missing)
              + sentence("Wrong shape", wrong)
              + sentence("Unexpected", unused.keySet()));
    }
    return matched;
  }

  private static String sentence(String heading, Collection<String> names) {
    return names.isEmpty() ? "" : " " + heading + ": " + ModelCalls.list(names) + ".";
  }

  private static ValueRef find(ImportedGraph graph, String name) {
    if (graph.nodes().containsKey(name)) {
      return new ValueRef(name, 0);
    }
    Matcher suffixed = OUTPUT.matcher(name);
    if (!suffixed.matches() || !graph.nodes().containsKey(suffixed.group(1))) {
      throw new CortadoException("no node is named '" + name + "'; expected one of nodes()");
    }
    return new ValueRef(suffixed.group(1), Integer.parseInt("0" + suffixed.group(2)));
  }
}
