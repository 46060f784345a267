package dev.cortado.ops.reference;

import static dev.cortado.ops.Convolutions.Options.defaults;
import static dev.cortado.ops.Pooling.window;
import static dev.cortado.ops.Upsampling.scale;
import static dev.cortado.ops.Upsampling.size;

import dev.cortado.ops.Convolutions;
import dev.cortado.ops.Pooling;
import dev.cortado.ops.Upsampling;

class ConvolutionReferenceTest extends ReferenceSuite {
  @Override
  void declare() {
    declareConvolutions();
    declarePooling();
    call("upsample_nearest", in -> Upsampling.nearest(in[0], scale(1.4)));
    call("upsample_nearest/axes", in -> Upsampling.nearest(in[0], size(2, 82)));
    call("upsample_linear", in -> Upsampling.linear(in[0], scale(1.4)));
    call("upsample_linear/corners", in -> Upsampling.linear(in[0], size(4), true));
    call("upsample_linear/axes", in -> Upsampling.linear(in[0], size(2, 7)));
    call("upsample_antialiased", in -> Upsampling.antialiasedCubic(in[0], size(3, 7)));
    call("upsample_antialiased/linear", in -> Upsampling.antialiasedLinear(in[0], size(3, 7)));
    call("upsample_antialiased/scale", in -> Upsampling.antialiasedCubic(in[0], scale(0.55, 2.3)));
  }

  private void declareConvolutions() {
    call("conv", in -> Convolutions.conv(in[0], in[1]));
    conv("strided", defaults().stride(2, 3).padding(1, 2).dilation(1, 2).groups(2));
    conv("same", defaults().samePadding().dilation(3));
    conv("depthwise", defaults().stride(2).padding(1).groups(3));
    call("conv_transpose", in -> Convolutions.convTranspose(in[0], in[1]));
    transposed(
        "strided",
        defaults().stride(2, 4).padding(1, 2).dilation(1, 2).outputPadding(1, 3).groups(2));
    transposed("dilated", defaults().dilation(3).outputPadding(2).groups(3));
  }

  private void conv(String variant, Convolutions.Options options) {
    call("conv/" + variant, in -> Convolutions.conv(in[0], in[1], in[2], options));
  }

  private void transposed(String variant, Convolutions.Options options) {
    call(
        "conv_transpose/" + variant,
        in -> Convolutions.convTranspose(in[0], in[1], in[2], options));
  }

  private void declarePooling() {
    Pooling.Window ceil = window(3).stride(2).padding(1).ceilMode(true);
    call("max_pool", in -> Pooling.max(in[0], window(2)));
    call("max_pool/ceil", in -> Pooling.max(in[0], ceil));
    call("max_pool/dilated", in -> Pooling.max(in[0], window(2).stride(3).padding(1).dilation(2)));
    call("max_pool/axes", in -> Pooling.max(in[0], window(2, 3).stride(1, 2).padding(0, 1)));
    call("avg_pool", in -> Pooling.average(in[0], window(2)));
    call("avg_pool/ceil", in -> Pooling.average(in[0], ceil));
    call("avg_pool/inside", in -> Pooling.average(in[0], ceil.countPadding(false)));
    call("avg_pool/dropped", in -> Pooling.average(in[0], window(2).padding(1).ceilMode(true)));
    call("adaptive_max_pool", in -> Pooling.adaptiveMax(in[0], 3));
    call("adaptive_avg_pool", in -> Pooling.adaptiveAverage(in[0], 3));
    call("adaptive_avg_pool/global", in -> Pooling.adaptiveAverage(in[0], 1));
    call("adaptive_avg_pool/axes", in -> Pooling.adaptiveAverage(in[0], 5, 2));
  }
}
