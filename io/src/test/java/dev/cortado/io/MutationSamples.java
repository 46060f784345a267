package dev.cortado.io;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.io.internal.checkpoint.CheckpointContent;
import dev.cortado.ops.Rng;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.GZIPOutputStream;
import javax.imageio.ImageIO;

/** For each kind of file, what damages a sample and then reads it as a user would. */
final class MutationSamples {
  private final Map<String, Consumer<Mutator>> samples = new LinkedHashMap<>();

  private interface Writer {
    void writeTo(OutputStream out) throws IOException;
  }

  private MutationSamples() {}

  static Map<String, Consumer<Mutator>> all() {
    MutationSamples all = new MutationSamples();
    all.addArrays();
    all.addPytorchFiles();
    all.addCheckpoints();
    all.addModels();
    all.addSounds();
    all.addImages();
    all.addTables();
    return all.samples;
  }

  private void addBinary(String name, byte[] file, Consumer<byte[]> reader) {
    samples.put(name, mutator -> reader.accept(mutator.binary(file)));
  }

  private void addText(String name, byte[] file, Consumer<byte[]> reader) {
    samples.put(name, mutator -> reader.accept(mutator.text(file)));
  }

  private void addArrays() {
    for (String name :
        List.of("all-types.safetensors", "dtypes.params", "np-shape.params", "zip64.npz")) {
      addBinary(name, Fixtures.resource(name), MutationSamples::readArrays);
    }
    byte[] npy =
        Forged.npy("{'descr': '>u2', 'fortran_order': True, 'shape': (2, 1, 3), }", new byte[12]);
    addText("npy", npy, MutationSamples::readArrays);
    addBinary("deflated npz", Forged.zip(Map.of("a.npy", npy)), MutationSamples::readArrays);
    addText("npz member", npy, member -> readArrays(Forged.zip(Map.of("a.npy", member))));

    byte[] idx = Forged.bytes("\0\0\13\2\0\0\0\2\0\0\0\3", new byte[12]);
    addBinary("idx", idx, MutationSamples::readArrays);
    addBinary("gzipped idx", gzipped(idx), MutationSamples::readArrays);
    addBinary("idx within gzip", idx, content -> readArrays(gzipped(content)));

    byte[] file = Fixtures.resource("all-types.safetensors");
    int end = Long.BYTES + ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).getInt();
    byte[] values = Arrays.copyOfRange(file, end, file.length);
    addText(
        "safetensors header",
        Arrays.copyOfRange(file, Long.BYTES, end),
        header -> readArrays(Forged.bytes((long) header.length, header, values)));
  }

  private void addPytorchFiles() {
    // No checksum guards the old format's pickle, so damage gets all the way through the reader.
    for (String name :
        List.of("small-old.pt", "small-old-5.pt", "no-checksums.pt", "repacked.pt")) {
      addBinary(name, Fixtures.resource("pytorch/" + name), MutationSamples::readArrays);
    }
  }

  private static byte[] gzipped(byte[] content) {
    return written(
        out -> {
          try (OutputStream gzip = new GZIPOutputStream(out)) {
            gzip.write(content);
          }
        });
  }

  private static void readArrays(byte[] file) {
    ArrayFiles.read(file).values().forEach(NDArray::toDoubleArray);
    FileSummary.of(file);
  }

  private void addCheckpoints() {
    TrainingRun run = new TrainingRun(1, DType.FLOAT32, false);
    run.train(1);
    byte[] file = written(out -> run.checkpoint().save(out, Map.of("alphabet", "abc")));
    addBinary("checkpoint", file, bytes -> run.checkpoint().load(bytes));
    samples.put("checkpoint with right checksums", mutator -> resume(run, changed(file, mutator)));
  }

  private static void resume(TrainingRun run, byte[] file) {
    FileSummary.of(file);
    run.checkpoint().load(file);
    var _ = run.loader.iterator().hasNext();
    run.plateau.observe(1);
    Rng.normal(1);
  }

  /** Changes one array, in a small part as often as in a large one. */
  private static byte[] changed(byte[] checkpoint, Mutator mutator) {
    Map<String, Map<String, NDArray>> parts = new LinkedHashMap<>();
    for (String part : CheckpointFiles.parts(checkpoint)) {
      parts.put(part, CheckpointFiles.read(checkpoint, part));
    }
    Map<String, NDArray> state = mutator.oneOf(List.copyOf(parts.values()));
    String name = mutator.oneOf(List.copyOf(state.keySet()));
    NDArray array = state.get(name);
    switch (mutator.below(8)) {
      case 0 -> state.remove(name);
      case 1 -> state.put(new String(mutator.text(name.getBytes(UTF_8)), UTF_8), array);
      case 2 -> state.put(name, array.to(mutator.oneOf(DType.all())));
      case 3 -> state.put(name, array.unsqueeze(0).slice(0, 0, mutator.below(2)));
      case 4 -> array.assign(NDArray.scalar(mutator.oneOf(List.of(Double.NaN, 1e300, -0.5))));
      default -> array.assign(NDArray.scalar(mutator.edge()));
    }
    return written(out -> CheckpointContent.write(out, parts, Map.of()));
  }

  private void addModels() {
    List<byte[]> onnx =
        Stream.of("linear.onnx", "storage.onnx", "structure.onnx").map(Fixtures::resource).toList();
    samples.put("onnx", mutator -> runOnnx(mutator.binary(mutator.oneOf(onnx))));
    byte[] symbol = Fixtures.resource("small-symbol.json");
    Map<String, NDArray> input = Map.of("data", NDArray.ones(2, 1, 4, 4));
    Map<String, NDArray> weights = MxnetModel.load(symbol).withRandomParameters(input).state();
    addText("symbol, inspected", symbol, FileSummary::of);
    addText(
        "symbol, run",
        symbol,
        file -> run(MxnetModel.load(file).withParameters(weights)::forward, input));
  }

  private static void runOnnx(byte[] file) {
    FileSummary.of(file);
    OnnxModel model = OnnxModel.load(file);
    Map<String, NDArray> inputs = OnnxModelTest.structureInputs(true);
    inputs.keySet().retainAll(model.inputs());
    run(model::run, inputs);
  }

  private static void run(Consumer<Map<String, NDArray>> model, Map<String, NDArray> input) {
    try {
      model.accept(input);
    } catch (CortadoException e) {
      // A valid model may well describe a computation that does not fit.
      if (!e.getMessage().contains("out of memory")) {
        throw e;
      }
    }
  }

  private void addSounds() {
    byte[] sound = new byte[48];
    byte[] pcm = Forged.bytes((short) 1, (short) 2, 8000, 32_000, (short) 4, (short) 16);
    byte[] extensible =
        Forged.bytes(
            (short) -2,
            (short) 1,
            8000,
            32_000,
            (short) 4,
            (short) 32,
            (short) 22,
            (short) 32,
            4,
            3,
            new byte[12]);
    Consumer<byte[]> reader = file -> Audio.read(file).resample(4000).mono();
    addBinary(
        "wav",
        Forged.bytes("RIFF", 96, "WAVELIST", 3, "abc\0fmt ", 16, pcm, "data", 48, sound),
        reader);
    for (String name :
        List.of("stereo.flac", "piped.flac", "sowt.aiff", "bare-8000.mp3", "picture-44100.mp3")) {
      addBinary(name, Fixtures.resource("audio/" + name), Audio::read);
    }
    addBinary(
        "au",
        Forged.bytes(".snd\0\0\0\30\0\0\0\60\0\0\0\3\0\0\37\100\0\0\0\2", sound),
        Audio::read);
    addBinary(
        "rf64",
        Forged.bytes(
            "RF64",
            -1,
            "WAVEds64",
            28,
            144L,
            48L,
            12L,
            0,
            "fmt ",
            40,
            extensible,
            "data",
            -1,
            sound),
        reader);
  }

  private void addImages() {
    Consumer<byte[]> withChecksums = file -> Images.readRgb(withPngChecksums(file));
    addBinary("png", image("png", BufferedImage.TYPE_INT_ARGB), withChecksums);
    addBinary("palette png", image("png", BufferedImage.TYPE_BYTE_BINARY), withChecksums);
    addBinary("jpeg", image("jpeg", BufferedImage.TYPE_3BYTE_BGR), Images::readGray);
    addBinary("cmyk jpeg", Fixtures.resource("cmyk.jpg"), Images::readRgb);
    addBinary("gif", image("gif", BufferedImage.TYPE_BYTE_BINARY), Images::readGray);
    addBinary("bmp", image("bmp", BufferedImage.TYPE_BYTE_BINARY), Images::readRgb);
    addBinary("tiff", image("tiff", BufferedImage.TYPE_USHORT_GRAY), Images::readGray);
    addBinary("colour tiff", image("tiff", BufferedImage.TYPE_INT_ARGB), Images::readRgb);
  }

  private static byte[] image(String format, int type) {
    BufferedImage image = new BufferedImage(5, 3, type);
    for (int i = 0; i < 15; i++) {
      image.setRGB(i % 5, i / 5, 0x9E3779B9 * i);
    }
    return written(out -> ImageIO.write(image, format, out));
  }

  /** A chunk is a length, a name, the content and a checksum of the last two. */
  private static byte[] withPngChecksums(byte[] file) {
    ByteBuffer bytes = ByteBuffer.wrap(file);
    for (int at = 8; at + 12 <= file.length; at += 12 + bytes.getInt(at)) {
      int length = bytes.getInt(at);
      if (length < 0 || length > file.length - at - 12) {
        break;
      }
      CRC32 checksum = new CRC32();
      checksum.update(file, at + 4, length + 4);
      bytes.putInt(at + 8 + length, (int) checksum.getValue());
    }
    return file;
  }

  private void addTables() {
    String csv =
        "Clips\r\n\r\npath;text;seconds;count\r\na.wav;\"one; \"\"two\"\"\";1.234,5;7\r\nb.wav;größe;2;-8\r\n";
    String jsonLines =
        """
        {"path": "a.wav", "text": "one \\u00e4", "seconds": 1.5, "count": 7, "tags": [1, {"a": null}]}
        {"path": "b.wav", "text": "two", "seconds": 2, "count": -8}
        """;
    addText("csv", csv.getBytes(UTF_8), MutationSamples::readTable);
    addBinary(
        "tsv in UTF-16",
        "path\ttext\tseconds\tcount\na.wav\tone\t1.5\t7\nb.wav\ttwo\t2\t8\n".getBytes(UTF_16),
        MutationSamples::readTable);
    addText("json lines", jsonLines.getBytes(UTF_8), MutationSamples::readTable);
  }

  private static void readTable(byte[] file) {
    Table table = Table.read(file);
    table.columns().forEach(table::texts);
    Manifest.of(table, "path", "text", Path.of("clips"));
    table.numbers("seconds");
    table.integers("count");
  }

  private static byte[] written(Writer writer) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try {
      writer.writeTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }
}
