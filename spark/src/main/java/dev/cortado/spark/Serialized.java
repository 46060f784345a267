package dev.cortado.spark;

import dev.cortado.CortadoException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.NotSerializableException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;

/**
 * A value in Java's serial form. Spark may be set to broadcast with Kryo, which takes neither
 * lambdas nor records, and this way each reader also gets a copy of its own.
 */
final class Serialized<T extends Serializable> implements Serializable {
  private final byte[] bytes;

  /** Serializes a value now, so that a mistake shows on the driver, under the given name. */
  Serialized(String what, T value) {
    ByteArrayOutputStream buffer = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(buffer)) {
      out.writeObject(value);
    } catch (NotSerializableException e) {
      throw new CortadoException(
          ("%s cannot be sent to the executors: it captures a %s, which is not Serializable;"
                  + " build that inside the function, or capture only the values it needs")
              .formatted(what, e.getMessage()),
          e);
    } catch (IOException e) {
      throw new CortadoException(what + " cannot be sent to the executors: " + e, e);
    }
    bytes = buffer.toByteArray();
  }

  @SuppressWarnings("unchecked") // The constructor wrote a T.
  T read() {
    try (ObjectInputStream in = new ApplicationInput(bytes)) {
      return (T) in.readObject();
    } catch (IOException | ClassNotFoundException e) {
      throw new CortadoException(
          "cannot read a function from the driver: " + e + "; are the application's jars here?", e);
    }
  }

  /** Finds the application's classes, also when Cortado is installed among the cluster's jars. */
  private static final class ApplicationInput extends ObjectInputStream {
    ApplicationInput(byte[] bytes) throws IOException {
      super(new ByteArrayInputStream(bytes));
    }

    @Override
    protected Class<?> resolveClass(ObjectStreamClass description)
        throws IOException, ClassNotFoundException {
      try {
        return Class.forName(
            description.getName(), false, Thread.currentThread().getContextClassLoader());
      } catch (ClassNotFoundException e) {
        return super.resolveClass(description);
      }
    }
  }
}
