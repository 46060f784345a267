package dev.cortado.io.internal.pickle;

import static dev.cortado.io.internal.pickle.Pickled.as;
import static dev.cortado.io.internal.pickle.Pickled.damaged;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.pickle.Pickled.Dict;
import dev.cortado.io.internal.pickle.Pickled.Opaque;
import dev.cortado.io.internal.pickle.Pickled.Sequence;
import dev.cortado.io.internal.pickle.Pickled.Storage;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The stack machine of pickle's protocols 2 to 5, as Python's pickletools documents it. It does not
 * recurse, and its time and memory are linear in the bytes that it reads.
 */
public final class Unpickler {
  private static final long MAX_BYTES = 100_000_000;
  private static final int MAX_NAME_BYTES = 256;
  private static final int NEWEST_PROTOCOL = 5;

  /** An instruction takes at most an eighth of the 1 KiB that the check of the heap allows. */
  private static final int STEPS_PER_KIB = 8;

  private final InputStream in;
  private final long size;
  private final List<Object> stack = new ArrayList<>();
  private final Deque<Integer> marks = new ArrayDeque<>();
  private final Map<Long, Object> memo = new HashMap<>();
  private final List<Storage> storages = new ArrayList<>();
  private long position;
  private long steps;

  /** Reads from a stream of this many bytes. */
  public Unpickler(InputStream in, long size) {
    this.in = new BufferedInputStream(in);
    this.size = size;
  }

  /** Returns how many bytes the pickles so far took. */
  public long position() {
    return position;
  }

  /** Returns every mention of a storage so far. */
  public List<Storage> storages() {
    return storages;
  }

  /** Reads the next pickle. */
  public Object next() throws IOException {
    stack.clear();
    marks.clear();
    memo.clear();
    for (int code = (int) unsigned(1); code != '.'; code = (int) unsigned(1)) { // STOP
      spend(1);
      step(code);
    }
    return pop();
  }

  /** Each comment is the instruction's name in pickletools. */
  private void step(int code) throws IOException {
    switch (code) {
      case 0x80 -> FileErrors.checkLimit("its pickle protocol", unsigned(1), NEWEST_PROTOCOL);
      case 0x95 -> unsigned(8); // FRAME, a hint for buffering
      case '(' -> marks.push(stack.size()); // MARK
      case 'N' -> stack.add(Opaque.NONE); // NONE
      case 0x88 -> stack.add(true); // NEWTRUE
      case 0x89 -> stack.add(false); // NEWFALSE
      case 'K' -> stack.add(unsigned(1)); // BININT1
      case 'M' -> stack.add(unsigned(2)); // BININT2
      case 'J' -> stack.add((long) (int) unsigned(4)); // BININT
      case 0x8a -> stack.add(integer(bytes(unsigned(1)))); // LONG1
      case 'G' -> stack.add(Double.longBitsToDouble(Long.reverseBytes(unsigned(8)))); // BINFLOAT
      case 0x8c, 'U' -> stack.add(text(unsigned(1))); // SHORT_BINUNICODE, SHORT_BINSTRING
      case 'X', 'T' -> stack.add(text(unsigned(4))); // BINUNICODE, BINSTRING
      case 'C' -> skipBytes(unsigned(1)); // SHORT_BINBYTES
      case 'B' -> skipBytes(unsigned(4)); // BINBYTES
      case 0x96 -> skipBytes(unsigned(8)); // BYTEARRAY8
      case ')', ']', 0x8f -> stack.add(new Sequence(popMany(0))); // EMPTY_TUPLE, _LIST, _SET
      case 0x85, 0x86, 0x87 -> stack.add(new Sequence(popMany(code - 0x84))); // TUPLE1 to TUPLE3
      case 't', 0x91 -> stack.add(new Sequence(popToMark())); // TUPLE, FROZENSET
      case 'a' -> append(popMany(1)); // APPEND
      case 'e', 0x90 -> append(popToMark()); // APPENDS, ADDITEMS
      case '}' -> stack.add(new Dict()); // EMPTY_DICT
      case 's' -> setItems(popMany(2)); // SETITEM
      case 'u' -> setItems(popToMark()); // SETITEMS
      case 'q' -> memo.put(unsigned(1), top()); // BINPUT
      case 'r' -> memo.put(unsigned(4), top()); // LONG_BINPUT
      case 0x94 -> memo.put((long) memo.size(), top()); // MEMOIZE
      case 'h' -> recall(unsigned(1)); // BINGET
      case 'j' -> recall(unsigned(4)); // LONG_BINGET
      case 'c' -> stack.add(TorchGlobals.find(line(), line())); // GLOBAL
      case 0x93 -> findGlobal(popMany(2)); // STACK_GLOBAL
      case 'R' -> call(popMany(2)); // REDUCE
      case 'Q' -> addStorage(pop()); // BINPERSID
      case 'b' -> dropAttributes(); // BUILD
      default ->
          throw new IOException(
              "its pickle has the instruction 0x%02x at byte %d, which is not allowed; it is damaged, or holds more than tensors and plain values"
                  .formatted(code, position - 1));
    }
  }

