// Letters that Unicode does not take apart into a plain one and an accent.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe" };

/** Case, accents and apostrophes do not count, and any other punctuation is a space. */
function plain(character) {
  if (/['’‘ʼ`´]/.test(character)) return "";
  if (!/[\p{L}\p{N}\p{M}]/u.test(character)) return " ";
  const bare = character.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "");
  return PLAIN_LETTERS[bare] ?? bare;
}

/** The lines as one plain text, and for each of its characters the line and the places that it came from. */
function indexed(lines) {
  const characters = [];
  const origins = [];
  lines.forEach((text, line) => {
    let from = 0;
    for (const character of `${text} `) {
      const until = from + character.length;
      for (const unit of plain(character).split("")) {
        if (unit === " " && characters.at(-1) === " ") continue;
        characters.push(unit);
        origins.push({ line, from, until });
      }
      from = until;
    }
  });
  return { text: characters.join(""), origins };
}

/**
 * Returns the function that finds a phrase, even across lines. That gives a Map from each line's number to its
 * [from, until] stretches, or null for a phrase with no letters.
 */
export function searchIn(lines) {
  let index;
  return (phrase) => {
    const wanted = indexed([phrase]).text.trim();
    if (!wanted) return null;
    const { text, origins } = (index ??= indexed(lines));
    const found = new Map();
    for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + wanted.length)) {
      const match = Map.groupBy(origins.slice(at, at + wanted.length), ({ line }) => line);
      for (const [line, own] of match)
        found.set(line, [...(found.get(line) ?? []), [own[0].from, own.at(-1).until]]);
    }
    return found;
  };
}
