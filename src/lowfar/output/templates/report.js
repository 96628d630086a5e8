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
  return value.toLocaleString("en", { style: "percent", maximumSignificantDigits: 3 });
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
  const stops = JSON.parse(root.querySelector("script").textContent);
  const [slider, prevalence, volume] = all(root, "input");
  const cursor = root.querySelector(".cursor");

  function update() {
    const stop = stops[slider.value];
    for (const cell of all(root, "[data-stop]")) cell.textContent = stop.text[cell.dataset.stop];
    slider.setAttribute("aria-valuetext", stop.text.threshold);
    if (cursor) [cursor.style.left, cursor.style.top] = stop.at.map((place) => `${place}%`);

    const [share, trials] = [readPrevalence(prevalence.value), readVolume(volume.value)];
    showReading(prevalence, share, "percent");
    showReading(volume, trials, "decimal");
    const day = expectedDay(stop, share, trials);
    for (const cell of all(root, "[data-day]")) {
      cell.textContent = (cell.dataset.day === "precision" ? rate : count)(day[cell.dataset.day]);
    }
    root.querySelector(".bar").classList.toggle("empty", Number.isNaN(day.precision));
    root.querySelector(".bar span").style.width = `${100 * day.precision || 0}%`;
    root.classList.toggle("is-picked", slider.value !== slider.defaultValue);
    root.classList.toggle("is-example", root.querySelector(".example") !== null);
  }

  root.querySelector("button").addEventListener("click", () => {
    slider.value = slider.defaultValue;
    update();
  });
  slider.addEventListener("input", update);
  // Real use is the same for every system, so an entry goes to all of them.
  document.addEventListener("input", ({ target }) => {
    const field = [prevalence, volume].find(({ name }) => name === target.name);
    if (!field) return;
    if (field !== target) field.value = target.value;
    field.parentElement.classList.remove("example");
    update();
  });
  update();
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
startTabs(all(document, ".tabs button"));
document.body.classList.add("scripted");
addEventListener("beforeprint", () => all(document, "details").forEach((one) => (one.open = true)));
