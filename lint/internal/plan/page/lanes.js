
// The graph beside the steps: a lane for each group, and in it a lifeline for each service.
const LINE = 28; // pixels, as --line in page.css
const DOT_COLUMN = 26;
const TRACK_COLUMN = 18;
const LETTER = 8.4;
const ROOMY_GRAPH = 480; // the widest in which lanes have room for level names
const MOST_TRACKS = 14;
const STATES = ["running", "stale", "stopped", "held"];

// drawnServices picks the services whose lifelines fit: those in findings, then the busiest.
function drawnServices() {
  const weight = new Map(tracks.map(({ service }) => [service, findings.some(({ text }) => text.split(/[\s,:]/).includes(service)) ? 1000 : 0]));
  const lanesOf = (service) => tracks.filter((track) => track.service === service).length;
  for (const { track } of rows.flatMap((row) => row.states ?? [])) {
    const { service } = tracks[track];
    weight.set(service, weight.get(service) + 1 / lanesOf(service));
  }
  const chosen = [];
  let room = MOST_TRACKS;
  for (const [service] of [...weight].sort((a, b) => b[1] - a[1])) {
    room -= lanesOf(service);
    if (room < 0 && chosen.length) break;
    chosen.push(service);
  }
  return chosen;
}

// layOut gives each lane, its dots and its tracks a place.
function layOut(services) {
  const columns = lanes.map((lane, index) => ({
    ...lane,
    tracks: services.map((service) => tracks.findIndex((track) => track.lane === index && track.service === service)).filter((track) => track >= 0),
  }));
  const narrow = columns.map((column) => DOT_COLUMN + TRACK_COLUMN * column.tracks.length + 4);
  const wide = columns.map((column, index) => Math.max(88, narrow[index] + 8, Math.ceil(LETTER * column.name.length) + 20));
  const roomy = wide.reduce((a, b) => a + b, 0) <= ROOMY_GRAPH;
  const trackX = new Map();
  let left = 0;
  (roomy ? wide : narrow).forEach((width, index) => {
    const column = Object.assign(columns[index], { left, width, dotX: left + DOT_COLUMN / 2 + 2 });
    column.tracks.forEach((track, at) => trackX.set(track, left + DOT_COLUMN + TRACK_COLUMN * (at + 0.5) + (roomy ? 4 : 0)));
    left += width;
  });
  return { columns, trackX, roomy, width: left };
}

function placed(node, box) {
  for (const [side, pixels] of Object.entries(box)) node.style[side] = `${pixels}px`;
  return node;
}

function drawHead({ columns, trackX, roomy }, remark) {
  const slanted = [];
  const slant = (className, text, left) => {
    slanted.push(text.length);
    return placed(titled(text, element("span", `slant ${className}`, text)), { left });
  };
  const labels = columns.map(({ name, hosts, left, width, dotX }) => {
    if (!roomy) return slant("group", name, dotX);
    const label = element("span", "level", element("span", "group", name), hosts > 0 && element("small", "", count(hosts, "host")));
    return placed(titled(name, label), { left, width });
  });
  for (const [track, x] of trackX) labels.push(slant("service", tracks[track].service, x));
  const height = Math.min(Math.max(4, ...slanted), 22) * 4.8 + (roomy ? 46 : 18);
  byId("head").replaceChildren(...labels, element("span", "remark", remark));
  placed(byId("head"), { height });
}

// turnsOf gives each track's states over some rows, cut down to the worst and the last.
function turnsOf(passed) {
  const turns = new Map();
  for (const { track, state } of passed.flatMap((row) => row.states ?? [])) {
    const [worst = state] = turns.get(track) ?? [];
    turns.set(track, STATES.indexOf(worst) > STATES.indexOf(state) ? [worst, state] : [state]);
  }
  return turns;
}

function lifelines({ trackX }, lines) {
  const bars = [];
  const open = new Map();
  const turn = (track, state, y) => {
    const last = open.get(track);
    if (!trackX.has(track) || last?.state === state) return;
    if (last && y > last.top) {
      const { service, lane } = tracks[track];
      const bar = titled(`${service} on ${lanes[lane].name}: ${last.state}`, element("i", `bar ${last.state}`));
      bars.push(placed(bar, { left: trackX.get(track), top: last.top, height: y - last.top }));
    }
    open.set(track, { state, top: y });
  };
  lines.forEach((line, at) => {
    turnsOf(line.skipped).forEach((states, track) => turn(track, states.at(-1), at * LINE));
    turnsOf(line.passed).forEach((states, track) => states.forEach((state, i) => turn(track, state, (at + (i + 0.5) / states.length) * LINE)));
  });
  for (const track of [...open.keys()]) turn(track, null, lines.length * LINE);
  return bars;
}

function drawLanes(layout, lines) {
  const parts = document.createDocumentFragment();
  for (const { left, width } of layout.columns) parts.append(placed(element("i", "lane"), { left, width }));
  for (const bar of lifelines(layout, lines)) parts.append(bar);
  byId("lanes").replaceChildren(parts);
  document.body.style.setProperty("--graph", `${layout.width}px`);
}

// dots marks the lanes in which a line's steps run.
function dots({ columns }, shown) {
  return columns.map(({ dotX }, lane) => {
    const here = shown.filter((row) => row.lanes?.includes(lane));
    const dot = here.length > 0 && element("i", here.some((row) => row.certain) ? "dot" : "dot maybe");
    return dot && placed(titled(here[0].hosts, dot), { left: dotX });
  });
}
