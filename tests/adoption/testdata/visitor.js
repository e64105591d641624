// What a test does with a page. All that it sees goes into one element, with any error.
const visitor = (() => {
  const seen = Object.assign(document.createElement("pre"), { id: "seen" });
  document.documentElement.append(seen);
  const say = (text) => seen.append(`${text}\n`);
  window.onerror = (message) => say(`ERROR: ${message}`);
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  // A finding's own words are left out: they are the rules' to test.
  const words = (line) => all(".name, .faint, .number, .flag", line.querySelector(".what")).map((part) => part.textContent).join(" | ");
  const box = (node) => node.getBoundingClientRect();

  // The graph is read as the eye does, by where things are drawn. For each lane, * runs and o may run;
  // then a letter for each lifeline: R running, ! stale, S stopped, H held.
  const laneOf = (node) => all(".lane").findIndex((lane) => box(lane).left <= box(node).left && box(node).right <= box(lane).right);
  const marks = (line) => all(".lane").map((_, lane) => {
    const dot = all(".dot", line).find((dot) => laneOf(dot) === lane);
    const end = box(line).bottom - 1;
    const bars = all("#lanes .bar").filter((bar) => laneOf(bar) === lane && box(bar).top < end && end <= box(bar).bottom);
    const letters = bars.map((bar) => ({ running: "R", stale: "!", stopped: "S", held: "H" })[bar.classList[1]]).join("");
    return (dot ? (dot.classList.contains("maybe") ? "o" : "*") : ".") + letters.padEnd(2);
  });

  return {
    say,
    texts: (selector) => say(all(selector).map((node) => node.textContent).join(", ")),
    count: (selector) => say(`${all(selector).length} ${selector}`),
    click: (selector, text = "") => all(selector).find((node) => node.textContent.includes(text)).click(),
    choose(name) {
      const list = document.querySelector("select");
      list.value = name;
      list.dispatchEvent(new Event("change"));
    },
    inView(selector) {
      const { top, bottom } = box(document.querySelector(selector));
      say(`${selector} is in view: ${top >= box(document.querySelector("#head")).bottom && bottom <= innerHeight}`);
    },
    look(title) {
      say(`# ${title}`);
      for (const line of all(".line")) say(`${marks(line).join("")} ${words(line)}`);
    },
  };
})();
