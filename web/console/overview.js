import { axis, chart, colour, timeAxis } from "./charts.js";
import { card, empty, fill, h, meter, select, state, table } from "./dom.js";
import { count, counted, moment, percent } from "./format.js";

const spans = [
  ["900", "15 minutes"],
  ["3600", "1 hour"],
  ["21600", "6 hours"],
  ["86400", "24 hours"],
];

const tile = (href, label, figure, note) =>
  h("a.card", { href }, h("span.faint", label), h("strong", figure), h("span.faint.small", note));

function tiles(now) {
  const away = now.hosts - now.connected_hosts;
  return [
    tile(
      "#/hosts",
      "Slots in use",
      percent(now.used_slots, now.slots),
      `${count(now.used_slots)} of ${count(now.slots)}`,
    ),
    tile(
      "#/jobs?state=running",
      "Running tasks",
      count(now.running_tasks),
      `of ${counted(now.unfinished_jobs, "unfinished job")}`,
    ),
    tile("#/jobs?state=unfinished", "Waiting tasks", count(now.waiting_tasks), "held ones included"),
    tile("#/hosts", "Hosts connected", count(now.connected_hosts), away > 0 ? `${count(away)} away` : "none away"),
  ];
}

const queueTable = (queues) =>
  table(
    [
      ["Queue", (queue) => queue.name],
      ["Order", (queue) => queue.order, "roomy.faint"],
      [
        "Window",
        (queue) =>
          queue.window
            ? state(queue.open ? "succeeded" : "waiting", `${queue.window}, ${queue.open ? "open" : "closed"}`)
            : "always",
        "roomy",
      ],
      [
        "Slots",
        (queue) => [
          meter([["running", queue.used_slots]], queue.slots),
          `${count(queue.used_slots)} of ${count(queue.slots)}`,
        ],
      ],
      ["Running", (queue) => count(queue.running_tasks), "number"],
      ["Suspended", (queue) => count(queue.suspended_tasks), "number.roomy"],
      ["Waiting", (queue) => count(queue.waiting_tasks), "number"],
    ],
    queues,
  );

function shareTable(shares) {
  const used = shares
    .filter((each) => each.recent_slot_hours > 0)
    .sort((one, other) => other.recent_slot_hours - one.recent_slot_hours);
  const total = ({ kind }, key) => used.reduce((sum, each) => sum + (each.kind === kind ? each[key] : 0), 0);
  const shown = ["user", "project"].flatMap((kind) => used.filter((each) => each.kind === kind).slice(0, 8));
  return shown.length === 0
    ? empty("Nobody has run anything yet.")
    : table(
        [
          ["Who", (each) => [each.name, each.kind === "project" && h("span.faint", " project")]],
          [
            "Recent use",
            (each) => [
              meter([["running", each.recent_slot_hours]], total(each, "recent_slot_hours")),
              percent(each.recent_slot_hours, total(each, "recent_slot_hours")),
            ],
          ],
          ["Share", (each) => percent(each.share, total(each, "share")), "number"],
          ["Slots now", (each) => count(each.used_slots), "number"],
        ],
        shown,
      );
}

const windowTable = (windows) =>
  windows.length === 0
    ? empty("The policy has no windows, so every queue is always open.")
    : table(
        [
          ["Window", (each) => each.name],
          [
            "Now",
            (each) => [
              each.open ? state("succeeded", "open") : state("waiting", "closed"),
              each.overridden && h("span.faint", " by command"),
            ],
          ],
          ["Until", (each) => moment(each.next_change) || "a command"],
        ],
        windows,
      );

function drawSeries(plot, now, span, lines) {
  const end = Date.parse(now.at);
  const datasets = lines.map(([key, label, tint, isFilled]) => ({
    label,
    data: [...now.series, now].map((point) => ({ x: Date.parse(point.at), y: point[key] })),
    pointRadius: 0,
    fill: isFilled,
    borderColor: colour(tint),
    backgroundColor: `${colour(tint)}26`,
    borderWidth: isFilled ? 2 : 1,
    borderDash: isFilled ? [] : [4, 4],
  }));
  plot.draw(
    { datasets },
    {
      interaction: { mode: "index", intersect: false },
      scales: {
        x: timeAxis(end - 1000 * span, end),
        y: axis({ min: 0, suggestedMax: 1, grace: "8%" }, { precision: 0 }),
      },
    },
  );
}

export function overviewPage(page) {
  const describe = (point, line) => `${moment(point.x)}  ${count(point.y, 1)} ${line.label}`;
  const [use, depth] = ["Slots in use over time", "Waiting tasks over time"].map((label) =>
    chart(page, "line", label, describe),
  );
  const [figures, queues, shares, windows] = [h("div.tiles"), h("div"), h("div"), h("div")];
  const span = select(
    "Time shown",
    spans,
    () => {
      localStorage["nightjar-span"] = span.value;
      reload();
    },
    localStorage["nightjar-span"],
  );
  page.show(
    "Overview",
    h("div.bar", h("h1", "Overview"), h("div.end", span)),
    figures,
    h(
      "div.columns",
      card("Slots in use", h("span.faint.small", "dashed: on offer"), use.element),
      card("Waiting tasks", null, depth.element),
    ),
    card("Queues", null, queues),
    h(
      "div.columns",
      card("Shares", null, shares),
      card("Windows", h("a.small", { href: "#/policy" }, "Calendar"), windows),
    ),
  );
  const reload = page.live(async () => {
    const now = await page.get("overview", { span: span.value });
    fill(figures, tiles(now));
    fill(queues, queueTable(now.queues));
    fill(shares, shareTable(now.shares));
    fill(windows, windowTable(now.windows));
    drawSeries(use, now, span.value, [
      ["used_slots", "in use", "running", true],
      ["slots", "on offer", "faint", false],
    ]);
    drawSeries(depth, now, span.value, [["waiting_tasks", "waiting", "held", true]]);
  });
}
