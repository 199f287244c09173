// What hyb sends to the page. picture/json.c writes it; scene.h and figure.h say what it means.

/** Doubles in base 64. */
export type Packed = string;
export type Triple = [number, number, number];

export type Form =
  "sphere" | "box" | "cylinder" | "cone" | "mesh" | "polygon" | "line" | "arrow" | "text";

export interface ActorData {
  form: Form;
  screen: boolean;
  first: number;
  count: number;
  channels: (number | Packed)[];
  trail: number;
  /** Time, x, y and z of each. */
  footprints: Packed;
}

export interface SceneData {
  spatial: boolean;
  low: Triple;
  high: Triple;
  grid: { low: Triple; high: Triple; step: number } | null;
  sun: Triple;
  slope: number;
  /** Of the picture that the views were fitted to. */
  aspect: number;
  lineShare: number;
  trailOpacity: number;
  times: Packed;
  /** Target, eye, width and height in each frame. */
  views: Packed;
  texts: string[];
  actors: ActorData[];
}

export interface AxisData {
  label: string;
  log: boolean;
  low: number;
  high: number;
}

export interface SeriesData {
  name: string;
  colour: string;
  dotted: boolean;
  /** x and y of each. */
  points: Packed;
}

export interface FigureData {
  timed: boolean;
  equal: boolean;
  x: AxisData;
  panels: { y: AxisData; series: SeriesData[] }[];
  marks: Packed;
  bands: { from: number; to: number; name: string; colour: string }[];
}

export interface Picture {
  title: string;
  start: number;
  end: number;
  /** Of the model's time in a second. */
  speed: number;
  scene?: SceneData;
  figure?: FigureData;
}

export type Value = number | boolean | string;

export interface Parameter {
  name: string;
  value: Value;
  range?: { low: number; high: number; step: number };
  /** Whether values outside the range are refused. */
  bounded?: boolean;
  choices?: Value[];
}

/** The live page's file, as it was last saved. */
export interface Model {
  version: number;
  parameters: Parameter[];
}

export interface Outcome {
  /** Names this run, to go on from it. */
  stage: number;
  /** Whether it reached its end with no `stop` and no error. */
  whole: boolean;
  failed: boolean;
  messages: string;
  parameters?: Parameter[];
  picture?: Picture;
}

export function unpack(packed: Packed): Float64Array {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) {
    bytes[i] = text.charCodeAt(i);
  }
  return new Float64Array(bytes.buffer);
}

/** How many of `count` rising values are at most `limit`. */
export function countUpTo(count: number, value: (index: number) => number, limit: number): number {
  let low = 0;
  for (let high = count; low < high; ) {
    const middle = (low + high) >> 1;
    if (value(middle) <= limit) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/** A number with at most `digits` significant digits and no noise. */
export function brief(value: number, digits: number): string {
  const rounded = Number(value.toPrecision(digits));
  const extreme = rounded !== 0 && (Math.abs(rounded) < 1e-4 || Math.abs(rounded) >= 1e7);
  return extreme ? rounded.toExponential() : String(rounded);
}
