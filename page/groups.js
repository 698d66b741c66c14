// Groups and counts rows. The keys are other people's names, so they go in maps and never in objects.

/** @template Row @param {Row[]} rows @param {(row: Row) => string} keyOf */
export function groupBy(rows, keyOf) {
  /** @type {Map<string, Row[]>} */
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    const group = groups.get(key);
    if (group) group.push(row);
    else groups.set(key, [row]);
  }
  return groups;
}

/** The groups, largest first. @template Row @param {Row[]} rows @param {(row: Row) => string} keyOf */
export function ranked(rows, keyOf) {
  return [...groupBy(rows, keyOf)].sort((one, other) => other[1].length - one[1].length);
}

/** @template Row @param {Row[]} rows @param {(row: Row) => string} keyOf */
export function distinct(rows, keyOf) {
  return [...new Set(rows.map(keyOf))].sort();
}
