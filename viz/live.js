// The served page: asking the server for a reply, and showing it in the graph. It is stored only if it is kept.

const { address, ids, isLatest } = room.live;
const POLL = 5000; // milliseconds between looks for new messages
const [speakerField, addresseeField] = [byId("speaker"), byId("addressee")];
let draft = null; // the generated reply, as a message for the store
let seed = 0;

async function call(path, body) {
  const posting = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${location.origin}${address}/${path}`, posting).catch(() => {
    throw new Error("The server does not answer. Check that it is running.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

/** Do one thing at a time, and say what is going on or what went wrong. */
async function busy(words, work) {
  const show = (text, isBusy, failed) => {
    Object.assign(byId("status"), { textContent: text, className: classes({ failed }) });
    byId("generate").disabled = byId("keep").disabled = isBusy;
  };
  show(words, true);
  await work().then(
    () => show("", false),
    (error) => show(error.message, false, true),
  );
}

function personNamed(name) {
  const known = messages.findLast((message) => message.name === name)?.person;
  const person = known ?? people.findIndex((other) => other.name === name);
  return person >= 0 ? person : people.push({ name, colour: null }) - 1;
}

/** Put a reply at the end of the room, in place of the one generated before. */
function join(reply) {
  if (generated) messages.pop();
  const parent = messages[ids.indexOf(reply.reply_to)];
  generated = {
    index: messages.length,
    id: "generated",
    person: personNamed(reply.speaker),
    name: reply.speaker,
    text: reply.text,
    time: "",
    parent: parent?.index ?? EARLIER,
    link: null,
    confidence: null,
    hearers: reply.to ? [personNamed(reply.to)] : [],
    hearersConfidence: null,
    thread: parent?.thread ?? messages.length,
    lane: parent?.lane ?? 0,
  };
  messages.push(generated);
  room.sources = reply.sources.map(({ triple, origin }) => [...triple, origin]);
  survey();
  filterBy({});
  actions.choose(generated);
  scroller.scrollTop = scroller.scrollHeight;
}

async function generate() {
  const reply = await call("reply", {
    speaker: speakerField.value,
    to: addresseeField.value || null,
    reply_to: byId("answer").checked ? ids[answered.index] : null,
    at: ids.at(-1),
    seed: seed++,
  });
  const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(16).padStart(16, "0");
  draft = { id, speaker: reply.speaker, text: reply.text, reply_to: reply.reply_to, bot: true };
  byId("keep").hidden = !isLatest;
  join(reply);
}

async function keep() {
  await call("messages", { messages: [draft] });
  location.reload();
}

async function look() {
  const latest = document.hidden ? null : await call("messages?last=1").catch(() => null);
  if (latest && latest.messages[0].id !== ids.at(-1)) byId("refresh").hidden = false;
  else setTimeout(look, POLL);
}

let answered = null; // the stored message that was selected last
const choose = actions.choose;
actions.choose = (message) => {
  choose(message);
  if (message && message === generated) return;
  answered = message;
  byId("answering").hidden = !message;
  byId("answer").checked &&= Boolean(message);
};

const latestNames = new Map(messages.toReversed().map(({ person }) => [person, people[person].name]));
for (const name of latestNames.values()) {
  byId("speakers").append(new Option(name, name));
  addresseeField.add(new Option(shortened(name, 40), name));
}
byId("composer").addEventListener("submit", (event) => {
  event.preventDefault();
  busy("Writing…", generate);
});
byId("keep").addEventListener("click", () => busy("Adding…", keep));
byId("refresh").addEventListener("click", () => location.reload());
scroller.scrollTop = scroller.scrollHeight;
if (isLatest) setTimeout(look, POLL);
