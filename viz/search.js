// Substring search that does not read every text: an index of three-letter pieces says which few are worth reading.

const BUCKETS = 1024;

function eachPiece(text, visit) {
  for (let at = 2; at < text.length; at++) {
    const piece = (text.charCodeAt(at - 2) << 16) ^ (text.charCodeAt(at - 1) << 8) ^ text.charCodeAt(at);
    visit(Math.imul(piece, 0x9e3779b1) >>> Math.clz32(BUCKETS - 1));
  }
}

/** A function from a query to the items whose text holds it, in any case. */
function searcher(items, textOf) {
  const texts = items.map((item) => textOf(item).toLowerCase());
  const words = Math.ceil(items.length / 32);
  const holders = Array.from({ length: BUCKETS }, () => new Int32Array(words)); // a bit for each text with such a piece
  texts.forEach((text, index) => eachPiece(text, (bucket) => (holders[bucket][index >> 5] |= 1 << (index % 32))));

  return (typed) => {
    const query = typed.toLowerCase();
    const likely = new Int32Array(words).fill(-1);
    eachPiece(query, (bucket) => holders[bucket].forEach((bits, word) => (likely[word] &= bits)));
    const found = [];
    likely.forEach((bits, word) => {
      for (; bits; bits &= bits - 1) {
        const index = 32 * word + 31 - Math.clz32(bits & -bits);
        if (texts[index]?.includes(query)) found.push(items[index]);
      }
    });
    return found;
  };
}
