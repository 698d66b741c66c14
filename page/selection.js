// The one workload or node that is selected, which the map and the tables of moves follow.
import { workloadName } from "./words.js";

/** @type {Choice | null} */
let chosen = null;
/** @type {((choice: Choice | null) => void)[]} */
const followers = [];

/** @param {(choice: Choice | null) => void} follower */
export function followSelection(follower) {
  followers.push(follower);
}

/** @param {Choice | null} choice */
export function select(choice) {
  chosen = choice;
  for (const follower of followers) follower(choice);
}

/** @param {Choice} choice */
export function toggleSelection(choice) {
  select(chosen?.type === choice.type && chosen.name === choice.name ? null : choice);
}

/** Selects from afar, and goes to where that shows. @param {Choice} choice */
export function reveal(choice) {
  select(choice);
  const place = document.querySelector("#nodes") ?? document.querySelector("#evictions");
  place?.scrollIntoView();
  place?.querySelector("select")?.focus({ preventScroll: true });
}

/** @param {Move} move */
export function targetOf(move) {
  return move.landed ?? move.destination;
}

/** @param {Choice} choice @param {Move} move */
export function concerns(choice, move) {
  if (choice.type === "workload") return workloadName(move) === choice.name;
  return move.node === choice.name || targetOf(move) === choice.name;
}

/** @param {Pod} pod @returns {Choice} */
export function workloadChoice(pod) {
  return { type: "workload", name: workloadName(pod) };
}

/** @param {string} name @returns {Choice} */
export function nodeChoice(name) {
  return { type: "node", name };
}
