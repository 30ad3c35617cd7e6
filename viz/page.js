// The page's state, and what each control does to it.

const MOST_THREADS = 100; // in the menu; any other is added when it is asked for
const fields = {
  query: byId("search"),
  person: byId("person"),
  thread: byId("thread"),
  from: byId("from"),
  until: byId("until"),
};
const state = { list: messages, chosen: null, query: "", top: 0 };

const actions = {
  choose(message) {
    state.chosen = message;
    const position = positionIn(state.list, message);
    if (position >= 0) reveal(position);
    redraw();
    showDetails(message, actions);
  },
  /** Choose a message even if the filters hide it. */
  visit(message) {
    if (positionIn(state.list, message) < 0) filterBy({});
    actions.choose(message);
    scroller.focus();
  },
  showPerson: (person) => filterBy({ person }),
  showThread(thread) {
    if (!fields.thread.querySelector(`[value="${thread}"]`)) fields.thread.append(threadOption(threads.get(thread)));
    filterBy({ thread });
  },
};

function redraw() {
  state.top = topRow();
  showTranscript(state, actions);
}

function applyFilters() {
  const values = Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.value.trim()]));
  if (values.from === fields.from.defaultValue && values.until === fields.until.defaultValue) {
    values.from = values.until = "";
  }
  const filtered = Object.values(values).some(Boolean);
  Object.assign(state, { list: matching(values), query: values.query });
  byId("clear").disabled = !filtered;
  byId("count").textContent = filtered
    ? `${numbers.format(state.list.length)} of ${numbers.format(messages.length)}`
    : counted(messages.length, "message");
  layOut(state.list);
  scroller.scrollTop = 0;
  reveal(Math.max(0, positionIn(state.list, state.chosen)));
  redraw();
}

/** Set these filters and clear the others. */
function filterBy(values) {
  for (const [name, field] of Object.entries(fields)) field.value = values[name] ?? field.defaultValue ?? "";
  showView("conversation");
  applyFilters();
  scroller.focus();
}

function showView(shown) {
  for (const view of ["conversation", "people"]) {
    byId(view).hidden = view !== shown;
    byId(`show-${view}`).ariaPressed = view === shown;
  }
}

function onTranscriptKey(event) {
  const { list, chosen } = state;
  const here = positionIn(list, chosen);
  const step = (rows) => list[here < 0 ? state.top : Math.max(0, Math.min(list.length - 1, here + rows))];
  const moves = {
    ArrowDown: step(1),
    ArrowUp: step(-1),
    PageDown: step(rowsInSight() - 1),
    PageUp: step(1 - rowsInSight()),
    Home: list[0],
    End: list.at(-1),
    ArrowLeft: messages[chosen?.parent],
    ArrowRight: chosen?.replies[0],
  };
  if (!(event.key in moves) || event.altKey || event.metaKey) return;
  event.preventDefault();
  if (moves[event.key]) actions.visit(moves[event.key]);
}

function onPageKey(event) {
  if (event.target.matches("input, select") || byId("conversation").hidden) return;
  if (event.key === "Escape") actions.choose(null);
  if (event.key !== "/") return;
  event.preventDefault();
  fields.query.select();
}

function threadOption(thread) {
  const [{ index, name, text }] = thread;
  return new Option(`${shortened(`${name}: ${text}`, 60)} (${numbers.format(thread.length)})`, index);
}

function setUpFilters() {
  const byName = [...people.entries()].sort(([, a], [, b]) => a.name.localeCompare(b.name));
  for (const [person, { name }] of byName) fields.person.add(new Option(shortened(name, 40), person));
  fields.thread.append(...longestThreads.slice(0, MOST_THREADS).map(threadOption));
  const times = messages.map((message) => message.time).filter(Boolean);
  byId("times").hidden = !times.length;
  fields.from.type = fields.until.type = times[0]?.includes("T") ? "datetime-local" : "time";
  [fields.from.defaultValue, fields.until.defaultValue] = [times[0] ?? "", times.at(-1) ?? ""];
  byId("filters").addEventListener("input", applyFilters);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("clear").addEventListener("click", () => filterBy({}));
  fields.query.addEventListener(
    "keydown",
    ({ key }) => key === "Enter" && state.list.length && actions.visit(state.list[0]),
  );
}

function setUpTheme() {
  const button = byId("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const use = (dark) => {
    document.documentElement.style.colorScheme = dark ? "dark" : "light";
    button.textContent = dark ? "Light" : "Dark";
  };
  use(system.matches);
  system.addEventListener("change", () => use(system.matches));
  button.addEventListener("click", () => use(document.documentElement.style.colorScheme === "light"));
}

document.title = byId("name").textContent = room.name;
byId("caption").textContent = room.caption;
setUpFilters();
setUpTheme();
showRing(actions);
applyFilters();
actions.choose(generated);
showView(room.view === "people" ? "people" : "conversation");

for (const view of ["conversation", "people"]) byId(`show-${view}`).addEventListener("click", () => showView(view));
scroller.addEventListener("keydown", onTranscriptKey);
scroller.addEventListener("scroll", () => topRow() !== state.top && redraw());
document.addEventListener("keydown", onPageKey);
document.addEventListener("pointermove", showTip);
new ResizeObserver(() => {
  layOut(state.list);
  redraw();
}).observe(scroller);
