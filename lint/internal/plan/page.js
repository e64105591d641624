"use strict";
// Draws the picture that page.go describes. Users' text only ever becomes text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const { lanes, steps, rows, findings } = data;
const tracks = (data.tracks ?? []).map((track, index) => ({ ...track, index }));
const service = document.getElementById("service");
const onlyChanges = document.getElementById("changes");

const SHORT_RUN = 60; // rows of a run that starts unfolded
const FEW = 3; // handlers that start unfolded, and findings that start open
const MOST_EFFECTS = 4;
const MARK_WIDTH = 22; // pixels, as in page.css
const TRACK_WIDTH = 13;

const isStep = (row) => !row.play && !row.batch;
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

// A fold is the steps of one role, or the handlers of one flush, that follow each other.
const folds = [];
rows.forEach((row, index) => {
  row.index = index;
  row.marks = [];
  const name = isStep(row) && steps[row.step].fold;
  if (!name) return;
  const previous = rows[index - 1].fold;
  row.fold = previous?.name === name ? previous : folds[folds.push({ name, rows: [] }) - 1];
  row.fold.rows.push(row);
});
for (const fold of folds) {
  fold.open = rows.length <= SHORT_RUN || (steps[fold.rows[0].step].handler && fold.rows.length <= FEW);
}
findings.forEach((finding, number) => {
  rows[finding.row]?.marks.push({ finding, number });
});

let focused = new Map(); // row index -> its number in the trace being followed

function matches(row) {
  const step = steps[row.step];
  if (row.marks.length && !service.value || focused.has(row.index)) return true;
  return (!service.value || step.services?.includes(service.value)) && (!onlyChanges.checked || step.changes);
}

const visibleTracks = () =>
  lanes.map((_, lane) => tracks.filter((track) => track.lane === lane && (!service.value || track.service === service.value)));

function drawHead(byLane) {
  const longest = Math.max(0, ...byLane.flat().map((track) => track.service.length));
  const heads = lanes.map((name, lane) => {
    const labels = byLane[lane].map((track) => Object.assign(element("span", "", track.service), { title: track.service }));
    return element("th", "lane", element("b", "", name), element("div", "tracks", ...labels));
  });
  const head = element("tr", "", element("th", "what", "Step"), ...heads, element("th", "does", "Effects"));
  head.style.setProperty("--labels", `${Math.min(6 * longest + 4, 96)}px`);
  document.querySelector("thead").replaceChildren(head);
}

function laneCell(laneTracks, states, mark, hosts) {
  const cell = element("td", "lane", mark);
  const live = laneTracks.map((track, at) => ({ track, at, state: states[track.index] })).filter(({ state }) => state);
  cell.style.backgroundImage = live.map(({ state }) => `linear-gradient(var(--${state}), var(--${state}))`).join();
  cell.style.backgroundSize = live.map(({ state }) => (state === "running" ? "3px 100%" : "9px 100%")).join();
  cell.style.backgroundPosition = live.map(({ at, state }) => `${MARK_WIDTH + at * TRACK_WIDTH + (state === "running" ? 5 : 2)}px 0`).join();
  cell.title = [mark && hosts, ...live.map(({ track, state }) => `${track.service}: ${state}`)].filter(Boolean).join("\n");
  return cell;
}

// stateChanges names where each service stands after some rows that change it.
function stateChanges(group) {
  const last = new Map();
  for (const { track, state } of group.flatMap((row) => row.states ?? [])) {
    if (!service.value || tracks[track].service === service.value) last.set(tracks[track].service, state);
  }
  return [...last].map(([name, state]) => element("span", `state ${state}`, `${name} ${state} `));
}

function tags(row) {
  const found = row.marks.map(({ finding, number }) => {
    const tag = Object.assign(element("a", `tag ${finding.severity}`, finding.rule), { href: `#finding-${number}`, title: finding.text });
    tag.onclick = () => (document.getElementById(`finding-${number}`).open = true);
    return tag;
  });
  return focused.get(row.index) ? [element("span", "tag", `step ${focused.get(row.index)}`), ...found] : found;
}

function stepParts(row) {
  const step = steps[row.step];
  const more = step.effects.length - MOST_EFFECTS;
  const effects = step.effects.slice(0, MOST_EFFECTS).map((text) => element("span", "effect", text));
  if (more > 0) effects.push(Object.assign(element("span", "effect count", `and ${more} more`), { title: step.effects.join("\n") }));
  return {
    className: `step${row.fold ? " inner" : ""}`,
    what: [
      step.handler && element("span", "tag", "handler"),
      step.rescue && element("span", "tag", "on failure"),
      step.role && step.role !== step.fold && element("span", "role", step.role),
      Object.assign(element("span", "name", step.name), { title: step.place }),
      ...tags(row),
    ],
    does: [...effects, ...stateChanges([row])],
    covers: [row],
  };
}

