// The graph beside the transcript: a square for each utterance in its thread's lane, and a circle for each person.

const ROW = 46;
const PEOPLE = 118; // where the circles stand
const LOOK_AHEAD = 100; // rows below the screen whose edges may cross it
const MOST_EDGES = 40; // from further down to one message
const MOST_TRIPLES = 6; // drawn under a generated reply
const laneCount = messages.reduce((most, message) => Math.max(most, message.lane + 1), 1);

/** The rail's measures. A narrow window has no space for the interlocutors. */
function railShape() {
  const narrow = innerWidth < 700;
  const lane = narrow ? 8 : Math.min(32, 184 / laneCount);
  return { narrow, lane, width: (narrow ? 24 : PEOPLE + 80) + laneCount * lane };
}

/** The nodes and edges for rows `first` up to `last` of `list`, which are in sight from `top` on. */
function rail(list, { first, top, last }, chosen, actions) {
  const { narrow, lane, width } = railShape();
  const rows = list.slice(first, last);
  const scene = {
    list,
    first,
    top,
    last,
    lane,
    chosen,
    actions,
    x: (message) => width - 20 - message.lane * lane,
    y: (message) => (positionIn(list, message) - first + 0.5) * ROW,
    dim: (message) => chosen && message.thread !== chosen.thread,
  };
  const crossing = new Set([
    ...list.slice(first, last + LOOK_AHEAD),
    ...rows.flatMap((message) => message.replies.slice(-MOST_EDGES)),
  ]);
  return [
    ...(narrow ? [] : interlocutors(scene)),
    ...[...crossing].flatMap((message) => replyEdge(message, scene)),
    ...(rows.includes(generated) ? triples(scene) : []),
    ...rows.map((message) => utterance(message, scene)),
  ];
}

function utterance(message, { x, y, dim, chosen, actions }) {
  return svg("rect", {
    class: classes({ node: true, chosen: message === chosen, dim: dim(message) }),
    x: x(message) - 7,
    y: y(message) - 7,
    width: 14,
    height: 14,
    rx: 3.5,
    colour: colourOf(message),
    "data-index": message.index,
    on: { click: () => actions.choose(message) },
  });
}

/** A hexagon under the generated reply for each triple that it draws on. */
function triples({ x, y, dim }) {
  const [across, start, level] = [x(generated), y(generated) + 7, y(generated) + ROW];
  const shown = room.sources.slice(0, MOST_TRIPLES);
  const first = Math.max(14, across - (shown.length - 1) * 24);
  return shown.flatMap(([subject, relation, object, origin], number) => {
    const [cx, tip] = [first + number * 24, `${subject} · ${relation} · ${shortened(object, 200)} (${origin})`];
    const path = `M${across} ${start}C${across} ${start + 16} ${cx} ${level - 32} ${cx} ${level - 17}`;
    const look = classes({ dim: dim(generated) });
    return [
      edge("reply", path, false, tip, { class: look }),
      svg("path", { class: `triple ${look}`, d: `M${cx - 10} ${level}l5-9h10l5 9l-5 9h-10z`, "data-tip": tip }),
    ];
  });
}

/** Straight up the lane; around any messages that are in the way; or a stub, if the parent is not listed. */
function replyEdge(message, { list, first, last, lane, x, y, dim }) {
  const parent = messages[message.parent];
  const [from, to] = [positionIn(list, message), positionIn(list, parent)];
  if (message.parent === null || from < first || to >= last) return [];
  const [across, start, end] = [x(message), y(message) - 7, y(parent) + 15];
  let path = `M${across} ${start}V${end}`;
  if (to < 0) {
    path = `M${across} ${start}v-7`;
  } else if (list.slice(to + 1, Math.min(from, to + LOOK_AHEAD)).some((other) => other.lane === message.lane)) {
    const bow = across - Math.max(11, lane * (0.44 + 0.12 * (parent.index % 3))); // siblings share a track
    path = `M${across - 4} ${start}Q${bow} ${start - 8} ${bow} ${start - 24}`;
    path += `V${end + 14}Q${bow} ${end + 4} ${across - 9} ${end - 3}`;
  }
  const tip = `${message.name} answers ${parent?.name ?? "an earlier message"}: ${describeLink(message)}`;
  return edge("reply", path, message.link === "inferred", tip, {
    class: classes({ dim: dim(message) }),
    "data-from": message.index,
  });
}

function edge(relation, d, inferred, tip, attributes) {
  const head = relation === "reply" ? "url(#solid)" : "url(#open)";
  return svg(
    "g",
    { ...attributes, "data-tip": tip },
    svg("path", { class: "grip", d }),
    svg("path", { class: classes({ [relation]: true, inferred }), d, "marker-end": head }),
  );
}

/** Each speaker, level with their first message in sight; their speak edges; and the chosen message's address edges. */
function interlocutors({ list, top, last, x, y, dim, chosen, actions }) {
  const seats = new Map();
  const inSight = list.slice(top, last);
  for (const message of inSight) if (!seats.has(message.person)) seats.set(message.person, y(message));
  const hearers = inSight.includes(chosen) ? chosen.hearers.slice(0, 3) : [];
  hearers.forEach((person, number) => seats.has(person) || seats.set(person, y(chosen) + (number + 0.5) * ROW));
  const lit = new Set([...hearers, ...inSight.filter((message) => !dim(message)).map((message) => message.person)]);
  const bend = PEOPLE + 68;

  const speak = (message) => {
    const [start, end] = [seats.get(message.person), y(message)];
    const d = `M${PEOPLE} ${start}C${bend - 22} ${start} ${PEOPLE + 22} ${end} ${bend} ${end}H${x(message)}`;
    const strength = message === chosen ? "chosen" : dim(message) ? "faint" : "soft";
    return svg("path", { class: `speak ${strength}`, d, colour: colourOf(message) });
  };
  const address = (person) => {
    const [start, end] = [y(chosen) + 4, seats.get(person) + 3];
    const d = `M${x(chosen)} ${start}H${bend}C${PEOPLE + 36} ${start} ${bend - 10} ${end} ${PEOPLE + 17} ${end}`;
    return edge(
      "address",
      d,
      chosen.hearersConfidence !== null,
      `For ${people[person].name}: ${describeHearers(chosen)}`,
      {},
    );
  };
  const circle = ([person, cy]) =>
    svg(
      "g",
      { class: classes({ dim: !lit.has(person) }), on: { click: () => actions.showPerson(person) } },
      svg("circle", { class: "node", cx: PEOPLE, cy, r: 9, colour: people[person].colour }),
      svg("text", { x: PEOPLE - 14, y: cy, "text-anchor": "end" }, shortened(people[person].name, 12)),
    );
  return [...inSight.map(speak), ...hearers.map(address), ...[...seats].map(circle)];
}
