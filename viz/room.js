// The room's messages and threads, and the ways to narrow them down.

const room = JSON.parse(byId("room").textContent);
const people = room.people;
const EARLIER = -1; // the parent of a message that answers one from before the page begins

const messages = room.messages.map(
  ([id, person, name, text, time, parent, link, confidence, hearers, hearersConfidence, thread, lane], index) => ({
    index,
    id,
    person,
    name,
    text,
    time,
    parent,
    link,
    confidence,
    hearers,
    hearersConfidence,
    thread,
    lane,
  }),
);
let generated = room.sources && messages.at(-1);
let threads, longestThreads, containing;

/** Work out all that follows from `messages`. */
function survey() {
  threads = Map.groupBy(messages, (message) => message.thread);
  longestThreads = [...threads.values()].sort((a, b) => b.length - a.length);
  for (const message of messages) message.replies = [];
  for (const message of messages) messages[message.parent]?.replies.push(message);
  containing = searcher(messages, ({ id, name, text }) => `${id}\n${name}\n${text}`);
}
survey();

/** The messages that pass every filter. Each filter is a field's value, and empty if it is not set. */
function matching({ query, person, thread, from, until }) {
  let found = query ? containing(query) : messages;
  if (thread) found = found.filter((message) => message.thread === +thread);
  if (person) found = found.filter((message) => message.person === +person || message.hearers.includes(+person));
  if (from || until) found = found.filter(({ time }) => time && between(time, from, until));
  return found;
}

function between(time, from, until) {
  const [started, unfinished] = [time >= from, !until || time <= until];
  const overMidnight = until && from > until && !from.includes("T");
  return overMidnight ? started || unfinished : started && unfinished;
}

/** Where a message is in an ordered list of them, or -1. */
function positionIn(list, message) {
  let [low, high] = [0, list.length];
  while (message && low < high) {
    const middle = (low + high) >> 1;
    if (list[middle].index < message.index) low = middle + 1;
    else high = middle;
  }
  return message && list[low] === message ? low : -1;
}

const colourOf = (message) => people[message.person].colour;
const timeOf = (message) => message.time.replace("T", " ");
const inferredWith = (confidence) => `inferred, ${Math.round(100 * confidence)}% confidence`;

function describeLink({ link, confidence }) {
  if (link === "inferred") return confidence === null ? "inferred" : inferredWith(confidence);
  return { stated: "stated by the log", thread: "the log states only its thread" }[link] ?? "no confidence given";
}

const describeHearers = ({ hearersConfidence }) =>
  hearersConfidence === null ? "stated by the log" : inferredWith(hearersConfidence);
