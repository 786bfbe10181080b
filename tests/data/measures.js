// What the browser tests measure, run inside the page since a round trip for each step is slow.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const said = (selector) => all(selector).map((each) => each.textContent.replace(/[\n\uFE0E]/g, ""));
const box = (each) => each.getBoundingClientRect();

window.press = (key) =>
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));

// Measures every so many steps, and the last.
window.everyStep = (measure, stride = 1) => {
  const slider = document.getElementById("slider");
  const results = [measure()];
  while (slider.value !== slider.max) {
    slider.stepUp(stride);
    slider.dispatchEvent(new Event("input"));
    results.push(measure());
  }
  return results;
};

window.words = () => ({
  sentence: said("#sentence")[0],
  cards: said("#table .card:not(.empty)"),
  totals: said(".total"),
  played: said(".chosen .clipped")[0] ?? null,
});

// By WCAG, against the nearest background that is painted, and through any fading.
function contrast(each) {
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const light = (colour) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => {
      const level = colour[i] / 255;
      return sum + weight * (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);
    }, 0.05);
  let paper;
  let opacity = 1;
  let brightness = 1;
  for (let layer = each; layer; layer = layer.parentElement) {
    const style = getComputedStyle(layer);
    const colour = channels(style.backgroundColor);
    opacity *= style.opacity;
    brightness *= style.filter.match(/brightness\((.*?)\)/)?.[1] ?? 1;
    if (colour[3] !== 0) paper ??= colour;
  }
  const ink = channels(getComputedStyle(each).color).map(
    (level, i) => level * opacity + paper[i] * (1 - opacity),
  );
  const lights = [ink, paper].map((colour) => light(colour.map((level) => level * brightness)));
  return Math.max(...lights) / Math.min(...lights);
}

window.layout = () => {
  const table = box(all("#table")[0]);
  const controls = box(all("nav")[0]);
  const faults = [];
  const within = (a, b) =>
    a.left > b.left - 2 && a.right < b.right + 2 && a.top > b.top - 2 && a.bottom < b.bottom + 2;
  const meet = (a, b) =>
    a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
  const note = (wrong, what, each) =>
    wrong && faults.push(`step ${said("#count")}: ${what}: ${each.textContent}`);
  const parts = all(".place, .pile");
  const screen = { left: 0, top: 0, right: innerWidth, bottom: controls.top };
  parts.forEach((part, place) => {
    note(!within(box(part), screen), "out of sight", part);
    note(
      parts.slice(0, place).some((other) => meet(box(part), box(other))),
      "overlaps",
      part,
    );
    note(
      all(".card, .remarks *, .who *, .doings > *", part).some(
        (each) => each.textContent && !within(box(each), box(part)),
      ),
      "overflows",
      part,
    );
    note(
      all(".card:not(.spare)", part).some((card) => box(card).width < 16),
      "cards too small",
      part,
    );
  });
  note(
    document.documentElement.scrollWidth > innerWidth,
    "scrolls sideways",
    document.head.querySelector("title"),
  );
  const middleOf = (each) => [each.left + each.width / 2, each.top + each.height / 2];
  return {
    faults,
    seats: all(".place").map((place) =>
      middleOf(box(place)).map((where, axis) => where - middleOf(table)[axis]),
    ),
    buttons: all("nav button")
      .map(box)
      .map(({ x, y, width, height }) => [x, y, width, height]),
    contrast: Math.min(
      ...all(".seat :is(.label, .player, .figure, .remarks span, .card:not(.back))").map(contrast),
    ),
  };
};

// After holdTimers, a timer runs only when runTimer says so. That gives its delay, or null if there is none.
const timers = new Map();
window.holdTimers = () => {
  let number = 0;
  window.setTimeout = (action, delay) => timers.set(++number, { action, delay }) && number;
  window.clearTimeout = (number) => timers.delete(number);
};
window.runTimer = () => {
  const [number, timer] = timers.entries().next().value ?? [];
  timers.delete(number);
  timer?.action();
  return timer?.delay ?? null;
};
