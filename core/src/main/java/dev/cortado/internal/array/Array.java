package dev.cortado.internal.array;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Hold;
import dev.cortado.internal.memory.MemoryPool;
import dev.cortado.internal.memory.ScopeFrame;
import org.jspecify.annotations.Nullable;

/** The only implementation of {@link NDArray}: a {@link View} and a link to the tape. */
public final class Array implements NDArray {
  private final View view;
  private Tape.@Nullable Link link;
  private boolean literal;
  private @Nullable MissedModes missedModes;

  /** The leaf of a frozen parameter, which {@link #requireGrad} restores. */
  private @Nullable Leaf frozenLeaf;

  private Array(View view) {
    this.view = view;
    ScopeFrame scope = ThreadState.current().scope();
    if (scope != null) {
      scope.adopt(view.hold());
    }
  }

  public static Array of(NDArray array) {
    return (Array) array;
  }

  /** Returns a contiguous, uninitialized array in the current scope. */
  public static Array allocate(Shape shape, DType dtype, Device device) {
    ThreadState state = ThreadState.current();
    Tracer tracer = state.tracer();
    if (tracer != null) {
      tracer.allocating(shape);
    }
    boolean shapeOnly = ShapeTracer.skipsValues(tracer) && shape.size() > 0;
    MemoryPool pool = Backends.of(device).pool();
    long bytes = shapeOnly ? 0 : shape.size() * dtype.bytes();
    Hold hold =
        state.deferred == null ? pool.allocate(bytes) : state.deferred.allocate(pool, bytes);
    if (shapeOnly) {
      hold.storage().markShapeOnly();
    }
    Array array = new Array(View.dense(hold, dtype, shape));
    if (tracer != null) {
      tracer.allocated(array.view);
    }
    return array;
  }

  /** Returns an array, in the current scope, that takes over a view's hold. */
  public static Array owning(View view) {
    return new Array(view);
  }

  /** Returns an untracked array, in the current scope, with a new hold on a view's storage. */
  public static Array sharing(View view) {
    Array array = new Array(view.heldBy(view.hold().share()));
    Tracer tracer = Tracer.current();
    if (tracer != null) {
      tracer.shared(view, array.hold());
    }
    return array;
  }

  /** Like {@link #sharing}, but the result has the same link to the tape. */
  public static Array alias(NDArray array) {
    Array alias = sharing(viewOf(array));
    alias.link = of(array).tracedLink();
    alias.missedModes = of(array).missedModes;
    return alias;
  }

  /** Returns an array's view. Whether it was released is checked when a kernel is launched. */
  public static View viewOf(NDArray array) {
    return of(array).view;
  }

  /** Returns the shape that all the arrays broadcast to. */
  public static Shape commonShape(NDArray... arrays) {
    Shape shape = arrays[0].shape();
    for (int i = 1; i < arrays.length; i++) {
      shape = Shapes.broadcast(shape, arrays[i].shape());
    }
    return shape;
  }

  public Hold hold() {
    return view.hold();
  }

  public Tape.@Nullable Link link() {
    return link;
  }

  public void setLink(Tape.Link link) {
    this.link = link;
  }

  /**
   * Returns a view of a leaf that requires no gradient and hides the existing one. {@link
   * #clearGrad} still clears that gradient, and {@link #requireGrad} unfreezes it.
   */
  public Array freeze(Leaf leaf) {
    Array frozen = sharing(view);
    frozen.frozenLeaf = leaf;
    leaf.setFrozen(true);
    return frozen;
  }

  /** Returns the leaf of this array, frozen or not, or null if it has none. */
  public @Nullable Leaf leaf() {
    return link instanceof Leaf leaf ? leaf : frozenLeaf;
  }

  /** Returns this array's mark, merged with that of any in-place write to its storage. */
  @Nullable MissedModes missedModes() {
    return MissedModes.merge(missedModes, (MissedModes) hold().storage().attachment());
  }

  void addMissedModes(MissedModes mark) {
    missedModes = MissedModes.merge(missedModes, mark);
  }

  /** Returns whether this wraps a Java number, which has the lowest priority in promotion. */
  public boolean isLiteral() {
    return literal;
  }

  Array asLiteral() {
    literal = true;
    return this;
  }

  @Override
  public Shape shape() {
    return view.shape();
  }

  @Override
  public DType dtype() {
    return view.dtype();
  }

  @Override
  public Device device() {
    return view.hold().storage().pool().device();
  }

  @Override
  public boolean isContiguous() {
    return view.isContiguous();
  }

  @Override
  public void release() {
    view.hold().release();
  }

  @Override
  public boolean isReleased() {
    return view.hold().isReleased();
  }

  @Override
  public NDArray leaveScopes() {
    view.hold().checkLive();
    view.checkHasMemory();
    view.hold().leaveScopes();
    return this;
  }

  @Override
  public NDArray detach() {
    Observer.Dataflow dataflow = ThreadState.current().dataflow();
    if (dataflow != null) {
      dataflow.detaching(this);
    }
    if (hold().storage().attachment() != null) {
      hold().storage().setAttachment(null);
    }
    return sharing(view);
  }

  @Override
  public synchronized NDArray requireGrad() {
    view.hold().checkLive();
    if (!dtype().isFloat()) {
      throw new CortadoException(
          "requireGrad: the array is " + dtype() + "; expected a float type");
    }
    if (link == null) {
      Leaf leaf = frozenLeaf != null ? frozenLeaf : new Leaf();
      leaf.setFrozen(false);
      link = leaf;
      frozenLeaf = null;
      missedModes = null;
    }
    return this;
  }

  @Override
  public boolean requiresGrad() {
    return tracedLink() != null;
  }

  @Override
  public boolean hasGrad() {
    return tracedLink() instanceof Leaf leaf && leaf.gradient() != null;
  }

  @Override
  public NDArray grad() {
    if (!(tracedLink() instanceof Leaf leaf)) {
      throw new CortadoException(
          link == null
              ? "grad: this array keeps no gradient; call requireGrad() on it before recording"
              : "grad: this array is a recorded result, and only inputs keep their gradients;"
                  + " go on from detach().requireGrad() to get one here");
    }
    NDArray gradient = leaf.gradientForUser();
    if (gradient == null) {
      throw new CortadoException(
          "grad: the gradient is absent, because no backward pass has reached this array since it"
              + " was last cleared; hasGrad() tells whether there is one");
    }
    return gradient;
  }

  @Override
  public void clearGrad() {
    if (tracedLink() instanceof Leaf leaf) {
      leaf.clear();
    } else if (frozenLeaf != null) {
      frozenLeaf.clear();
    }
  }

  @Override
  public void backward() {
    recordedLink().backward(this, null);
  }

  @Override
  public void backward(NDArray seed) {
    Arguments.notNull("backward", "seed", seed);
    recordedLink().backward(this, seed);
  }

  private Tape.@Nullable Link tracedLink() {
    Tracer tracer = Tracer.current();
    if (tracer != null) {
      tracer.linkAccessed(this);
    }
    return link;
  }

  private Tape.Link recordedLink() {
    if (link == null) {
      throw Leaf.unrecorded();
    }
    return link;
  }

  @Override
  public String toString() {
    return ArrayPrinter.print(this);
  }
}
