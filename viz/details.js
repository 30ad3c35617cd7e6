// The side panel: the chosen message in full with its neighbours, or else the longest threads.

const MOST_QUOTES = 12;

const heading = (text) => html("h2", {}, text);
const note = (text) => html("p", { class: "meta" }, text);
const card = (name, aside, text) => [
  html("span", { class: "name" }, name),
  html("span", { class: "meta" }, aside),
  html("span", { class: "text" }, text),
];

function showDetails(chosen, actions) {
  const quote = (message, aside = message.time.slice(-5)) =>
    html(
      "button",
      { class: "quote", colour: colourOf(message), on: { click: () => actions.visit(message) } },
      ...card(message.name, aside, shortened(message.text, 200)),
    );
  const overview = () => [
    heading("Longest threads"),
    ...longestThreads.slice(0, MOST_QUOTES).map((thread) => quote(thread[0], counted(thread.length, "message"))),
  ];
  byId("details").replaceChildren(...(chosen ? neighbourhood(chosen, quote, actions) : overview()));
}

function neighbourhood(message, quote, actions) {
  const { hearers, parent, replies } = message;
  const written = message === generated;
  const basis = (description) => (written ? "" : `: ${description}`);
  const parts = [
    heading(written ? "Generated reply" : "Message"),
    html("div", { class: "whole", colour: colourOf(message) }, ...card(message.name, timeOf(message), message.text)),
  ];
  if (!written) parts.push(note(`Id ${message.id}`));
  if (hearers.length) {
    parts.push(
      note(`For ${hearers.map((person) => people[person].name).join(", ")}${basis(describeHearers(message))}`),
    );
  }
  if (written && room.sources.length) parts.push(heading("Draws on"), ...room.sources.map(source));
  if (parent !== null) {
    parts.push(heading("Answers"), parent === EARLIER ? note("An earlier message.") : quote(messages[parent]));
    if (!written) parts.push(note(`Link: ${describeLink(message)}`));
  } else if (!written) {
    parts.push(note(message.link ? `Opens a thread: ${describeLink(message)}` : "Not linked yet"));
  }
  if (replies.length) parts.push(heading("Replies"), ...replies.slice(0, MOST_QUOTES).map((reply) => quote(reply)));
  if (replies.length > MOST_QUOTES) parts.push(note(`And ${replies.length - MOST_QUOTES} more.`));
  const only = html("button", { on: { click: () => actions.showThread(message.thread) } }, "Show only this thread");
  return [...parts, heading(`Thread of ${counted(threads.get(message.thread).length, "message")}`), only];
}

const source = ([subject, relation, object, origin]) =>
  html("div", { class: "whole source" }, ...card([subject, relation].filter(Boolean).join(" · "), origin, object));
