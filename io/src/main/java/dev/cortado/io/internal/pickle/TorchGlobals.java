package dev.cortado.io.internal.pickle;

import static dev.cortado.io.internal.pickle.Pickled.as;
import static dev.cortado.io.internal.pickle.Pickled.damaged;

import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.pickle.Pickled.Dict;
import dev.cortado.io.internal.pickle.Pickled.Global;
import dev.cortado.io.internal.pickle.Pickled.Opaque;
import dev.cortado.io.internal.pickle.Pickled.Sequence;
import dev.cortado.io.internal.pickle.Pickled.Storage;
import dev.cortado.io.internal.pickle.Pickled.Tensor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** The only Python names that a pickle may use, and the data that stands for a call of each. */
final class TorchGlobals {
  private static final int MAX_RANK = 64;

  /** Gives the value that Python's function would return for these arguments. */
  private interface Call {
    Object apply(List<Object> arguments) throws IOException;
  }

  private static final Map<String, Call> CALLS =
      Map.ofEntries(
          Map.entry("collections.OrderedDict", TorchGlobals::orderedDict),
          // The milestones of a learning-rate schedule, in a training checkpoint.
          Map.entry("collections.Counter", args -> as(Dict.class, get(args, 0), "a Counter")),
          Map.entry("torch._utils._rebuild_tensor", args -> tensor(args, false)),
          Map.entry("torch._utils._rebuild_tensor_v2", args -> tensor(args, false)),
          Map.entry("torch._utils._rebuild_tensor_v3", args -> tensor(args, true)),
          Map.entry("torch._utils._rebuild_parameter", TorchGlobals::parameter),
          Map.entry("torch._utils._rebuild_parameter_with_state", TorchGlobals::parameter),
          Map.entry("torch.nn.parameter.Parameter", TorchGlobals::parameter),
          Map.entry("torch._tensor._rebuild_from_type_v2", TorchGlobals::tensorWithAttributes),
          Map.entry("torch.Size", TorchGlobals::sequence),
          Map.entry("builtins.set", TorchGlobals::sequence),
          Map.entry("torch.device", _ -> Opaque.DEVICE),
          Map.entry("_codecs.encode", _ -> Opaque.BYTES),
          Map.entry("builtins.bytes", _ -> Opaque.BYTES),
          Map.entry("builtins.bytearray", _ -> Opaque.BYTES));

  /** The classes of storage, with the names of their types. */
  private static final Map<String, String> STORAGES =
      Map.ofEntries(
          Map.entry("torch.HalfStorage", "float16"),
          Map.entry("torch.BFloat16Storage", "bfloat16"),
          Map.entry("torch.FloatStorage", "float32"),
          Map.entry("torch.DoubleStorage", "float64"),
          Map.entry("torch.CharStorage", "int8"),
          Map.entry("torch.ByteStorage", "uint8"),
          Map.entry("torch.ShortStorage", "int16"),
          Map.entry("torch.IntStorage", "int32"),
          Map.entry("torch.LongStorage", "int64"),
          Map.entry("torch.BoolStorage", "bool"),
          Map.entry("torch.storage.UntypedStorage", "uint8"));

  private static final Pattern TYPE =
      Pattern.compile("torch\\.(bool|bfloat16|float(16|32|64)|u?int(8|16|32|64))");
  private static final Set<String> TENSOR_CLASSES =
      Set.of("torch.Tensor", "torch.nn.parameter.Parameter");
  private static final Pattern OTHER_TENSORS =
      Pattern.compile(
          "torch\\.(\\w+Storage|(complex|float8|float4|qu?int)\\w+|serialization\\._get_layout|_utils\\._rebuild_\\w+)");

  private TorchGlobals() {}

  /** Returns an allowed name, and refuses every other. */
  static Global find(String module, String member) throws IOException {
    // Protocol 2 keeps Python 2's name for the built-in module.
    String name =
        FileErrors.shorten(module.equals("__builtin__") ? "builtins" : module)
            + "."
            + FileErrors.shorten(member);
    if (CALLS.containsKey(name)
        || STORAGES.containsKey(name)
        || TENSOR_CLASSES.contains(name)
        || TYPE.matcher(name).matches()) {
      return new Global(name);
    }
    if (OTHER_TENSORS.matcher(name).matches()) {
      throw new IOException(
          "it has a tensor that needs %s; expected dense tensors of real numbers, so convert sparse, quantized, complex and 8-bit float ones in Python"
              .formatted(FileErrors.quote(name)));
    }
    throw new IOException(
        "its pickle needs %s, which is not allowed, since no code from a file is ever run; in Python, save only the tensors, with torch.save(model.state_dict(), path)"
            .formatted(FileErrors.quote(name)));
  }

