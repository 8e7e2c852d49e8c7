// The differences between two lists of lines or words, in time that is close to linear.

// The largest stretch that is compared exactly, and all such work together. Beyond them, a stretch is one change.
const CELLS_MAX = 1_000_000;
const WORK_MAX = 20_000_000;

/** The longest chain of pairs whose second places rise. */
function rising(pairs) {
  const ends = [];
  for (const pair of pairs) {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle].pair[1] < pair[1]) low = middle + 1;
      else high = middle;
    }
    ends[low] = { pair, before: ends[low - 1] };
  }
  const chain = [];
  for (let link = ends.at(-1); link; link = link.before) chain.push(link.pair);
  return chain.reverse();
}

/** Pairs each item with its occurrence of the same number on the other side: unique items alone, if there are any. */
function anchors(a, b) {
  const places = new Map(a.map((item) => [item, [[], []]]));
  for (const [side, list] of [a, b].entries()) list.forEach((item, at) => void places.get(item)?.[side].push(at));
  const shared = [...places.values()].filter(([, right]) => right.length);
  const unique = shared.filter(([left, right]) => left.length === 1 && right.length === 1);
  const pairs = (unique.length ? unique : shared).flatMap(([left, right]) =>
    left.slice(0, right.length).map((at, nth) => [at, right[nth]]),
  );
  return rising(pairs.sort((one, other) => one[0] - other[0]));
}

/** The longest common subsequence. */
function common(a, b) {
  const width = b.length + 1;
  const longest = new Uint16Array((a.length + 1) * width);
  for (let i = a.length - 1; i >= 0; i -= 1) {
    for (let j = b.length - 1; j >= 0; j -= 1) {
      const at = i * width + j;
      longest[at] = a[i] === b[j] ? longest[at + width + 1] + 1 : Math.max(longest[at + width], longest[at + 1]);
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) pairs.push([i++, j++]);
    else if (longest[(i + 1) * width + j] >= longest[i * width + j + 1]) i += 1;
    else j += 1;
  }
  return pairs;
}

/** In order, each `{ from, to, start, stop }`: `before[from..to)` became `after[start..stop)`. */
export function changes(before, after) {
  const found = [];
  const waiting = [[0, before.length, 0, after.length]];
  let work = 0;
  while (waiting.length) {
    let [from, to, start, stop] = waiting.pop();
    while (from < to && start < stop && before[from] === after[start]) [from, start] = [from + 1, start + 1];
    while (from < to && start < stop && before[to - 1] === after[stop - 1]) [to, stop] = [to - 1, stop - 1];
    const cells = (to - from) * (stop - start);
    let pairs = [];
    if (cells && work < WORK_MAX) {
      work += cells <= CELLS_MAX ? cells : 10 * (to - from + stop - start);
      pairs = (cells <= CELLS_MAX ? common : anchors)(before.slice(from, to), after.slice(start, stop));
    }
    if (!pairs.length) {
      if (from < to || start < stop) found.push({ from, to, start, stop });
      continue;
    }
    for (const [i, j] of pairs.reverse()) {
      waiting.push([from + i + 1, to, start + j + 1, stop]);
      [to, stop] = [from + i, start + j];
    }
    waiting.push([from, to, start, stop]);
  }
  return found;
}
