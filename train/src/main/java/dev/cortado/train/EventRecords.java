package dev.cortado.train;

import com.google.protobuf.CodedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.util.OptionalLong;
import java.util.zip.CRC32C;

/** The bytes of an event file: messages of TensorBoard's {@code Event}, framed as TFRecords. */
final class EventRecords {
  private static final int EVENT_WALL_TIME = 1;
  private static final int EVENT_STEP = 2;
  private static final int EVENT_FILE_VERSION = 3;
  private static final int EVENT_SUMMARY = 5;
  private static final int EVENT_SESSION_LOG = 7;
  private static final int SUMMARY_VALUE = 1;
  private static final int VALUE_TAG = 1;
  private static final int VALUE_SIMPLE = 2;
  private static final int SESSION_STATUS = 1;
  private static final int STATUS_START = 1;
  private static final int CHECKSUM_MASK = 0xa282ead8;

  private interface Fields {
    void writeTo(CodedOutputStream out) throws IOException;
  }

  private EventRecords() {}

  /** Returns the version, and any event by which a reader drops older values from a step on. */
  static byte[] start(Instant time, OptionalLong firstStep) throws IOException {
    byte[] session = message(out -> out.writeEnum(SESSION_STATUS, STATUS_START));
    ByteArrayOutputStream both = new ByteArrayOutputStream();
    both.write(event(time, 0, out -> out.writeString(EVENT_FILE_VERSION, "brain.Event:2")));
    if (firstStep.isPresent()) {
      both.write(
          event(
              time, firstStep.getAsLong(), out -> out.writeByteArray(EVENT_SESSION_LOG, session)));
    }
    return both.toByteArray();
  }

  static byte[] scalar(Instant time, String tag, float number, long step) throws IOException {
    byte[] value =
        message(
            out -> {
              out.writeString(VALUE_TAG, tag);
              out.writeFloat(VALUE_SIMPLE, number);
            });
    byte[] summary = message(out -> out.writeByteArray(SUMMARY_VALUE, value));
    return event(time, step, out -> out.writeByteArray(EVENT_SUMMARY, summary));
  }

  private static byte[] event(Instant time, long step, Fields content) throws IOException {
    return frame(
        message(
            out -> {
              out.writeDouble(EVENT_WALL_TIME, time.getEpochSecond() + time.getNano() / 1e9);
              if (step != 0) {
                out.writeInt64(EVENT_STEP, step);
              }
              content.writeTo(out);
            }));
  }

  private static byte[] message(Fields fields) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    CodedOutputStream out = CodedOutputStream.newInstance(bytes);
    fields.writeTo(out);
    out.flush();
    return bytes.toByteArray();
  }

  private static byte[] frame(byte[] data) {
    ByteBuffer record =
        ByteBuffer.allocate(Long.BYTES + data.length + 2 * Integer.BYTES)
            .order(ByteOrder.LITTLE_ENDIAN)
            .putLong(data.length);
    record.putInt(maskedChecksum(record.slice(0, Long.BYTES)));
    return record.put(data).putInt(maskedChecksum(ByteBuffer.wrap(data))).array();
  }

  private static int maskedChecksum(ByteBuffer bytes) {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes);
    return Integer.rotateRight((int) checksum.getValue(), 15) + CHECKSUM_MASK;
  }
}
