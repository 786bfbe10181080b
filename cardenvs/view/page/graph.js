// The graph: each seat's value at its own decisions, or its money or score.
const SIDE = 1000; // Of the drawing, which is stretched to fit.
let plotted = {};

const shape = (tag, attributes) =>
  withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);

// Each series is a seat's points, as [step, height].
function valueSeries(source, viewer) {
  const series = Array.from({ length: SEATS }, () => []);
  steps.forEach((step, at) => {
    const decision = decisionAt(at, viewer);
    if (decision?.[source]) series[decision.seat].push([at, inUnits(decision[source].value)]);
    for (const [seat, reward] of step.rewards ?? [])
      if (series[seat].length) series[seat].push([at, inUnits(reward)]);
  });
  return series;
}

function standingSeries(name, first, last) {
  return Array.from({ length: SEATS }, (_, seat) => {
    const height = (at) => game.piles[steps[at].seats[seat]][name],
      points = [[first, height(first)]];
    for (let at = first + 1; at <= last; at++) {
      if (height(at) !== height(at - 1)) points.push([at - 1, height(at - 1)], [at, height(at)]);
    }
    return [...points, [last, height(last)]];
  });
}

function offerMeasures(viewer) {
  const menu = byId("measure"),
    chosen = menu.value,
    seat = game.piles[steps[0].seats[0]];
  const has = (source) => steps.some((_, at) => decisionAt(at, viewer)?.[source]);
  const value = game.lossAndWin ? "Chance of winning" : `Value in ${game.unit}`;
  const measures = Object.entries({
    verdict: has("verdict") && `${value}, by ${game.analysis.agent}`,
    own: has("own") && `${value}, by each mover`,
    money: "money" in seat && "Money",
    score: "score" in seat && "Score",
  }).filter(([, name]) => name);
  menu.replaceChildren(
    ...measures.map(([measure, name]) => new Option(name, measure, false, measure === chosen)),
  );
  byId("graph").style.visibility = measures.length ? "" : "hidden";
}

function plot(measure, viewer, first, last) {
  const isValue = measure === "verdict" || measure === "own",
    isChance = isValue && game.lossAndWin;
  const inSpan = ([at]) => first <= at && at <= last;
  const series = isValue
    ? valueSeries(measure, viewer).map((points) => points.filter(inSpan))
    : standingSeries(measure, first, last);
  const heights = series.flat().map(([, height]) => height);
  const low = Math.floor(
    heights.reduce((a, b) => Math.min(a, b), measure === "money" ? Infinity : 0),
  );
  const most = heights.reduce((a, b) => Math.max(a, b), low + 1);
  const high = isChance ? Math.ceil(most / 10) * 10 : Math.ceil(most);
  const x = (at) => (at - first) / Math.max(last - first, 1),
    y = (height) => (high - height) / (high - low);
  const level = isChance ? inUnits(0) : 0; // An even game.
  const levels = low < level && level < high ? [level] : [];

  const bands = hands
    .filter((hand, number) => number % 2 && hand.first > first && hand.first <= last)
    .map((hand) =>
      shape("rect", {
        class: "band",
        x: SIDE * x(hand.first),
        width: SIDE * (x(Math.min(hand.last + 1, last)) - x(hand.first)),
        height: SIDE,
      }),
    );
  const lines = series.flatMap((points, seat) => {
    const corners = points.map(
      ([at, height]) => `${(SIDE * x(at)).toFixed(1)},${(SIDE * y(height)).toFixed(1)}`,
    );
    return points.length
      ? [
          inColour(
            shape("polyline", {
              class: "series",
              "data-seat": seat,
              points: [corners[0], ...corners].join(" "),
            }),
            seat,
          ),
        ]
      : [];
  });
  byId("lines").replaceChildren(
    ...bands,
    ...levels.map((each) =>
      shape("line", { class: "level", x2: SIDE, y1: SIDE * y(each), y2: SIDE * y(each) }),
    ),
    ...lines,
  );

  const brief = (height) =>
    height.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  const ticks = [low, high, ...levels.filter((each) => Math.abs(y(each) - 0.5) < 0.32)].map(
    (height) =>
      styled(
        element(
          ".tick",
          isChance ? `${Math.round(height)}%` : `${measure === "money" ? "$" : ""}${brief(height)}`,
        ),
        { top: `${100 * y(height)}%` },
      ),
  );
  const blots = (measure === "verdict" ? costliest(viewer) : [])
    .filter((at) => inSpan([at]))
    .map((at) =>
      styled(element(".blot"), {
        left: `${100 * x(at)}%`,
        top: `${100 * y(inUnits(steps[at].decision.verdict.value))}%`,
      }),
    );
  byId("labels").replaceChildren(...ticks, ...blots);
}

function showGraph({ at, viewer }) {
  if (viewer !== plotted.viewer) offerMeasures(viewer);
  const zoomed = byId("zoom").getAttribute("aria-pressed") === "true";
  const { first, last } = zoomed ? hands[handAt(at)] : { first: 0, last: LAST };
  const wanted = { measure: byId("measure").value, viewer, first, last };
  if (wanted.measure && JSON.stringify(wanted) !== JSON.stringify(plotted))
    plot(wanted.measure, viewer, first, last);
  plotted = wanted;
  byId("cursor").style.transform =
    `translateX(${(100 * (at - first)) / Math.max(last - first, 1)}%)`;
}

// The step under the pointer. A costly move's mark draws it in.
function stepInGraph(event) {
  const { left, width } = byId("plot").getBoundingClientRect(),
    { measure, viewer, first, last } = plotted;
  const at = first + (last - first) * Math.min(Math.max((event.clientX - left) / width, 0), 1);
  const away = (each) => Math.abs(each - at),
    marks = measure === "verdict" ? costliest(viewer) : [];
  return (
    marks
      .sort((a, b) => away(a) - away(b))
      .find((each) => away(each) < (5 * (last - first)) / width) ?? Math.round(at)
  );
}
