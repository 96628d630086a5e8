const all = (root, selector) => [...root.querySelectorAll(selector)];

function count(value) {
  if (Number.isNaN(value)) return "–";
  const digits = value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en", digits);
}

function rate(value) {
  if (Number.isNaN(value)) return "–";
  // Rounding must not make it perfect.
  if (value > 0.999 && value < 1) return ">99.9%";
  const minimumSignificantDigits = value > 0 ? 3 : 1;
  return value.toLocaleString("en", { style: "percent", minimumSignificantDigits, maximumSignificantDigits: 3 });
}

const FORMATS = { tpr: rate, fpr: rate, precision: rate, hourly: (value) => `${count(value)}/h` };

// Each cell names its figure, which is one value, or else the range that it lies in.
function fill(root, source, outcomes) {
  for (const cell of all(root, `[data-${source}]`)) {
    const name = cell.dataset[source];
    const values = outcomes.map((outcome) => outcome[name] ?? NaN);
    const ends = [Math.min(...values), Math.max(...values)].map(FORMATS[name] ?? count);
    cell.textContent = [...new Set(ends)].join(" – ");
  }
}

// What a typed threshold does: one outcome, or the extremes of those that it may have.
function lookUp({ stops, steps, is_reversed: isReversed }, { value }) {
  const exact = stops.find((stop) => readThreshold(stop.threshold).value == value);
  if (exact) return [exact];
  const flags = ([text]) => (isReversed ? readThreshold(text).value <= value : readThreshold(text).value >= value);
  const flagged = steps.filter(flags).length;
  const [, ...least] = steps[flagged - 1] ?? [null, 0, 0];
  const [, ...most] = steps[flagged]?.[3] ? steps[flagged] : [null, ...least];
  const { tp: positives, fp: negatives } = stops.at(-1);
  const outcome = (tp, fp) => ({ tp, fp, fn: positives - tp, tn: negatives - fp, tpr: tp / positives, fpr: fp / negatives });
  if (!steps[flagged]?.[3]) return [outcome(least[0], least[1])];
  return [least, most].flatMap(([tp]) => [least, most].map(([, fp]) => outcome(tp, fp)));
}

function showCommands(root, commands, values, isPicked) {
  const known = values.prevalence ? (values.volume ? 2 : 1) : 0;
  const texts = {
    listing: commands.listing[known] ?? commands.listing[0],
    saving: isPicked ? commands.saving_value : commands.saving,
  };
  for (const block of all(root, "[data-command]")) {
    showCommand(block, texts[block.dataset.command].replace(/@(threshold|prevalence|volume)@/g, (_, name) => values[name]));
  }
}

// Each word is a box, as a browser would otherwise break an option at its hyphens.
function showCommand(block, text) {
  const boxed = (word) => Object.assign(document.createElement("span"), { textContent: word });
  block.replaceChildren(...text.split(/( +)/).map((part) => (part.trim() ? boxed(part) : part)));
}

function startCopying(button) {
  const label = button.textContent;
  button.addEventListener("blur", () => (button.textContent = label));
  // The clipboard API is absent where a page is served without TLS.
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(button.closest("div").querySelector("pre"));
    if (document.execCommand("copy")) button.textContent = button.dataset.done;
  });
}

function expectedDay(stop, prevalence, volume) {
  const [tpr, fpr] = [stop.tpr ?? NaN, stop.fpr ?? NaN];
  const [positives, negatives] = [prevalence * volume, (1 - prevalence) * volume];
  const [tp, fp] = [tpr * positives, fpr * negatives];
  const [fn, tn] = [(1 - tpr) * positives, (1 - fpr) * negatives];
  return { tp, fp, fn, tn, reviews: tp + fp, precision: tp / (tp + fp) };
}

// Under each field stands the number that was understood, or else how to write one.
function showReading(field, value, style) {
  field.setAttribute("aria-invalid", Number.isNaN(value));
  const text = Number.isNaN(value) ? "" : `= ${value.toLocaleString("en", { style, maximumSignificantDigits: 15 })}`;
  field.parentElement.querySelector("output").textContent = text;
}

function startExplorer(root) {
  const data = JSON.parse(root.querySelector("script").textContent);
  const [threshold, slider, prevalence, volume] = all(root, "input");
  const cursor = root.querySelector(".cursor");
  const deployed = data.stops[slider.defaultValue];

  function update() {
    const typed = readThreshold(threshold.value);
    const outcomes = typed ? lookUp(data, typed) : [{}];
    const nearest = data.stops.findIndex(({ tp, fp }) => tp + fp >= outcomes[0].tp + outcomes[0].fp);
    if (nearest >= 0) slider.value = nearest;
    slider.setAttribute("aria-valuetext", threshold.value);
    if (cursor) [cursor.style.left, cursor.style.top] = data.stops[slider.value].at.map((place) => `${place}%`);
    fill(root, "stop", outcomes.map((outcome) => ({ ...outcome, hourly: outcome.fp / data.hours })));

    const [share, trials] = [readPrevalence(prevalence.value), readVolume(volume.value)];
    showReading(prevalence, share, "percent");
    showReading(volume, trials, "decimal");
    const days = outcomes.map((outcome) => expectedDay(outcome, share, trials));
    fill(root, "day", days);
    root.querySelector(".bar").classList.toggle("empty", Number.isNaN(days[0].precision));
    root.querySelector(".bar span").style.width = `${100 * days[0].precision || 0}%`;

    const isPicked = threshold.value !== deployed.threshold;
    const own = (field, value) => (field.parentElement.matches(".example") ? NaN : value);
    const values = { threshold: typed?.text, prevalence: own(prevalence, share), volume: own(volume, trials) };
    if (data.commands && typed) showCommands(root, data.commands, values, isPicked);
    threshold.setAttribute("aria-invalid", !typed);
    root.classList.toggle("is-unread", !typed);
    root.classList.toggle("is-picked", isPicked);
    root.classList.toggle("is-between", outcomes.length > 1);
    root.classList.toggle("is-example", root.querySelector(".example") !== null);
  }

  function moveTo(stop) {
    threshold.value = stop.threshold;
    update();
  }

  root.querySelector(".reset").addEventListener("click", () => moveTo(deployed));
  slider.addEventListener("input", () => moveTo(data.stops[slider.value]));
  threshold.addEventListener("input", update);
  // Real use is the same for every system, so an entry goes to all of them.
  document.addEventListener("input", ({ target }) => {
    const field = [prevalence, volume].find(({ name }) => name === target.name);
    if (!field) return;
    if (field !== target) field.value = target.value;
    field.parentElement.classList.remove("example");
    update();
  });
  moveTo(deployed);
}

function startTabs(tabs) {
  function choose(chosen) {
    tabs.forEach((tab, at) => tab.setAttribute("aria-pressed", at === chosen));
    for (const part of all(document, "[data-system]")) {
      part.classList.toggle("other", Number(part.dataset.system) !== chosen);
    }
  }
  tabs.forEach((tab, at) => tab.addEventListener("click", () => choose(at)));
  choose(0);
}

all(document, ".explorer").forEach(startExplorer);
all(document, ".next-step pre").forEach((block) => showCommand(block, block.textContent));
all(document, ".copy").forEach(startCopying);
startTabs(all(document, ".tabs button"));
document.body.classList.add("scripted");
addEventListener("beforeprint", () => all(document, "details").forEach((one) => (one.open = true)));
