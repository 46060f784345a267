package dev.cortado.ops.reference;

import dev.cortado.Shape;
import dev.cortado.ops.Detection;
import dev.cortado.ops.Grids;
import dev.cortado.ops.Upsampling;
import java.util.Map;

class VisionReferenceTest extends ReferenceSuite {
  @Override
  void declare() {
    for (boolean corners : new boolean[] {false, true}) {
      var linear = Grids.Options.defaults().alignCorners(corners);
      Map.of("bilinear", linear, "nearest", linear.nearest(), "bicubic", linear.cubic())
          .forEach(
              (mode, zeros) -> {
                sample(mode + "-zeros-" + corners, zeros);
                sample(mode + "-border-" + corners, zeros.borderPadding());
                sample(mode + "-reflection-" + corners, zeros.reflectionPadding());
              });
      call(
          "affine_grid/" + corners,
          in ->
              Grids.affineGrid(
                  in[0],
                  in[0].size(1) == 2 ? Shape.of(2, 1, 2, 3) : Shape.of(1, 1, 4, 2, 3),
                  corners));
      for (int ratio : new int[] {-1, 2}) {
        var bins = Detection.RoiOptions.outputSize(2, 1).spatialScale(0.5).samplingRatio(ratio);
        call(
            "roi_align/" + ratio + "/" + corners,
            in -> Detection.roiAlign(in[0], in[1], bins.aligned(corners)));
      }
    }
    call("upsample_cubic", in -> Upsampling.cubic(in[0], Upsampling.scale(0.7, 2.3)));
    call("upsample_cubic/corners", in -> Upsampling.cubic(in[0], Upsampling.size(1, 5), true));
    call("upsample_nearest_exact", in -> Upsampling.nearestExact(in[0], Upsampling.size(3, 7)));
    call(
        "upsample_nearest_exact/scale",
        in -> Upsampling.nearestExact(in[0], Upsampling.scale(0.4)));
    call("nms", in -> Detection.nms(in[0], in[1], 0.25));
    call("nms/batched", in -> Detection.batchedNms(in[0], in[1], in[2], 0.25));
  }

  private void sample(String variant, Grids.Options options) {
    call("grid_sample/" + variant, in -> Grids.gridSample(in[0], in[1], options));
  }
}
