// Evictions over time. Each rule has a row of its own, on one scale, so no colour has to tell them apart.
import { element, note, percent, section } from "./elements.js";
import { groupBy, ranked } from "./groups.js";
import { clockOf, counted, dayOf, duration, figure, moment } from "./words.js";

const oneDay = 86400e3;
const steps = [1, 5, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 10080].map((minutes) => minutes * 60e3);
const mostBars = 100;
const mostTicks = 7;
const mostLanes = 12;

/** @typedef {{from: number, length: number, step: number}} Period */

/** @param {number} length @param {number} most */
function stepFor(length, most) {
  return steps.find((step) => length / step <= most) ?? Math.ceil(length / most / oneDay) * oneDay;
}

/** @param {HTMLElement} mark @param {Period} period @param {number} time */
function placed(mark, period, time) {
  mark.style.left = percent((time - period.from) / period.length);
  return mark;
}

/** @param {Period} period */
function tickTimes(period) {
  const step = stepFor(period.length, mostTicks);
  const times = [];
  for (let time = Math.ceil(period.from / step) * step; time < period.from + period.length; time += step) {
    times.push(time);
  }
  return times;
}

/** @param {Content[]} label @param {HTMLElement[]} marks @param {string} style */
function lane(label, marks, style) {
  return element(
    "div",
    { class: `lane ${style}` },
    element("div", { class: "lane-name" }, label),
    element("div", { class: "track", "aria-hidden": "true" }, marks),
  );
}

/** The rules with most evictions, and the rest as one. @param {Move[]} moves */
function busiestRules(moves) {
  const rules = ranked(moves, (move) => move.rule);
  if (rules.length <= mostLanes) return rules;
  const rest = rules.splice(mostLanes - 1);
  rules.push([`${rest.length} other rules`, rest.flatMap(([, group]) => group)]);
  return rules;
}

/** @param {Move[]} moves @param {Period} period */
function barsOf(moves, { from, length, step }) {
  const indexOf = (/** @type {Move} */ move) =>
    Math.min(Math.floor((Date.parse(move.time ?? "") - from) / step), length / step - 1);
  return [...groupBy(moves, (move) => String(indexOf(move)))].map(([index, group]) => ({
    time: from + Number(index) * step,
    count: group.length,
  }));
}

/** @param {Findings} report @param {Move[]} moves oldest first */
export function timelineSection(report, moves) {
  if (!moves[0]?.time) return null;
  const start = Date.parse(report.until ? report.now : moves[0].time);
  const end = Math.max(Date.parse(report.until ?? report.now), start + steps[0] * 10);
  const step = stepFor(end - start, mostBars);
  const from = report.until ? start : Math.floor(start / step) * step;
  const period = { from, step, length: Math.ceil((end - from) / step) * step };
  const rules = busiestRules(moves).map(([name, group]) => ({ name, group, bars: barsOf(group, period) }));
  const tallest = Math.max(...rules.flatMap(({ bars }) => bars.map(({ count }) => count)));
  const ticks = tickTimes(period);

  const lanes = rules.map(({ name, group, bars }) => {
    const marks = bars.map(({ time, count }) => {
      const bar = element("div", { class: "bar", title: `${moment(time)}: ${counted(count, "eviction")}` });
      bar.style.width = percent((0.8 * step) / period.length);
      bar.style.height = percent(count / tallest);
      return placed(bar, period, time);
    });
    const lines = ticks.map((time) => placed(element("div", { class: "gridline" }), period, time));
    const total = element("span", { class: "count" }, figure(group.length));
    return lane([element("span", {}, name), total], [...lines, ...marks], "rule");
  });
  const events = (report.happenings ?? []).map(({ time, what, detail }) => {
    const title = `${moment(time)}: ${what} ${detail ?? ""}`;
    return placed(element("div", { class: "event", title }), period, Date.parse(time));
  });
  const labels = ticks
    .filter((time) => Math.abs((time - from) / period.length - 0.5) < 0.48)
    .map((time) => placed(element("span", {}, time % oneDay ? clockOf(time) : dayOf(time)), period, time));
  return section(
    "timeline",
    "Evictions over time",
    note(
      `Each bar is ${duration(step / 1000)}, and the tallest is ${counted(tallest, "eviction")}. Times are UTC.`,
    ),
    lanes,
    events.length > 0 && lane(["Other events"], events, "events"),
    lane([], labels, "axis"),
  );
}