  private void append(List<Object> items) throws IOException {
    as(Sequence.class, top(), "a list").items.addAll(items);
  }

  private void setItems(List<Object> items) throws IOException {
    Dict dict = as(Dict.class, top(), "a dict");
    if (items.size() % 2 != 0) {
      throw damaged("a key has no value");
    }
    for (int i = 0; i < items.size(); i += 2) {
      dict.put(items.get(i), items.get(i + 1));
    }
  }

  private void recall(long index) throws IOException {
    Object value = memo.get(index);
    if (value == null) {
      throw damaged("a reference leads nowhere");
    }
    stack.add(value);
  }

  private void findGlobal(List<Object> names) throws IOException {
    stack.add(
        TorchGlobals.find(
            as(String.class, names.get(0), "a module's name"),
            as(String.class, names.get(1), "a name")));
  }

  private void call(List<Object> operands) throws IOException {
    Object result = TorchGlobals.call(operands.get(0), operands.get(1));
    if (result instanceof Dict dict) {
      // Many calls could copy one shared list of items.
      spend(dict.keys.size());
    } else if (result instanceof Pickled.Tensor tensor) {
      spend(tensor.sizes().size());
    }
    stack.add(result);
  }

  private void addStorage(Object id) throws IOException {
    storages.add(TorchGlobals.storage(id));
    stack.add(storages.getLast());
  }

  /** A state dict has the attribute _metadata, which holds only its modules' versions. */
  private void dropAttributes() throws IOException {
    var _ = as(Dict.class, pop(), "an object's attributes");
    var _ = as(Dict.class, top(), "an object with attributes");
  }

  private void spend(long count) throws IOException {
    steps += count;
    FileErrors.checkHeap("groups of pickled values", steps / STEPS_PER_KIB);
  }

  private Object top() throws IOException {
    requireOperands(1);
    return stack.getLast();
  }

  private Object pop() throws IOException {
    requireOperands(1);
    return stack.removeLast();
  }

  private List<Object> popMany(int count) throws IOException {
    requireOperands(count);
    List<Object> tail = stack.subList(stack.size() - count, stack.size());
    List<Object> items = new ArrayList<>(tail);
    tail.clear();
    return items;
  }

  private List<Object> popToMark() throws IOException {
    if (marks.isEmpty()) {
      throw damaged("a container has no start");
    }
    return popMany(stack.size() - marks.pop());
  }

  private void requireOperands(int count) throws IOException {
    if (stack.size() - count < (marks.isEmpty() ? 0 : marks.getFirst())) {
      throw damaged("an instruction lacks an operand");
    }
  }

  /** Reads a little-endian number. */
  private long unsigned(int length) throws IOException {
    advance(length);
    long value = 0;
    for (int i = 0; i < length; i++) {
      value |= (long) in.read() << (Byte.SIZE * i);
    }
    return value;
  }

  private byte[] bytes(long length) throws IOException {
    advance(length);
    return in.readNBytes((int) length);
  }

  private void skipBytes(long length) throws IOException {
    advance(length);
    in.skipNBytes(length);
    stack.add(Opaque.BYTES);
  }

  private String text(long length) throws IOException {
    return new String(bytes(length), UTF_8);
  }

  private String line() throws IOException {
    StringBuilder line = new StringBuilder();
    for (long c = unsigned(1); c != '\n'; c = unsigned(1)) {
      if (line.append((char) c).length() > MAX_NAME_BYTES) {
        throw damaged("a name has no end");
      }
    }
    return line.toString();
  }

  private void advance(long length) throws IOException {
    if (length < 0 || length > size - position) {
      throw new IOException("it is truncated or damaged: its pickle ends early");
    }
    position += length;
    FileErrors.checkLimit("the number of bytes in its pickle", position, MAX_BYTES);
  }

  private static Object integer(byte[] littleEndian) {
    byte[] bigEndian = new byte[littleEndian.length];
    for (int i = 0; i < bigEndian.length; i++) {
      bigEndian[i] = littleEndian[bigEndian.length - 1 - i];
    }
    BigInteger value = bigEndian.length == 0 ? BigInteger.ZERO : new BigInteger(bigEndian);
    return value.bitLength() < Long.SIZE ? (Object) value.longValue() : value;
  }
}
