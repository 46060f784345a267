package dev.cortado;

import org.jspecify.annotations.Nullable;

/** Where an array lives. Naming a device always works; using one that is missing throws. */
public final class Device {
  private static final Device CPU = new Device("cpu", 0);

  private final String type;
  private final int index;

  private Device(String type, int index) {
    this.type = type;
    this.index = index;
  }

  /** Returns the host processor. */
  public static Device cpu() {
    return CPU;
  }

  /** Returns a GPU, counted from 0. */
  public static Device gpu(int index) {
    return of("gpu", index);
  }

  /** Returns a device of any type that an installed backend serves, counted from 0. */
  public static Device of(String type, int index) {
    if (type == null) {
      throw new CortadoException("Device.of: type is null; expected a value");
    }
    if (index < 0) {
      throw new CortadoException("device index is " + index + "; expected 0 or more");
    }
    return type.equals(CPU.type) && index == 0 ? CPU : new Device(type, index);
  }

  /** Returns the kind of device, such as {@code cpu} or {@code gpu}. */
  public String type() {
    return type;
  }

  /** Returns which device of its type this is. */
  public int index() {
    return index;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Device device && index == device.index && type.equals(device.type));
  }

  @Override
  public int hashCode() {
    return 31 * type.hashCode() + index;
  }

  @Override
  public String toString() {
    return equals(CPU) ? type : type + ":" + index;
  }
}
