package dev.cortado;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import java.util.zip.CRC32;

/** Runs every kind of kernel on values that round, and hashes the bits of the results. */
final class Workload {
  private Workload() {}

  static void main() {
    System.out.println(Cpu.vectorBits() + " bits");
    System.out.println(hash(7, 37));
  }

  static String hash(int rows, int columns) {
    return hash(rows, columns, DType.all().stream().filter(DType::isFloat).toList());
  }

  static String hash(int rows, int columns, List<DType> types) {
    CRC32 hash = new CRC32();
    for (DType type : types) {
      try (var _ = Scope.open()) {
        results(rows, columns, type).forEach(result -> hash.update(result.toByteBuffer()));
      }
    }
    return Long.toHexString(hash.getValue());
  }

  private static List<NDArray> results(int rows, int columns, DType type) {
    RandomGenerator random = new SplittableRandom(1);
    NDArray x =
        NDArray.of(random.doubles((long) rows * columns, -3, 3).toArray(), rows, columns).to(type);
    NDArray indices = NDArray.of(random.ints(rows + 3, 0, rows).toArray());
    NDArray deep = NDArray.of(random.doubles(3 * 263, -1, 1).toArray(), 3, 263).to(type);
    List<NDArray> results = new ArrayList<>();
    results.addAll(List.of(x.exp(), x.tanh(), x.sigmoid(), x.abs().log(), x.abs().sqrt()));
    results.addAll(List.of(x.get(0).abs().pow(1.7), x.div(x.get(1)), x.transpose().mul(0.3)));
    results.addAll(List.of(x.sum(), x.mean(0), x.logSumExp(1), x.transpose().norm(), x.argmax(1)));
    results.addAll(List.of(x.take(0, indices), x.gt(0).sum(0), x.mul(40).to(DType.INT8)));
    results.addAll(List.of(x.matmul(x.transpose()), x.transpose().matmul(x.slice(1, 1, 20))));
    results.add(deep.matmul(deep.transpose()));
    results.addAll(List.of(x.sum(1), x.slice(1, 0, 11).sum(1), x.max(1), x.mul(0.7).prod(1)));
    results.addAll(List.of(x.matmul(x.get(0)), x.get(0).slice(0, 0, rows).matmul(x)));
    NDArray stack = deep.flatten().slice(0, 0, 48).reshape(3, 4, 4);
    results.add(stack.matmul(stack));
    return results;
  }
}
