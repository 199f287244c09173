// A slider, switch or menu for each parameter of the live page's model.

import { brief, type Parameter, type Value } from "./data";
import { find, make } from "./dom";

interface Control {
  elements: HTMLElement[];
  set(value: Value): void;
}

type Report = (value: Value) => void;

function menu(choices: Value[], report: Report): Control {
  const select = make("select", {}, ...choices.map((choice) => make("option", {}, String(choice))));
  select.addEventListener("change", () => report(choices[select.selectedIndex]));
  return {
    elements: [select],
    set: (value) => {
      select.selectedIndex = choices.indexOf(value);
    },
  };
}

function toggle(report: Report): Control {
  const box = make("input", { type: "checkbox", role: "switch" });
  box.addEventListener("change", () => report(box.checked));
  return {
    elements: [box],
    set: (value) => {
      box.checked = value === true;
    },
  };
}

function slider(range: NonNullable<Parameter["range"]>, bounded: boolean, report: Report): Control {
  const ends = { min: String(range.low), max: String(range.high) };
  const bar = make("input", { type: "range", ...ends, step: String(range.step) });
  const box = make("input", { type: "number", required: true, step: "any", ...(bounded && ends) });
  bar.addEventListener("input", () => {
    box.value = brief(bar.valueAsNumber, 12);
    report(bar.valueAsNumber);
  });
  box.addEventListener("change", () => box.reportValidity() && report(box.valueAsNumber));
  return {
    elements: [bar, box],
    set: (value) => {
      bar.value = box.value = brief(Number(value), 12);
    },
  };
}

function control({ value, range, bounded, choices }: Parameter, report: Report): Control {
  if (typeof value === "boolean") {
    return toggle(report);
  }
  return range ? slider(range, bounded === true, report) : menu(choices ?? [], report);
}

export class Controls {
  /** The values that the user has chosen. The others follow the file. */
  readonly chosen = new Map<string, Value>();
  private readonly declared = new Map<string, string>();
  private readonly controls = new Map<string, Control>();

  constructor(private readonly onChange: () => void) {}

  /** A choice outlives a saved file unless its parameter was edited. */
  declare(parameters: Parameter[]): void {
    const earlier = new Map(this.declared);
    this.declared.clear();
    this.controls.clear();
    const rows = parameters.map((parameter) => this.addRow(parameter));
    find("parameters").replaceChildren(...rows);
    for (const name of this.chosen.keys()) {
      if (this.declared.get(name) !== earlier.get(name)) {
        this.chosen.delete(name);
      }
    }
    this.update(parameters);
  }

  /** Shows the values of a run, where a default may have followed another parameter. */
  update(parameters: Parameter[]): void {
    for (const { name, value } of parameters) {
      this.controls.get(name)?.set(this.chosen.get(name) ?? value);
    }
  }

  private addRow(parameter: Parameter): HTMLElement {
    const { name } = parameter;
    const made = control(parameter, (value) => {
      this.chosen.set(name, value);
      this.onChange();
    });
    for (const element of made.elements) {
      element.ariaLabel = name;
    }
    this.declared.set(name, JSON.stringify(parameter));
    this.controls.set(name, made);
    return make("div", { className: "parameter" }, make("span", {}, name), ...made.elements);
  }
}
