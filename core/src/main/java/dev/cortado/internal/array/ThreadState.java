package dev.cortado.internal.array;

import dev.cortado.DType;
import dev.cortado.internal.memory.ScopeFrame;
import dev.cortado.internal.memory.WeakThreadLocal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The modes and the innermost scope of one thread, together so that one look-up finds them. */
public final class ThreadState {
  private static final WeakThreadLocal<ThreadState> CURRENT =
      new WeakThreadLocal<>(ThreadState::new);

  public @Nullable ScopeFrame scope;

  /** Where operators are recorded, or null while they are not. */
  public @Nullable Tape tape;

  public boolean training;

  /** Whether a checkpointed function is running again, when it must not update any state twice. */
  public boolean recomputing;

  /** The half type that autocast lowers to, or null while it is off. */
  public @Nullable DType autocast;

  /** Set while an operator's forward runs, so that those it calls are neither cast nor recorded. */
  public boolean insideOperator;

  /** Set while a built-in composite runs, whose steps leave the naming of their errors to it. */
  public boolean composing;

  /** Frees what each step of the running composites has saved; null outside any. */
  public @Nullable List<Runnable> recordedSteps;

  /** Whether the running operator will be recorded, and so should keep what its gradient needs. */
  public boolean gradientWanted;

  /** Null while nothing watches; see {@link Observation}. */
  public @Nullable Observer observer;

  /** Null unless a graph is being captured. */
  public @Nullable Tracer tracer;

  public final ModeHistory history = new ModeHistory();

  /** The modes that a {@link ModeBlock} has chosen, on or off, as bits of {@link ModeHistory}. */
  int declaredModes;

  final ParallelStreams streams = new ParallelStreams();

  /** Null unless a graph is being captured. */
  @Nullable ModeSensitivity learner;

  int blockDepth;
  boolean inRecordBlock;

  /** The mark for the next operator, after {@link #isTraining} has answered by default. */
  @Nullable MissedModes missedTraining;

  /** Null while nothing may have to draw the same numbers again. */
  @Nullable DrawLog lastDraw;

  boolean repeatingDraws;

  private ThreadState() {}

  /** Returns training mode, to code whose result depends on it. */
  public boolean isTraining() {
    if (!training) {
      missedTraining = MissedModes.ofUse(this, ModeHistory.TRAINING);
    }
    return training;
  }

  /** Returns what follows the flow of values at this point, or null if nothing does. */
  public Observer.@Nullable Dataflow dataflow() {
    return observer == null || insideOperator ? null : observer.dataflow();
  }

  /** Tells whether an operator called now would be recorded, given an input that is tracked. */
  public boolean records() {
    return tape != null && !insideOperator;
  }

  public static ThreadState current() {
    return CURRENT.get();
  }

  /** Returns the present modes, which closing puts back. */
  public Modes saveModes() {
    return new Modes();
  }

  /** The modes at one moment. */
  public final class Modes implements AutoCloseable {
    private final @Nullable Tape savedTape = tape;
    private final boolean savedTraining = training;
    private final boolean savedRecomputing = recomputing;
    private final @Nullable DType savedAutocast = autocast;
    private final boolean savedInsideOperator = insideOperator;
    private final boolean savedComposing = composing;
    private final @Nullable Tracer savedTracer = tracer;
    private final int savedHistory = history.modes();
    private final int savedDeclared = declaredModes;
    private final int savedDepth = blockDepth;
    private final boolean savedInRecordBlock = inRecordBlock;

    private Modes() {}

    @Override
    public void close() {
      tape = savedTape;
      training = savedTraining;
      recomputing = savedRecomputing;
      autocast = savedAutocast;
      insideOperator = savedInsideOperator;
      composing = savedComposing;
      tracer = savedTracer;
      history.set(savedHistory);
      declaredModes = savedDeclared;
      blockDepth = savedDepth;
      inRecordBlock = savedInRecordBlock;
    }
  }
}
