package dev.cortado.io.internal.protobuf;

import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.WireFormat;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** A protobuf message that is built field by field, and encoded only when it is written. */
public final class ProtoMessage {
  /** Writes the content of a bytes field, which therefore need not fit in the heap. */
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  private interface Encoder {
    void writeTo(CodedOutputStream out, OutputStream underlying) throws IOException;
  }

  private final List<Encoder> fields = new ArrayList<>();
  private long size;

  /** Returns the encoded length in bytes. */
  public long size() {
    return size;
  }

  public ProtoMessage int64(int field, long value) {
    return add(
        CodedOutputStream.computeInt64Size(field, value), (out, _) -> out.writeInt64(field, value));
  }

  public ProtoMessage float32(int field, float value) {
    return add(
        CodedOutputStream.computeFloatSize(field, value), (out, _) -> out.writeFloat(field, value));
  }

  public ProtoMessage float64(int field, double value) {
    return add(
        CodedOutputStream.computeDoubleSize(field, value),
        (out, _) -> out.writeDouble(field, value));
  }

  public ProtoMessage string(int field, String value) {
    byte[] bytes = value.getBytes(StandardCharsets.UTF_8);
    return delimited(field, bytes.length, (out, _) -> out.writeRawBytes(bytes));
  }

  public ProtoMessage bytes(int field, long length, Content content) {
    return delimited(field, length, streamed(content));
  }

  /** Adds fields that are already encoded. */
  public ProtoMessage encoded(long length, Content content) {
    return add(length, streamed(content));
  }

  /** Adds a nested message, which must not change afterwards. */
  public ProtoMessage message(int field, ProtoMessage value) {
    return delimited(field, value.size, value::writeFields);
  }

  public void writeTo(OutputStream stream) throws IOException {
    CodedOutputStream out = CodedOutputStream.newInstance(stream);
    writeFields(out, stream);
    out.flush();
  }

  private void writeFields(CodedOutputStream out, OutputStream underlying) throws IOException {
    for (Encoder field : fields) {
      field.writeTo(out, underlying);
    }
  }

  private static Encoder streamed(Content content) {
    return (out, underlying) -> {
      out.flush();
      content.writeTo(underlying);
    };
  }

  private ProtoMessage delimited(int field, long length, Encoder content) {
    return add(
        length + CodedOutputStream.computeUInt64Size(field, length),
        (out, underlying) -> {
          out.writeTag(field, WireFormat.WIRETYPE_LENGTH_DELIMITED);
          out.writeUInt64NoTag(length);
          content.writeTo(out, underlying);
        });
  }

  private ProtoMessage add(long bytes, Encoder field) {
    size += bytes;
    fields.add(field);
    return this;
  }
}