function foldParts(fold, open) {
  const button = element("button", "", `${open ? "▾" : "▸"} ${fold.name}`);
  button.setAttribute("aria-expanded", open);
  button.onclick = () => {
    fold.open = !open;
    draw();
    document.getElementById(`fold-${fold.rows[0].index}`).querySelector("button").focus({ preventScroll: true });
  };
  const shown = fold.rows.filter(matches);
  return {
    className: "fold",
    id: `fold-${fold.rows[0].index}`,
    what: [button, element("span", "count", count(shown.length, "step")), ...(open ? [] : fold.rows.flatMap(tags))],
    does: open ? [] : stateChanges(fold.rows),
    covers: open ? [] : shown,
  };
}

function headingParts(row) {
  return {
    className: row.play ? "play" : "batch",
    what: [element("span", "", row.play ? `Play ${row.play}` : row.batch), ...tags(row)],
    does: [row.place && element("span", "place", row.place)],
    covers: [],
  };
}

function draw() {
  const byLane = visibleTracks();
  const states = [];
  const body = element("tbody");
  const advance = (row) => row.states?.forEach(({ track, state }) => (states[track] = state));
  const line = ({ className, id, what, does, covers }, row) => {
    const cells = byLane.map((laneTracks, lane) => {
      const here = covers.filter((covered) => covered.lanes?.includes(lane));
      return laneCell(laneTracks, states, here.length ? (here.some((run) => run.certain) ? "●" : "○") : "", here[0]?.hosts);
    });
    const tr = element("tr", className, element("td", "what", ...what), ...cells, element("td", "does", ...does));
    tr.id = id ?? `row-${row.index}`;
    tr.classList.toggle("focus", focused.has(row?.index));
    return tr;
  };

  let headings = []; // drawn only once something under them is
  const add = (tr) => {
    body.append(...headings, tr);
    headings = [];
  };
  for (const row of rows) {
    const fold = row.fold;
    if (!isStep(row)) {
      headings = [...headings.filter((tr) => row.batch && tr.classList.contains("play")), line(headingParts(row), row)];
      if (row.marks.length || focused.has(row.index)) body.append(...headings.splice(0));
      continue;
    }
    if (fold?.rows[0] === row && fold.rows.some(matches)) {
      if (!fold.open) fold.rows.forEach(advance);
      add(line(foldParts(fold, fold.open)));
    }
    advance(row);
    if (matches(row) && (!fold || fold.open)) add(line(stepParts(row), row));
  }
  if (!body.children.length) body.append(element("tr", "", element("td", "count", "No step matches.")));
  drawHead(byLane);
  document.querySelector("tbody").replaceWith(body);
}

// follow marks a finding's story in the run, and scrolls to one of its rows.
function follow(finding, index) {
  focused = new Map([[finding.row, 0], ...finding.trace.map((note, i) => [note.row, i + 1])]);
  for (const row of focused.keys()) if (rows[row]?.fold) rows[row].fold.open = true;
  draw();
  document.getElementById(`row-${index}`).scrollIntoView({ block: "center" });
}

function placeLink(finding, note) {
  if (note.row < 0) return element("span", "place", note.place);
  const link = Object.assign(element("a", "", element("code", "", note.place)), { href: `#row-${note.row}` });
  link.onclick = (event) => {
    event.preventDefault();
    follow(finding, note.row);
  };
  return link;
}

findings.forEach((finding, number) => {
  const details = element(
    "details",
    finding.severity,
    element("summary", "", element("b", "", `${finding.severity}[${finding.rule}] `), `${finding.text} `, placeLink(finding, finding)),
    element("ol", "", ...finding.trace.map((note) => element("li", "", `${note.text} `, placeLink(finding, note)))),
    finding.help && element("p", "", `help: ${finding.help}`),
  );
  document.getElementById("findings").append(Object.assign(details, { id: `finding-${number}`, open: findings.length <= FEW }));
});

document.getElementById("summary").textContent = [
  count(rows.filter((row) => row.play).length, "play"),
  count(rows.filter(isStep).length, "step"),
  count(findings.length, "finding"),
  data.unresolved && `${data.unresolved} unresolved`,
].filter(Boolean).join(" · ");

function foldAll(open) {
  folds.forEach((fold) => (fold.open = open));
  draw();
}
for (const name of [...new Set(tracks.map((track) => track.service))].sort()) service.append(new Option(name, name));
service.onchange = () => {
  focused = new Map();
  foldAll(service.value !== "" || rows.length <= SHORT_RUN);
};
onlyChanges.onchange = draw;
document.getElementById("unfold").onclick = () => foldAll(true);
document.getElementById("fold").onclick = () => foldAll(false);
draw();
