package dev.cortado.io.internal.arrays;

import dev.cortado.DType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** An element type in a file: its code in each format, and the DType that it is read as. */
public enum StoredType {
  FLOAT16(DType.FLOAT16, 2, "F16", "f2", 2),
  BFLOAT16(DType.BFLOAT16, 2, "BF16", "", -1),
  FLOAT32(DType.FLOAT32, 4, "F32", "f4", 0),
  FLOAT64(DType.FLOAT64, 8, "F64", "f8", 1),
  INT8(DType.INT8, 1, "I8", "i1", 5),
  UINT8(DType.UINT8, 1, "U8", "u1", 3),
  INT32(DType.INT32, 4, "I32", "i4", 4),
  INT64(DType.INT64, 8, "I64", "i8", 6),
  BOOL(DType.BOOL, 1, "BOOL", "b1", 7),
  INT16(DType.INT32, 2, "I16", "i2", -1),
  UINT16(DType.INT32, 2, "U16", "u2", -1),
  UINT32(DType.INT64, 4, "U32", "u4", -1),
  UINT64(DType.INT64, 8, "U64", "u8", -1);

  @SuppressWarnings("ImmutableEnumChecker") // DType is immutable, but not annotated so.
  public final DType readAs;

  public final int bytes;
  public final String safetensorsName;

  /** Empty for a type that NumPy lacks. */
  final String numpyCode;

  /** Negative for a type that MXNet's files lack. */
  final int mxnetCode;

  StoredType(DType readAs, int bytes, String safetensorsName, String numpyCode, int mxnetCode) {
    this.readAs = readAs;
    this.bytes = bytes;
    this.safetensorsName = safetensorsName;
    this.numpyCode = numpyCode;
    this.mxnetCode = mxnetCode;
  }

  /** Returns the type that stores a DType without conversion. */
  static StoredType of(DType type) {
    for (StoredType stored : values()) {
      if (stored.readAs == type) {
        return stored;
      }
    }
    throw new AssertionError(type);
  }

  /** Finds a type by MXNet's type code, which symbol files give as text. */
  public static Optional<StoredType> ofMxnet(String code) {
    return Arrays.stream(values())
        .filter(type -> type.mxnetCode >= 0 && code.equals(Integer.toString(type.mxnetCode)))
        .findFirst();
  }

  /** Returns the name, in the style of {@link DType#name}. */
  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Converts the values at the start of a buffer to {@link #readAs} in place, up to its limit. */
  void widen(ByteBuffer buffer, String array) throws IOException {
    if (of(readAs) == this && this != BOOL) {
      return;
    }
    // From the end, so that no value is overwritten before it is read.
    for (int i = buffer.limit() / readAs.bytes() - 1; i >= 0; i--) {
      switch (this) {
        case BOOL -> buffer.put(i, (byte) (buffer.get(i) == 0 ? 0 : 1));
        case INT16 -> buffer.putInt(4 * i, buffer.getShort(2 * i));
        case UINT16 -> buffer.putInt(4 * i, buffer.getChar(2 * i));
        case UINT32 -> buffer.putLong(8 * i, Integer.toUnsignedLong(buffer.getInt(4 * i)));
        default -> {
          if (buffer.getLong(8 * i) < 0) {
            throw new IOException(
                "%s holds the uint64 value %s; expected values that fit int64"
                    .formatted(array, Long.toUnsignedString(buffer.getLong(8 * i))));
          }
        }
      }
    }
  }
}
