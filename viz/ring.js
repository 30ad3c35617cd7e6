// The people view. Its layout comes with the room, the same as in the figure.

function showRing(actions) {
  const { radius, band, seats, ties, communities, summary } = room.ring;
  const arrows = ties.map(arrow);
  const single = (person) =>
    arrows.forEach((element, number) => {
      const { source, target } = ties[number];
      element.classList.toggle("dim", person !== null && source !== person && target !== person);
    });

  function seat({ person, messages, centre: [cx, cy], radius: r, label: [x, y] }) {
    const { name, colour } = people[person];
    const [enter, leave, open] = [() => single(person), () => single(null), () => actions.showPerson(person)];
    const keydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      open();
    };
    const attributes = {
      class: "seat",
      role: "button",
      tabindex: 0,
      colour,
      "aria-label": `${name}, ${counted(messages, "message")}`,
      on: { pointerenter: enter, focus: enter, pointerleave: leave, blur: leave, click: open, keydown },
    };
    return svg(
      "g",
      attributes,
      svg("circle", { cx, cy, r }),
      svg(
        "text",
        { x, y, "text-anchor": x < 0 ? "end" : "start" },
        shortened(name, 22),
        svg("tspan", { dx: 4 }, numbers.format(messages)),
      ),
    );
  }

  const reach = Math.max(radius, 150) + band + 28;
  byId("ring").setAttribute("viewBox", [-reach - 120, -reach, 2 * reach + 240, 2 * reach].join(" "));
  byId("ring").append(
    ...communities.map((points) =>
      svg("path", { class: "community", d: `M${points.join("L")}`, "stroke-width": 2 * band }),
    ),
    ...arrows,
    ...seats.map(seat),
  );
  byId("summary").textContent =
    `${summary} An arrow counts the messages that address or answer a person; ` +
    "a band marks a community. Choose someone to read their messages.";
}

function arrow({ source, target, messages, weight, curve: [start, control, end] }) {
  const tip = `${people[source].name} to ${people[target].name}: ${counted(messages, "message")}`;
  const d = `M${start}Q${control} ${end}`;
  const turn = (Math.atan2(end[1] - control[1], end[0] - control[0]) * 180) / Math.PI;
  const transform = `translate(${end}) rotate(${turn}) scale(${4 + 1.5 * weight})`;
  return svg(
    "g",
    { colour: people[source].colour, "data-tip": tip },
    svg("path", { class: "grip", d }),
    svg("path", { class: "tie", d, "stroke-width": weight }),
    svg("path", { class: "head", d: "M-.05 -.5L1 0L-.05 .5Z", transform }),
  );
}
