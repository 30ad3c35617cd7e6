// The transcript. Only the rows in sight are built, so a long room costs no more to show than a short one.

const scroller = byId("scroller");
const SPARE_ROWS = 2; // built above and below those in sight
const built = new Map(); // each message's row
const topRow = () => Math.round(scroller.scrollTop / ROW);
const rowsInSight = () => Math.ceil(scroller.clientHeight / ROW);

/** Start afresh, with room for `list`. */
function layOut(list) {
  built.clear();
  byId("rows").replaceChildren();
  scroller.style.setProperty("--row", `${ROW}px`);
  scroller.style.setProperty("--rail", `${railShape().width}px`);
  const sourceRows = generated && list.at(-1) === generated && room.sources.length ? 1 : 0;
  byId("extent").style.height = `${(list.length + sourceRows) * ROW}px`;
  byId("nothing").hidden = list.length > 0;
}

/** Scroll just enough to show a row, or to its middle if it is far away. */
function reveal(position) {
  const [top, height] = [position * ROW, scroller.clientHeight];
  const nearest = Math.min(top, Math.max(scroller.scrollTop, top + ROW - height));
  scroller.scrollTop = Math.abs(nearest - scroller.scrollTop) > 2 * ROW ? top - height / 2 : nearest;
}

function showTranscript({ list, chosen, query, top }, actions) {
  const first = Math.max(0, top - SPARE_ROWS);
  const last = Math.min(list.length, top + rowsInSight() + SPARE_ROWS);
  const [wanted, rows] = [list.slice(first, last), byId("rows")];
  for (const [message, element] of built) {
    if (wanted.includes(message)) continue;
    element.remove();
    built.delete(message);
  }
  wanted.forEach((message, offset) => {
    if (!built.has(message))
      built.set(message, rows.insertBefore(row(message, query, actions), rows.children[offset] ?? null));
    const lit = message.thread === chosen?.thread;
    Object.assign(built.get(message), {
      className: classes({ row: true, lit, dim: chosen && !lit, generated: message === generated }),
      ariaSelected: message === chosen,
      ariaPosInSet: first + offset + 1,
      ariaSetSize: list.length,
    });
  });
  byId("screenful").style.top = `${first * ROW}px`;
  byId("rail").replaceChildren(...rail(list, { first, top, last }, chosen, actions));
  scroller.ariaActiveDescendantElement = built.get(chosen) ?? null;
}

function row(message, query, actions) {
  const pattern = query && new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  return html(
    "div",
    { id: `message-${message.index}`, role: "option", on: { click: () => actions.choose(message) } },
    html("span", { class: "name" }, ...marked(message.name, pattern)),
    html("span", { class: "text" }, ...marked(around(message.text, pattern), pattern)),
    html(
      "span",
      { class: "meta" },
      html("time", {}, timeOf(message)),
      html("code", {}, ...marked(message.id, pattern)),
    ),
  );
}

/** As much of a text as a row can hold, starting near the match if that would be out of sight. */
function around(text, pattern) {
  const at = pattern ? text.search(pattern) : 0;
  return shortened(at > 100 ? `…${text.slice(at - 30).replace(/^\p{Cs}/u, "")}` : text, 400);
}

function marked(text, pattern) {
  if (!pattern) return [text];
  return text.split(pattern).map((part, number) => (number % 2 ? html("mark", {}, part) : part));
}
