// Looks for what would keep somebody from using a page. Each function gives a list of faults.

const describe = (element) => element.outerHTML.replace(/\s+/g, " ").slice(0, 160);

// axe must have been loaded. Rows after a table's fourth are like those before, and would take most of its time.
async function axeFaults() {
  const options = { resultTypes: ["violations"], preload: false };
  const { violations } = await axe.run({ exclude: ["tbody tr:nth-child(n + 5)"] }, options);
  return violations.map(({ id, help, nodes }) => `axe, ${id}: ${help}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}

function widthFaults() {
  const width = document.documentElement.clientWidth;
  const sticksOut = (element) => element.getBoundingClientRect().right > width + 1;
  const outside = [...document.querySelectorAll("body *:not(thead *, svg *, option)")].filter(sticksOut);
  if (outside.length === 0 && document.documentElement.scrollWidth <= width) {
    return [];
  }
  return [`at ${width} pixels the page is too wide: ${outside.length > 0 ? describe(outside.at(-1)) : "some text"}`];
}

function markupFaults() {
  const faults = [];
  const add = (selector, fault) => {
    const element = document.querySelector(selector);
    if (element) {
      faults.push(`${fault}: ${describe(element)}`);
    }
  };
  add("table:has(thead) td:not(:first-child, :empty, [data-label], [colspan], :has(a, button))",
    "on a phone, this cell needs a data-label");
  add('form[method=post]:not([action^="/sign-"], :has([name=once]))', "a double click would send this form twice");
  add("[tabindex], [onclick], [style]", "only links, buttons and fields may act, and only the stylesheet may style");
  // A command may stand only in a note that is meant to be passed on to an engineer.
  const page = document.querySelector("main").cloneNode(true);
  page.querySelectorAll(".for-engineers").forEach((note) => note.remove());
  page.querySelectorAll("code").forEach((code) => code.prepend("`"));
  const command = page.textContent.match(/.*(`settlebatch |(?<![\w-])--[a-z]{2}).*/);
  if (command) {
    faults.push(`a person with no shell is told of a command or a flag: ${command[0].trim()}`);
  }
  return faults;
}

// The controls at which the Tab key has to stop. In a group of radio buttons, the arrow keys move.
function tabStops() {
  const selector = "a[href], button, summary, select, textarea, input:not([type=hidden], [type=radio])";
  return [...document.querySelectorAll(selector)].filter((control) => control.checkVisibility() && !control.disabled);
}

// Notes each control that gets the focus and shows it, and gives how often to press Tab to pass them all.
function watchFocus(mostStops) {
  window.wanted = tabStops().slice(0, mostStops);
  window.reached = new Set();
  document.addEventListener("focusin", ({ target }) => {
    if (getComputedStyle(target).outlineStyle !== "none" || target.type === "date") {
      window.reached.add(target);
    }
  });
  window.wanted[0].focus({ focusVisible: true });
  window.reached.add(window.wanted[0]);
  const extra = 3 * document.querySelectorAll("[type=date], [type=month]").length;
  const groups = new Set([...document.querySelectorAll("[type=radio]")].map((radio) => radio.form.action + radio.name));
  return window.wanted.length - 1 + extra + groups.size;
}

function keyboardFaults() {
  document.activeElement.blur();
  window.scrollTo(0, 0);
  const missed = window.wanted.filter((control) => !window.reached.has(control));
  return missed.slice(0, 3).map((control) => `Tab misses this, or shows no focus on it: ${describe(control)}`);
}
