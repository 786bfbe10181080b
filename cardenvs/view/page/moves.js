// The lists of moves. Only the present hand's are made, which keeps a long match quick.
let listing = {};

const link = (kind, at, ...children) =>
  withAttributes(element(`button.${kind}`, ...children), { "data-at": at });
// It leads to the position in which the move was chosen.
function costMark(at) {
  const mark = element("span.costly", `? −${costFigure(steps[at].decision.verdict.cost)}`);
  return withAttributes(mark, { "data-at": at, title: "See the choice" });
}

function moveRow(at, viewer, costly) {
  const { mover } = steps[at];
  const { sentence, deed } = wordsAt(at, viewer);
  const words = deed && mover !== null ? `${seatName(mover)} ${deed}` : deed || sentence;
  const parts = [
    element("span.number", `${at + 1}`),
    mover !== null && dot(mover),
    clipped("span", words),
  ];
  return link(
    mover === null ? "move.event" : "move",
    at,
    ...parts,
    costly.includes(at - 1) && costMark(at - 1),
  );
}

function handRow({ first, last }, number, costly) {
  const marks = costly.filter((at) => first <= at && at <= last).length;
  const result = clipped("span.dim", steps[last].summary?.line ?? "");
  return link(
    "hand",
    first,
    element("b", `Hand ${number + 1}`),
    marks && element("span.costly", "?".repeat(marks)),
    result,
  );
}

function costlyRow(at) {
  const { seat, played, verdict } = steps[at].decision;
  const words = element(
    ".clipped",
    clipped("", `${seatName(seat)}: ${texts[played]}`),
    clipped(".dim", `better: ${texts[verdict.choice]}`),
  );
  return link("move", at, element("span.number", `${at + 1}`), dot(seat), words, costMark(at));
}

function listHands(viewer) {
  const costly = costliest(viewer);
  byId("moves").replaceChildren(
    ...hands.map((hand, number) => element("", handRow(hand, number, costly))),
  );
  const none = !costly.length && element("p", "No move is clearly worse than its choice.");
  if (game.analysis)
    byId("costliest").replaceChildren(
      element("", ...costly.map(costlyRow), none, element("p.dim", game.analysis.method)),
    );
  listing = { viewer, costly };
}

function openHand(number) {
  const groups = byId("moves").children;
  const { first, last } = hands[number];
  const { viewer, costly } = listing;
  const closing = groups[listing.number];
  const opening = groups[number];
  closing?.querySelectorAll(".move").forEach((row) => row.remove());
  closing?.firstChild.removeAttribute("aria-expanded");
  opening.firstChild.setAttribute("aria-expanded", true);
  for (let at = first; at <= last; at++) opening.append(moveRow(at, viewer, costly));
  listing.number = number;
}

function showMoves({ at, viewer }) {
  if (viewer !== listing.viewer) listHands(viewer);
  if (handAt(at) !== listing.number) openHand(handAt(at));
  for (const row of byId("lists").querySelectorAll("[aria-current]"))
    row.removeAttribute("aria-current");
  for (const row of byId("lists").querySelectorAll(`.move[data-at="${at}"]`))
    row.setAttribute("aria-current", "step");
  // Not scrollIntoView, which would move the whole page on a phone.
  const list = byId("moves");
  const { offsetTop: top, offsetHeight: height } = list.querySelector("[aria-current]");
  list.scrollTop = Math.min(
    Math.max(list.scrollTop, top + 2 * height - list.clientHeight),
    top - 2 * height,
  );
}
