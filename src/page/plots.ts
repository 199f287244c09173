// The figure's panels, drawn by uPlot, with a cursor at the time that the scene shows.

import uPlot from "uplot";
import { type AxisData, brief, countUpTo, type FigureData, type SeriesData, unpack } from "./data";
import { find, make } from "./dom";

type Span = [number, number];

interface Line extends SeriesData {
  xs: number[];
  ys: number[];
}

interface Panel {
  y: AxisData;
  lines: Line[];
}

interface Figure extends Omit<FigureData, "panels" | "marks"> {
  panels: Panel[];
  marks: number[];
}

interface Chart {
  plot: uPlot;
  legend: HTMLElement;
  values: HTMLElement[];
  cursor: HTMLElement;
}

const MAX_LEGEND = 14;
const LOG_DISTRIBUTION = 3;

function decode(data: FigureData): Figure {
  const panels = data.panels.map(({ y, series }) => ({
    y,
    lines: series.map((one) => {
      const numbers = Array.from(unpack(one.points));
      const half = (parity: number): number[] => numbers.filter((_, i) => i % 2 === parity);
      return { ...one, xs: half(0), ys: half(1) };
    }),
  }));
  return { ...data, panels, marks: Array.from(unpack(data.marks)) };
}

function widen(span: Span, values: number[]): Span {
  return values
    .filter(Number.isFinite)
    .reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], span);
}

/** What must be the same for the charts of one figure to serve another. */
function layout(figure: Figure): string {
  return JSON.stringify(figure.panels.map(({ y, lines }) => [y.label, lines.map((l) => l.name)]));
}

/** Puts in front of a figure what an earlier one showed before it began, as far back as it is long. */
function prepend(figure: Figure, past: Figure): void {
  const start = figure.x.low;
  const low = Math.max(past.x.low, 2 * start - figure.x.high);
  const isKept = (x: number): boolean => x >= low && x <= start;
  figure.x = { ...figure.x, low };
  figure.marks = [...past.marks.filter(isKept), ...figure.marks];
  const bands = past.bands.filter(({ from, to }) => from < start && to > low);
  figure.bands = [...bands.map((b) => ({ ...b, to: Math.min(b.to, start) })), ...figure.bands];
  for (const [p, panel] of figure.panels.entries()) {
    for (const [l, line] of panel.lines.entries()) {
      const { xs, ys } = past.panels[p].lines[l];
      const kept = ys.filter((_, i) => isKept(xs[i]));
      line.xs = xs.filter(isKept).concat(line.xs);
      line.ys = kept.concat(line.ys);
      [panel.y.low, panel.y.high] = widen([panel.y.low, panel.y.high], kept);
    }
  }
}

function valueAt({ xs, ys }: Line, time: number): number {
  const next = countUpTo(xs.length, (i) => xs[i], time);
  if (xs[next - 1] === time) {
    return ys[next - 1];
  }
  const share = (time - xs[next - 1]) / (xs[next] - xs[next - 1]);
  return ys[next - 1] + share * (ys[next] - ys[next - 1]);
}

/** uPlot's own paths need x to rise, which it does not in a phase plane. */
function trace(plot: uPlot, { xs, ys, dotted }: Line): uPlot.Series.Paths {
  const stroke = new Path2D();
  const radius = 2 * devicePixelRatio;
  let down = false;
  for (let i = 0; i < xs.length; i++) {
    const [x, y] = [plot.valToPos(xs[i], "x", true), plot.valToPos(ys[i], "y", true)];
    stroke[down ? "lineTo" : "moveTo"](x, y);
    down = Number.isFinite(x + y);
    if (dotted && xs.length <= 200) {
      stroke.moveTo(x + radius, y);
      stroke.arc(x, y, radius, 0, 2 * Math.PI);
      stroke.moveTo(x, y);
    }
  }
  const { left, top, width, height } = plot.bbox;
  const clip = new Path2D();
  clip.rect(left, top, width, height);
  return { stroke, clip };
}

function axis(scale: string, size: number, label?: string): uPlot.Axis {
  return {
    scale,
    size,
    space: scale === "x" ? 50 : 18,
    label,
    labelSize: 18,
    labelFont: "13px sans-serif",
    font: "12px sans-serif",
    grid: { stroke: "#22222220", width: 1 },
    ticks: { size: 4, stroke: "#222", width: 1 },
    values: (_, ticks) => ticks.map((tick) => (tick === null ? "" : brief(tick, 12))),
  };
}

