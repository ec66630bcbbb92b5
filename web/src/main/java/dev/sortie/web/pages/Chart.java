package dev.sortie.web.pages;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.sortie.run.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code chart.js} draws.
 *
 * @param title unique among the charts beside it
 * @param xLabel may be empty, and so may {@code note}
 * @param categories for {@link Axis#CATEGORY}, the names of x = 0, 1, 2 and so on
 * @param marks the x of vertical lines
 * @param zoom of thinned curves: an address that, with {@code &from=X&to=X}, gives a {@link Group}
 *     with that part of this chart. The legend then shows each line's last value
 */
public record Chart(
    String title,
    String note,
    Axis axis,
    String xLabel,
    List<Line> lines,
    boolean fromZero,
    List<String> categories,
    List<Double> marks,
    @Nullable String zoom) {
  /** What x is. A date is in seconds since 1970, and {@code SECONDS} is a duration. */
  public enum Axis {
    NUMBER,
    LOG,
    DATE,
    SECONDS,
    CATEGORY
  }

  /** How a line is drawn. */
  public enum Style {
    LINE,
    /** A line with a dot at each point, while there is room for them. */
    DOTS,
    /** Only the dots. */
    SCATTER,
    /** Large red dots. */
    ALERT,
    /** Grey, as for a baseline. */
    DASHED,
    /** Several are stacked. */
    BARS
  }

  /** The colour is any number from 0. There are eight, which repeat. */
  public record Line(String name, Style style, int colour, List<Point> points) {}

  /**
   * One value.
   *
   * @param y null for a gap
   * @param label what the tooltip says in place of x
   * @param link where a click leads
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  public record Point(double x, @Nullable Double y, @Nullable String label, @Nullable String link) {
    public Point(double x, @Nullable Double y) {
      this(x, y, null, null);
    }
  }

  /**
   * The answer of a route that a page polls.
   *
   * @param complete if not, the page asks again at once
   * @param growing if so, the page asks again in a moment
   */
  public record Group(List<Chart> charts, boolean complete, boolean growing) {}

  public String json() {
    return Json.MAPPER.valueToTree(this).toString();
  }
}
