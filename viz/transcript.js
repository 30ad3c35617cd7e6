// The transcript. Only the rows in sight are built, so a long room costs no more to show than a short one.

const scroller = byId("scroller");
const rowsInSight = () => Math.ceil(scroller.clientHeight / ROW);

/** Size the transcript for `list`. */
function layOut(list) {
  scroller.style.setProperty("--row", `${ROW}px`);
  scroller.style.setProperty("--rail", `${railShape().width}px`);
  byId("extent").style.height = `${list.length * ROW}px`;
  byId("nothing").hidden = list.length > 0;
}

/** Scroll just enough to show a row, or to its middle if it is far away. */
function reveal(position) {
  const [top, height] = [position * ROW, scroller.clientHeight];
  const nearest = Math.min(top, Math.max(scroller.scrollTop, top + ROW - height));
  scroller.scrollTop = Math.abs(nearest - scroller.scrollTop) > 2 * ROW ? top - height / 2 : nearest;
}

const firstRow = () => Math.max(0, Math.floor(scroller.scrollTop / ROW) - SPARE_ROWS);

function showTranscript({ list, chosen, query }, actions) {
  const first = firstRow();
  const last = Math.min(list.length, first + rowsInSight() + 2 * SPARE_ROWS);
  const pattern = query && new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  const row = (message, offset) => {
    const lit = message.thread === chosen?.thread;
    const attributes = {
      id: `message-${message.index}`,
      class: classes({ row: true, lit, dim: chosen && !lit, generated: message === generated }),
      role: "option",
      "aria-selected": message === chosen,
      "aria-posinset": first + offset + 1,
      "aria-setsize": list.length,
      colour: colourOf(message),
      on: { click: () => actions.choose(message) },
    };
    return html("div", attributes,
      html("span", { class: "name" }, ...marked(message.name, pattern)),
      html("span", { class: "text" }, ...marked(around(message.text, pattern), pattern)),
      html("span", { class: "meta" }, html("time", {}, timeOf(message)), html("code", {}, ...marked(message.id, pattern))),
    );
  };
  byId("screenful").style.top = `${first * ROW}px`;
  byId("rows").replaceChildren(...list.slice(first, last).map(row));
  byId("rail").replaceChildren(...rail(list, first, last, chosen, actions));
  scroller.ariaActiveDescendantElement = chosen && byId(`message-${chosen.index}`);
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