export class Plots {
  private readonly element = find("plots");
  private figure?: Figure;
  private charts: Chart[] = [];
  private zoomed?: { x: Span; y?: Span };
  private time = 0;

  constructor(private readonly onSeek: (time: number) => void) {
    new ResizeObserver(() => this.resize()).observe(this.element);
  }

  /** With `continued`, the figure goes on from the one that is shown. */
  show(data: FigureData | undefined, continued: boolean): void {
    const past = this.figure;
    const figure = data ? decode(data) : undefined;
    this.figure = figure;
    this.element.hidden = !figure;
    if (figure && past && layout(figure) === layout(past)) {
      if (continued && figure.timed) {
        prepend(figure, past);
      }
    } else {
      for (const { plot } of this.charts) {
        plot.destroy();
      }
      this.zoomed = undefined;
      this.element.replaceChildren();
      this.charts = figure?.panels.map((_, index) => this.addChart(figure, index)) ?? [];
      this.resize();
    }
    this.refresh();
  }

  seek(time: number): void {
    this.time = time;
    for (const [p, { plot, values, cursor }] of this.charts.entries()) {
      const left = plot.valToPos(time, "x");
      cursor.hidden = !this.figure?.timed || !(left >= 0 && left <= plot.over.clientWidth + 1);
      cursor.style.left = `${left}px`;
      for (const [l, output] of values.entries()) {
        const value = this.figure?.timed
          ? valueAt(this.figure.panels[p].lines[l], time)
          : Number.NaN;
        output.textContent = Number.isNaN(value) ? "" : brief(value, 4);
      }
    }
  }

  private panel(index: number): Panel {
    return (this.figure as Figure).panels[index];
  }

  private xSpan(): Span {
    const { x } = this.figure as Figure;
    return this.zoomed?.x ?? [x.low, x.high];
  }

  /** Follows what is in view, once the user has zoomed. */
  private ySpan(index: number): Span {
    const { y, lines } = this.panel(index);
    if (!this.zoomed || this.zoomed.y || y.log) {
      return this.zoomed?.y ?? [y.low, y.high];
    }
    const [from, to] = this.zoomed.x;
    const seen = lines.flatMap((line) => [
      valueAt(line, from),
      valueAt(line, to),
      ...line.ys.filter((_, i) => line.xs[i] >= from && line.xs[i] <= to),
    ]);
    const [low, high] = widen([y.high, y.low], seen);
    const room = (high - low) / 20;
    return room > 1e-12 * Math.abs(high) ? [low - room, high + room] : [y.low, y.high];
  }

  /** With equal axes, one of the two is widened until a unit is as long on both. */
  private spans(plot: uPlot, index: number): Span[] {
    const spans = [this.xSpan(), this.ySpan(index)];
    const lengths = [plot.bbox.width, plot.bbox.height];
    const unit = Math.max(...spans.map(([low, high], i) => (high - low) / lengths[i]));
    if (!this.figure?.equal || !Number.isFinite(unit)) {
      return spans;
    }
    return spans.map(([low, high], i) => [
      (low + high - unit * lengths[i]) / 2,
      (low + high + unit * lengths[i]) / 2,
    ]);
  }

  private refresh(): void {
    for (const [index, { plot }] of this.charts.entries()) {
      plot.batch(() => plot.setData(this.columns(index)));
    }
    this.seek(this.time);
  }

  /** In uPlot's second mode, each series has x values of its own. */
  private columns(index: number): uPlot.AlignedData {
    const pairs = this.panel(index).lines.map(({ xs, ys }) => [xs, ys]);
    return [null, ...pairs] as unknown as uPlot.AlignedData;
  }

  private resize(): void {
    const width = this.element.clientWidth;
    const legends = this.charts.reduce((sum, { legend }) => sum + legend.offsetHeight + 5, 0);
    const height = Math.max(100, (this.element.clientHeight - 20 - legends) / this.charts.length);
    for (const [index, { plot }] of this.charts.entries()) {
      const last = index + 1 === this.charts.length;
      plot.batch(() => plot.setSize({ width, height: Math.floor(height) + (last ? 18 : 0) }));
    }
    this.refresh();
  }

