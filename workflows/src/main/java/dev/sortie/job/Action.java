package dev.sortie.job;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a step does. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
@JsonSubTypes({
  @JsonSubTypes.Type(value = Action.Run.class, name = "run"),
  @JsonSubTypes.Type(value = Action.Uses.class, name = "uses"),
  @JsonSubTypes.Type(value = Action.Group.class, name = "group"),
  @JsonSubTypes.Type(value = Action.Sweep.class, name = "foreach")
})
public sealed interface Action {
  /** The name that this kind of step goes by in plans, records and Temporal's timeline. */
  String type();

  /**
   * Shell text.
   *
   * @param file the step file that it is from, as {@code uses} named it
   */
  record Run(String script, @Nullable String file) implements Action {
    public Run(String script) {
      this(script, null);
    }

    @Override
    public String type() {
      return file == null ? "run" : file;
    }
  }

  /** A step type with its settings. */
  record Uses(String type, Value.Fields with) implements Action {}

  /**
   * Steps that are tried, timed and skipped together.
   *
   * @param file the step file that they are from, as {@code uses} named it
   */
  record Group(List<Step> steps, @Nullable String file) implements Action {
    public Group(List<Step> steps) {
      this(steps, null);
    }

    @Override
    public String type() {
      return file == null ? "group" : file;
    }

    /** What a file's steps leave behind lasts as long as any other step's would. */
    public boolean hasOwnScope() {
      return file == null;
    }
  }

  /**
   * A step with {@code foreach}. Its iterations lie in the store, since they need not fit a
   * history.
   *
   * @param blob the hash of the file that has an {@link Iteration} a line
   * @param first that iteration's step, to stand for all where they are only described
   * @param references those in any iteration to steps outside it
   * @param containers the ids of the steps outside it that any iteration runs in
   */
  record Sweep(
      int count,
      String blob,
      @Nullable Step first,
      List<Reference> references,
      List<String> containers)
      implements Action {
    public static final String TYPE = "foreach";

    @Override
    public String type() {
      return TYPE;
    }
  }
}
