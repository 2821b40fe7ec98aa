import { isTranscript } from "./format.js";

const FACTS = { players: /player|line.?up|squad|roster|team.?sheet/i, feed: /feed|events|ticker/i };

/**
 * Sorts files that were chosen together into matches: `files`, their `captions`, and maybe `players` and `feed`.
 * It throws where their names do not tell what belongs together.
 */
export function pairUp(files, isOneMatch) {
  const facts = (kind) => files.filter((file) => factKind(file) === kind);
  const rest = files.filter((file) => !factKind(file));
  const table = rest.find(({ name }) => /\.csv$/i.test(name));
  if (table) throw new Error(`Is ${table.name} a line-up or a feed? Load it under “Line-up and feed”.`);

  const transcripts = rest.filter(({ name }) => isTranscript(name));
  const recordings = rest.filter((file) => !transcripts.includes(file));
  const captions = pairs(recordings, transcripts);
  if (isOneMatch) return [oneMatch(recordings, transcripts, captions, facts)];
  const spare = transcripts.filter((file) => ![...captions.values()].includes(file));
  if (spare.length && captions.size < recordings.length) throw unclear(spare[0]);

  const mains = [...recordings, ...spare];
  const matches = mains.map((file) => ({ files: [file], captions: [captions.get(file) ?? []].flat() }));
  for (const kind of Object.keys(FACTS)) {
    const given = facts(kind);
    if (given.length && !mains.length)
      throw new Error(`Choose ${given[0].name} together with its recording.`);
    // One line-up or feed serves both halves of a match.
    const owners = given.length === 1 ? new Map(mains.map((file) => [file, given[0]])) : pairs(mains, given);
    if (owners.size < given.length) throw unclear(given[0]);
    for (const match of matches) match[kind] = owners.get(match.files[0]);
  }
  return matches;
}

/** Its files go in the order of their names, in which 2 comes before 10. */
function oneMatch(recordings, transcripts, paired, facts) {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const files = (recordings.length ? recordings : transcripts).toSorted((a, b) => compare(a.name, b.name));
  if (!files.length) throw new Error("Choose the match’s recordings too.");
  let captions = recordings.length ? transcripts : [];
  if (captions.length > 1) {
    if (paired.size < Math.max(files.length, captions.length))
      throw new Error("Give captions for each file, named like it, or one file of them for the whole match.");
    captions = files.map((file) => paired.get(file));
  }
  const match = { files, captions };
  for (const kind of Object.keys(FACTS)) {
    const [first, second] = facts(kind);
    if (second) throw new Error(`One match takes ${first.name} or ${second.name}, but not both.`);
    match[kind] = first;
  }
  return match;
}

const factKind = ({ name }) =>
  /\.(csv|json)$/i.test(name) && Object.keys(FACTS).find((kind) => FACTS[kind].test(name));

const unclear = ({ name }) =>
  new Error(`Which recording does ${name} belong to? Name them alike, or choose one match at a time.`);

/** A Map from each of `mains` to the side file whose name is clearly the most like its own. */
function pairs(mains, sides) {
  if (mains.length === 1 && sides.length === 1) return new Map([[mains[0], sides[0]]]);
  const isBest = (main, side) =>
    likeness(main, side) > 0 &&
    mains.every((other) => other === main || likeness(other, side) < likeness(main, side)) &&
    sides.every((other) => other === side || likeness(main, other) < likeness(main, side));
  return new Map(
    mains.flatMap((main) => sides.filter((side) => isBest(main, side)).map((side) => [main, side])),
  );
}

/** The share of their words that two names have in common. A word counts for more in the same place. */
function likeness(...files) {
  const [first, second] = files.map(({ name }) => {
    const words =
      name
        .replace(/\.\w+$/, "")
        .normalize()
        .toLowerCase()
        .match(/\p{L}+|\d+/gu) ?? [];
    return new Set(words.flatMap((word, place) => [word, `${place} ${word}`]));
  });
  const shared = [...first].filter((word) => second.has(word)).length;
  return shared && shared / (first.size + second.size - shared);
}