  private zoomToSelection(plot: uPlot): void {
    const { left, top, width, height } = plot.select;
    if (width > 4) {
      const y: Span = [plot.posToVal(top + height, "y"), plot.posToVal(top, "y")];
      this.zoomed = {
        x: [plot.posToVal(left, "x"), plot.posToVal(left + width, "x")],
        y: this.figure?.timed || height <= 4 ? undefined : y,
      };
      plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
      this.refresh();
    }
  }

  private drawBackground(plot: uPlot, named: boolean): void {
    const { bands, marks } = this.figure as Figure;
    const { ctx: pen, bbox } = plot;
    const place = (x: number): number => plot.valToPos(x, "x", true);
    pen.save();
    pen.beginPath();
    pen.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    pen.clip();
    pen.font = `${11 * devicePixelRatio}px sans-serif`;
    pen.textAlign = "left";
    pen.textBaseline = "top";
    for (const { from, to, name, colour } of bands) {
      const left = Math.max(place(from), bbox.left);
      pen.fillStyle = `${colour}29`;
      pen.fillRect(left, bbox.top, Math.max(0, place(to) - left), bbox.height);
      if (named && pen.measureText(name).width + 8 < place(to) - left) {
        pen.fillStyle = "#555";
        pen.fillText(name, left + 4, bbox.top + 8 * devicePixelRatio);
      }
    }
    pen.fillStyle = "#222222a0";
    for (const mark of marks) {
      pen.fillRect(place(mark) - 0.5, bbox.top, devicePixelRatio, 6 * devicePixelRatio);
    }
    pen.restore();
  }

  private options(figure: Figure, index: number): uPlot.Options {
    const { y, lines } = figure.panels[index];
    const last = index + 1 === figure.panels.length;
    const scale = ({ log }: AxisData, range: (plot: uPlot) => Span): uPlot.Scale => ({
      time: false,
      distr: log ? LOG_DISTRIBUTION : 1,
      range,
    });
    return {
      mode: 2,
      width: 400,
      height: 200,
      padding: [6, 20, 0, 0],
      legend: { show: false },
      scales: {
        x: scale(figure.x, (plot) => this.spans(plot, index)[0]),
        y: scale(y, (plot) => this.spans(plot, index)[1]),
      },
      axes: [axis("x", 26, last ? figure.x.label : undefined), axis("y", 58, y.label)],
      cursor: {
        y: !figure.timed,
        points: { show: false },
        dataIdx: () => null,
        drag: { x: true, y: !figure.timed, setScale: false, dist: 4 },
      },
      series: [
        {},
        ...lines.map(({ colour }, l) => ({
          stroke: colour,
          width: 1.6,
          points: { show: false },
          facets: [
            { scale: "x", auto: true },
            { scale: "y", auto: true },
          ],
          paths: (plot: uPlot) => trace(plot, this.panel(index).lines[l]),
        })),
      ],
      hooks: {
        setSelect: [(plot) => this.zoomToSelection(plot)],
        drawClear: [(plot) => this.drawBackground(plot, index === 0)],
      },
    };
  }

  private addChart(figure: Figure, index: number): Chart {
    const named = figure.panels[index].lines.slice(0, MAX_LEGEND);
    const values = named.map(() => make("output", {}));
    const entries = named.map(({ name, colour }, l) => {
      const swatch = make("i", {});
      swatch.style.background = colour;
      return make("span", {}, swatch, name, values[l]);
    });
    const legend = make("div", { className: "legend" }, ...entries);
    this.element.append(legend);
    const plot = new uPlot(this.options(figure, index), this.columns(index), this.element);
    const cursor = make("div", { className: "now" });
    plot.over.append(cursor);
    plot.over.addEventListener("click", (event) => {
      if (figure.timed) {
        this.onSeek(plot.posToVal(event.clientX - plot.over.getBoundingClientRect().left, "x"));
      }
    });
    plot.over.addEventListener("dblclick", () => {
      this.zoomed = undefined;
      this.refresh();
    });
    return { plot, legend, values, cursor };
  }
}
