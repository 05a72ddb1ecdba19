// Which of a job's tasks are in what state, and where and when the latest ran.

import { axis, chart, colour, timeAxis } from "./charts.js";
import { card, fill, h } from "./dom.js";
import { count, counted, duration } from "./format.js";

const mostLanes = 48;

// A cell of many tasks takes the colour of the one that most needs a look.
function cells(map, pick) {
  return map.waiting.map((_, index) => {
    const size = Math.min(map.tasks_per_cell, map.task_count - index * map.tasks_per_cell);
    const first = map.first_task + index * map.tasks_per_cell * map.step;
    const parts = ["error", "failed", "running", "waiting"].map((name) => [name, map[name][index]]);
    parts.push(["succeeded", size - parts.reduce((sum, [, tasks]) => sum + tasks, 0)]);
    const present = parts.filter(([, tasks]) => tasks > 0);
    const counts = present.map(([name, tasks]) => `${count(tasks)} ${name}`).join(", ");
    const title =
      size === 1 ? `Task ${first}: ${present[0][0]}` : `Tasks ${first} to ${first + (size - 1) * map.step}: ${counts}`;
    return h(`span.${present[0][0]}`, { title, onclick: () => pick(first) });
  });
}

// Attempts that overlap on a host get a lane each.
function lanesOf(attempts) {
  const lanes = new Map();
  for (const attempt of [...attempts].sort((one, other) => one.x[0] - other.x[0])) {
    const ends = lanes.get(attempt.host) || [];
    const free = ends.findIndex((end) => end <= attempt.x[0]);
    const lane = free >= 0 ? free : ends.length;
    ends[lane] = attempt.x[1];
    attempt.y = `${attempt.host} ${lane}`;
    lanes.set(attempt.host, ends);
  }
  return [...lanes]
    .sort(([one], [other]) => one.localeCompare(other, undefined, { numeric: true }))
    .flatMap(([host, ends]) => ends.map((_, lane) => `${host} ${lane}`));
}

function drawTimeline(plot, latest, pick) {
  const now = Date.now();
  const data = latest.map((each) => {
    const start = Date.parse(each.started_at);
    return { ...each, x: [start, each.ended_at ? Date.parse(each.ended_at) : Math.max(start, now)] };
  });
  const labels = lanesOf(data);
  const start = Math.min(...data.map((each) => each.x[0]));
  const end = Math.max(start + 2000, ...data.map((each) => each.x[1]));
  const hostAt = (index) => (labels[index].endsWith(" 0") ? labels[index].slice(0, -2) : "");
  plot.element.style.height = `${40 + Math.min(labels.length, mostLanes) * (labels.length > 8 ? 9 : 22)}px`;
  const bars = {
    data,
    backgroundColor: data.map((each) => colour(each.state)),
    minBarLength: 3,
    categoryPercentage: 1,
    barPercentage: 0.8,
    borderSkipped: false,
    borderColor: colour("card"),
    borderWidth: { left: 0.5 },
    borderRadius: 2,
  };
  plot.draw(
    { labels, datasets: [bars] },
    {
      indexAxis: "y",
      onClick: (_, [bar]) => bar && pick(data[bar.index].task),
      scales: {
        x: { ...timeAxis(start, end), beginAtZero: false },
        y: axis(
          { type: "category", grid: { display: false, drawBorder: false } },
          { callback: hostAt, autoSkip: false, maxTicksLimit: 1000 },
        ),
      },
    },
  );
}

export function mapCards(page, job, wants, pick) {
  const grid = h("div.map", { role: "img", "aria-label": "A map of the tasks by state" });
  const [scale, extent] = [h("span.faint.small"), h("span.faint.small")];
  const timeline = chart(
    page,
    "bar",
    "The latest attempts, by host and time",
    (each) =>
      `Task ${each.task} on ${each.host}, ${duration((each.x[1] - each.x[0]) / 1000)}: ${each.cause || "running"}`,
  );
  const cards = [card("Tasks", scale, grid), card("Timeline", extent, timeline.element)];
  cards.forEach((each) => {
    each.hidden = true;
  });
  let isRunning = false;
  page.live(
    async () => {
      const map = await page.get(`jobs/${job.id}/map`);
      isRunning = map.latest.some((each) => each.state === "running");
      cards[0].hidden = !job.array || map.waiting.length === 0;
      cards[1].hidden = map.latest.length === 0;
      grid.style.setProperty("--cell", map.waiting.length > 200 ? "9px" : "18px");
      scale.textContent = `each square is ${counted(map.tasks_per_cell, "task")}`;
      extent.textContent = map.latest.length >= 300 ? `the latest ${counted(map.latest.length, "attempt")}` : "";
      fill(grid, cells(map, pick));
      if (map.latest.length > 0) drawTimeline(timeline, map.latest, pick);
    },
    (change) => wants(change) || (change.idle && isRunning),
    2000,
  );
  return cards;
}
