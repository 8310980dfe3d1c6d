// Works out what to highlight in one field: evidence, the words being looked for, and the aim of a jump.

const MOST_HITS_MARKED = 300;

/** Python counts code points and a view is an excerpt, so a quote's offset is only where to start looking. */
function rangeOf(quote, text) {
  const near = text.indexOf(quote.text, quote.start);
  const start = near < 0 ? text.indexOf(quote.text) : near;
  return start < 0 ? null : { start, end: start + quote.text.length };
}

export function marksFor(viewer, step, field, text) {
  const quotes = [...(viewer.evidenceAt.get(step) ?? [])];
  if (viewer.target?.step === step) quotes.push({ ...viewer.target, role: "target" });
  const quoted = [];
  for (const quote of quotes) {
    const range = quote.field === field && rangeOf(quote, text);
    if (range) quoted.push({ ...range, role: quote.role, reveal: true });
  }
  // A quote of a whole call would drown that of the one wrong argument in it.
  const drowns = (wide) => (narrow) =>
    narrow.role === wide.role &&
    wide.start <= narrow.start &&
    narrow.end <= wide.end &&
    narrow.end - narrow.start < wide.end - wide.start;
  const marks = quoted.filter((mark) => !quoted.some(drowns(mark)));
  for (const hit of viewer.pattern ? text.matchAll(viewer.pattern) : []) {
    if (marks.push({ start: hit.index, end: hit.index + hit[0].length, role: "hit" }) > MOST_HITS_MARKED) break;
  }
  return marks;
}
