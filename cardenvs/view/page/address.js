// Each step and view has an address, such as #step=30&view=2.
const hasAddress = location.protocol !== "about:"; // A notebook's frame has none.
// Browsers refuse much more than 100 changes of address in ten seconds.
const BURST = 60;
const WINDOW_MS = 10000;
const SETTLE_MS = 300;
let addressTimes = [];
let addressTimer;

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const whole = (name) => (/^\d+$/.test(given.get(name)) ? Number(given.get(name)) : null);
  const asked = whole("view");
  return {
    at: (whole("step") ?? 1) - 1,
    viewer: game.seat ?? (asked !== null && asked < SEATS ? asked : EVERYTHING),
  };
}

// The browser's Back undoes a jump, but not each single step.
function writeAddress({ at, viewer }, isJump) {
  const hash = `#step=${at + 1}${viewer === EVERYTHING ? "" : `&view=${viewer}`}`;
  clearTimeout(addressTimer);
  if (!hasAddress || hash === location.hash) return;
  const write = () => history[isJump ? "pushState" : "replaceState"](null, "", hash);
  addressTimes = addressTimes.filter((time) => time > performance.now() - WINDOW_MS);
  if (addressTimes.length < BURST) {
    addressTimes.push(performance.now());
    write();
  } else {
    addressTimer = setTimeout(write, SETTLE_MS);
  }
}
