package dev.cortado.internal.array;

import dev.cortado.DType;
import dev.cortado.internal.memory.ScopeFrame;
import dev.cortado.internal.memory.WeakThreadLocal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One thread's modes (recording, training, autocast), innermost scope, observer and tracer, kept in
 * one object so that an operator call needs one thread-local lookup.
 *
 * <p>Other packages change this state only through operations that undo themselves: {@link
 * ModeBlock}, {@link Observation}, {@link #saveModes}, {@link #switchScope}, and two pairs of calls
 * for hot paths, {@link #enterOperator} and {@link #openScope}.
 */
public final class ThreadState {
  private static final WeakThreadLocal<ThreadState> CURRENT =
      new WeakThreadLocal<>(ThreadState::new);

  private @Nullable ScopeFrame scope;
  private @Nullable Tape tape;
  private boolean training;
  private @Nullable DType autocast;
  private boolean recomputing;
  private boolean insideOperator;
  private boolean gradientWanted;
  private boolean insideComposite;
  private @Nullable List<Runnable> compositeCleanups;
  private @Nullable Observer observer;
  private @Nullable Tracer tracer;

  @Nullable DeferredKernels deferred;

  // The rest is the bookkeeping of ModeBlock, MissedModes, ModeSensitivity and DrawLog.
  final ModeHistory history = new ModeHistory();
  final ParallelStreams streams = new ParallelStreams();
  int blockDepth;
  boolean inRecordBlock;

  /** The modes that a {@link ModeBlock} has set, on or off, as bits of {@link ModeHistory}. */
  int declaredModes;

  /** The mark for the next operator's outputs, if {@link #isTraining} just gave the default. */
  @Nullable MissedModes missedTraining;

  /** Null unless a graph is being captured. */
  @Nullable ModeSensitivity sensitivity;

  /** The end of the log, or null while no recomputation can need this thread's random numbers. */
  @Nullable DrawLog lastDraw;

  boolean repeatingDraws;

  private ThreadState() {}

  public static ThreadState current() {
    return CURRENT.get();
  }

  /** Returns the scope that new arrays join, or null outside all scopes. */
  public @Nullable ScopeFrame scope() {
    return scope;
  }

  /** Returns the tape that operators are recorded on, or null while recording is off. */
  public @Nullable Tape tape() {
    return tape;
  }

  /** Returns whether an operator called now would be recorded, if an input requires a gradient. */
  public boolean records() {
    return tape != null && !insideOperator;
  }

  /** Returns training mode to code whose result depends on it; see {@link MissedModes}. */
  public boolean isTraining() {
    if (!training) {
      missedTraining = MissedModes.ofUse(this, ModeHistory.TRAINING);
    }
    return training;
  }

  /** Returns training mode to code that only saves or compares it, and so marks no result. */
  public boolean peekTraining() {
    return training;
  }

  /** Returns the type that autocast converts to, or null while it is off. */
  public @Nullable DType autocast() {
    return autocast;
  }

  /** Returns whether a checkpointed function is running again, and must not update state twice. */
  public boolean isRecomputing() {
    return recomputing;
  }

  /** Returns whether an operator is running, whose nested calls are neither cast nor recorded. */
  public boolean isInsideOperator() {
    return insideOperator;
  }

  /** Returns whether the running operator will be recorded, and so needs its gradient's inputs. */
  public boolean isGradientWanted() {
    return gradientWanted;
  }

  /** Returns whether a built-in composite is running, which puts its own name on any error. */
  public boolean isInsideComposite() {
    return insideComposite;
  }

  /** Returns the actions that free saved arrays if a composite fails, or null outside any. */
  public @Nullable List<Runnable> compositeCleanups() {
    return compositeCleanups;
  }

  public @Nullable Observer observer() {
    return observer;
  }

  /** Returns the observer's dataflow listener, if any. It is null inside an operator. */
  public Observer.@Nullable Dataflow dataflow() {
    return observer == null || insideOperator ? null : observer.dataflow();
  }

  /** Returns the tracer of a graph capture or an export, or null if there is none. */
  public @Nullable Tracer tracer() {
    return tracer;
  }

  /** Called when a backward pass ends a training step. */
  public void noteBackwardPass() {
    history.noteBackwardPass();
  }

  /** Starts an outermost operator. The caller must call {@link #exitOperator} in a finally. */
  public void enterOperator(boolean willBeRecorded) {
    insideOperator = true;
    gradientWanted = willBeRecorded;
  }

  public void exitOperator() {
    insideOperator = false;
  }

  /** Opens a scope inside the current one, until {@link #closeScope}. */
  public ScopeFrame openScope() {
    scope = new ScopeFrame(scope);
    return scope;
  }

  /** Closes a scope and any left open inside it. A second call does nothing. */
  public void closeScope(ScopeFrame frame) {
    for (ScopeFrame open = scope; open != null && !frame.isClosed(); open = open.parent()) {
      open.close();
      scope = open.parent();
    }
  }

  /** Makes new arrays join another scope, or none for null, until the result is closed. */
  public Restorer switchScope(@Nullable ScopeFrame frame) {
    ScopeFrame previous = scope;
    scope = frame;
    return () -> scope = previous;
  }

  /** Undoes a change when it is closed. */
  public interface Restorer extends AutoCloseable {
    @Override
    void close();
  }

  void setModes(@Nullable Tape newTape, boolean newTraining, @Nullable DType newAutocast) {
    tape = newTape;
    training = newTraining;
    autocast = newAutocast;
  }

  void setObserver(@Nullable Observer newObserver) {
    observer = newObserver;
  }

  void setTracer(@Nullable Tracer newTracer) {
    tracer = newTracer;
  }

  /** Saves the modes for a try-with-resources statement, whose header may then override some. */
  public SavedModes saveModes() {
    return new SavedModes();
  }

  /**
   * A snapshot that closing restores, which also undoes any block that user code left open. Unlike
   * a {@link ModeBlock}, an override does not enter the {@link ModeHistory}.
   */
  public final class SavedModes implements AutoCloseable {
    private final @Nullable Tape savedTape = tape;
    private final boolean savedTraining = training;
    private final @Nullable DType savedAutocast = autocast;
    private final boolean savedRecomputing = recomputing;
    private final boolean savedInsideOperator = insideOperator;
    private final boolean savedGradientWanted = gradientWanted;
    private final boolean savedInsideComposite = insideComposite;
    private final @Nullable List<Runnable> savedCleanups = compositeCleanups;
    private final @Nullable Tracer savedTracer = tracer;
    private final int savedHistory = history.modes();
    private final int savedDeclared = declaredModes;
    private final int savedDepth = blockDepth;
    private final boolean savedInRecordBlock = inRecordBlock;

    private SavedModes() {}

    /** Turns recording, training mode and autocast off. */
    public SavedModes inference() {
      setModes(null, false, null);
      return this;
    }

    public SavedModes training(boolean on) {
      training = on;
      return this;
    }

    public SavedModes recomputing() {
      recomputing = true;
      return this;
    }

    /** Hides operator calls from autocast, the tape and observers. */
    public SavedModes insideOperator(boolean willBeRecorded) {
      enterOperator(willBeRecorded);
      return this;
    }

    /** Treats operator calls as the user's own, although an operator is running. */
    public SavedModes outsideOperator() {
      insideOperator = false;
      return this;
    }

    /** Starts a composite, whose inputs are already autocast. */
    public SavedModes insideComposite(List<Runnable> cleanups) {
      autocast = null;
      insideComposite = true;
      compositeCleanups = cleanups;
      return this;
    }

    /** Makes each operator put its own name on errors, although a composite is running. */
    public SavedModes outsideComposite() {
      insideComposite = false;
      return this;
    }

    public SavedModes tracer(@Nullable Tracer newTracer) {
      tracer = newTracer;
      return this;
    }

    @Override
    public void close() {
      setModes(savedTape, savedTraining, savedAutocast);
      recomputing = savedRecomputing;
      insideOperator = savedInsideOperator;
      gradientWanted = savedGradientWanted;
      insideComposite = savedInsideComposite;
      compositeCleanups = savedCleanups;
      tracer = savedTracer;
      history.set(savedHistory);
      declaredModes = savedDeclared;
      blockDepth = savedDepth;
      inRecordBlock = savedInRecordBlock;
    }
  }
}