  static Object call(Object function, Object arguments) throws IOException {
    String name = as(Global.class, function, "a function").name();
    Call call = CALLS.get(name);
    if (call == null) {
      throw damaged(name + " is called");
    }
    return call.apply(as(Sequence.class, arguments, "a call's arguments").items);
  }

  /** Decodes ("storage", class, key, device, count), which the old format follows with a view. */
  static Storage storage(Object id) throws IOException {
    List<Object> parts = as(Sequence.class, id, "a storage's id").items;
    if (get(parts, 0).equals("module")) {
      throw new IOException(
          "it holds a whole module, whose code is never run; in Python, save only the tensors, with torch.save(model.state_dict(), path)");
    }
    String type = STORAGES.get(as(Global.class, get(parts, 1), "a storage's class").name());
    if (type == null || !get(parts, 0).equals("storage")) {
      throw damaged("a storage's id is of the wrong kind");
    }
    if (parts.size() > 5 && parts.get(5) != Opaque.NONE) {
      throw new IOException(
          "it has a view of a storage, as PyTorch 0.3 wrote; load and save it with a later PyTorch");
    }
    String key = as(String.class, get(parts, 2), "a storage's key");
    FileErrors.checkLimit("the length of a storage's key", key.length(), 256);
    return new Storage(key, type, count(get(parts, 4)));
  }

  /**
   * Decodes (storage, offset, sizes, strides, requires_grad, hooks), then a type if it has its own,
   * then any flags.
   */
  private static Tensor tensor(List<Object> arguments, boolean ownType) throws IOException {
    Storage storage = as(Storage.class, get(arguments, 0), "a tensor's storage");
    String type = storage.type();
    if (ownType) {
      String name = as(Global.class, get(arguments, 6), "a tensor's type").name();
      if (!TYPE.matcher(name).matches()) {
        throw damaged("a tensor's type is " + name);
      }
      type = name.substring("torch.".length());
    }
    int flags = ownType ? 7 : 6;
    if (arguments.size() > flags
        && arguments.get(flags) instanceof Dict set
        && !set.keys.isEmpty()) {
      throw new IOException(
          "it has a tensor that is negated or conjugated lazily; in Python, save its clone()");
    }
    List<Long> sizes = counts(get(arguments, 2));
    List<Long> strides = counts(get(arguments, 3));
    if (sizes.size() != strides.size()) {
      throw damaged("a tensor has " + sizes.size() + " sizes and " + strides.size() + " strides");
    }
    return new Tensor(storage, type, count(get(arguments, 1)), sizes, strides);
  }

  private static Tensor parameter(List<Object> arguments) throws IOException {
    return as(Tensor.class, get(arguments, 0), "a parameter's data");
  }

  /** Decodes (function, class, arguments, attributes). */
  private static Tensor tensorWithAttributes(List<Object> arguments) throws IOException {
    String function = as(Global.class, get(arguments, 0), "a function").name();
    // This also rules out recursion.
    if (!function.startsWith("torch._utils._rebuild_")
        || !TENSOR_CLASSES.contains(as(Global.class, get(arguments, 1), "a class").name())) {
      throw damaged("a tensor with attributes is of the wrong kind");
    }
    return as(Tensor.class, call(get(arguments, 0), get(arguments, 2)), "a tensor");
  }

  /** Python 3 sets the items afterwards, and Python 2 passes a list of pairs. */
  private static Dict orderedDict(List<Object> arguments) throws IOException {
    Dict dict = new Dict();
    for (Object item : sequence(arguments).items) {
      List<Object> pair = as(Sequence.class, item, "a dict's item").items;
      dict.put(get(pair, 0), get(pair, 1));
    }
    return dict;
  }

  private static Sequence sequence(List<Object> arguments) throws IOException {
    return arguments.isEmpty()
        ? new Sequence(new ArrayList<>())
        : as(Sequence.class, arguments.getFirst(), "a container's content");
  }

  private static List<Long> counts(Object value) throws IOException {
    List<Object> items = as(Sequence.class, value, "a tensor's shape").items;
    FileErrors.checkLimit("the rank of a tensor", items.size(), MAX_RANK);
    List<Long> counts = new ArrayList<>();
    for (Object item : items) {
      counts.add(count(item));
    }
    return counts;
  }

  private static long count(Object value) throws IOException {
    long count = as(Long.class, value, "a size, stride or offset");
    if (count < 0) {
      throw damaged("a size, stride or offset is negative");
    }
    return count;
  }

  private static Object get(List<Object> items, int index) throws IOException {
    if (index >= items.size()) {
      throw damaged("a tuple is too short");
    }
    return items.get(index);
  }
}
