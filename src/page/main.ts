// Builds the page. A file to hand in carries its picture; the live page asks for one.

import plotStyle from "uplot/dist/uPlot.min.css";
import body from "./body.html";
import type { Picture } from "./data";
import { find, make } from "./dom";
import { Live } from "./live";
import style from "./page.css";
import { Player } from "./player";

const picture: Picture | null = JSON.parse(find("picture").textContent ?? "null");
document.head.append(make("style", {}, plotStyle, style));
document.body.insertAdjacentHTML("afterbegin", body);
const player = new Player();
if (picture) {
  player.show(picture, false);
} else {
  new Live(player);
}
