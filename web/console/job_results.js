// A job's rows of results, their downloads, and a plot of one against a parameter.

import { download } from "./api.js";
import { axis, chart, colour } from "./charts.js";
import { Pager, button, card, empty, fill, h, select, state, table } from "./dom.js";
import { count, counted, duration } from "./format.js";

const mostPoints = 1000;
const mostColumns = 12;

const namesIn = (tasks, part) => [...new Set(tasks.flatMap((task) => Object.keys(task[part])))];
const valueOf = (task, part, name) => (Object.prototype.hasOwnProperty.call(task[part], name) ? task[part][name] : "");
const numberIn = (text) =>
  String(text).trim() === "" ? NaN : Number(String(text).replace(/(\d)d([+-]?\d)/i, "$1e$2"));

function taskTable(job, tasks, pick) {
  const columns = (part) =>
    namesIn(tasks, part)
      .slice(0, mostColumns)
      .map((name) => [name, (task) => valueOf(task, part, name)]);
  const outcome = (task) => (task.outcome === "missing" ? state("waiting", "unfinished") : state(task.outcome));
  return table(
    [
      ["Task", (task) => task.task, "faint"],
      ["Outcome", outcome],
      ...columns("parameters"),
      ...columns("results"),
      ["Host", (task) => task.host, "roomy.faint"],
      ["Ran", (task) => task.wallclock_s !== null && duration(task.wallclock_s), "roomy.faint"],
      ...(tasks.some((task) => task.cause) ? [["Cause", (task) => task.cause]] : []),
      [
        "",
        (task) => [
          job.outputs.length > 0 &&
            task.host &&
            button("Files", () => download(`jobs/${job.id}/tasks/${task.task}/files`)),
          button("Log", () => pick(task.task)),
        ],
        "number",
      ],
    ],
    tasks,
    (task) => task.task,
  );
}

function tableCard(page, job, wants, pick) {
  const rows = h("div.stack");
  const pager = new Pager(() => reload());
  const chosen = select(
    "Tasks shown",
    [
      ["all", "All tasks"],
      ["failed", "Failed tasks"],
    ],
    () => pager.reset(),
  );
  const element = card(
    "Results",
    [
      job.array && chosen,
      button("Download table", () => download(`jobs/${job.id}/results.csv`)),
      job.outputs.length > 0 && button("Download files", () => download(`jobs/${job.id}/files`)),
    ],
    rows,
  );
  const reload = page.live(
    async () => {
      const { tasks, next } = await page.get(`jobs/${job.id}/tasks`, {
        select: chosen.value,
        cursor: pager.cursor,
        limit: 10,
      });
      element.hidden = !job.array && job.outputs.length === 0 && namesIn(tasks, "results").length === 0;
      fill(rows, tasks.length > 0 ? taskTable(job, tasks, pick) : empty("No task has failed."), pager.controls(next));
    },
    wants,
    2000,
  );
  element.hidden = true;
  return element;
}

// Numbers get a scale, which is logarithmic if they span many powers of ten. Anything else is a category.
function scaleFor(name, values) {
  const title = { display: true, text: name, color: colour("faint") };
  const numbers = values.map(numberIn);
  if (numbers.filter(Number.isFinite).length * 2 < values.length) {
    return {
      read: String,
      scale: axis(
        { type: "category", labels: [...new Set(values.map(String))], offset: true, title },
        { maxTicksLimit: 20 },
      ),
    };
  }
  const finite = numbers.filter(Number.isFinite);
  const isWide = Math.min(...finite) > 0 && Math.max(...finite) > 1e4 * Math.min(...finite);
  const callback = (value) =>
    value !== 0 && (Math.abs(value) >= 1e7 || Math.abs(value) < 1e-4)
      ? Number(value.toPrecision(6)).toExponential()
      : count(value, 8);
  return {
    read: numberIn,
    scale: axis({ type: isWide ? "logarithmic" : "linear", title }, { callback, maxTicksLimit: 9 }),
  };
}

function plotCard(page, job, wants, pick) {
  let tasks = [];
  const plot = chart(page, "scatter", "A result against a parameter", (point) => `Task ${point.task}: ${point.words}`);
  const draw = () => {
    const read = (task, choice) =>
      choice === "time"
        ? task.wallclock_s
        : valueOf(task, choice[0] === "p" ? "parameters" : "results", choice.slice(1));
    const shown = tasks.filter((task) => [across, up].every(({ value }) => read(task, value) !== ""));
    const [x, y] = [across, up].map((each) =>
      scaleFor(
        each.selectedOptions[0].text,
        shown.map((task) => read(task, each.value)),
      ),
    );
    const data = shown.map((task) => ({
      task: task.task,
      x: x.read(read(task, across.value)),
      y: y.read(read(task, up.value)),
      words: `${read(task, across.value)}, ${read(task, up.value)}`,
    }));
    plot.draw(
      {
        datasets: [
          { data, backgroundColor: `${colour("running")}a0`, borderWidth: 0, pointRadius: data.length > 200 ? 2.5 : 4 },
        ],
      },
      { scales: { x: x.scale, y: y.scale }, onClick: (_, [point]) => point && pick(data[point.index].task) },
    );
  };
  const [up, across] = ["Result", "Parameter"].map((label) => select(label, [], draw));
  const extent = h("span.faint.small");
  const element = card("Plot", [extent, up, "against", across], plot.element);
  const offer = (control, options) => {
    const chosen = control.value;
    fill(
      control,
      options.map(([value, words]) => h("option", { value }, words)),
    );
    if (options.some(([value]) => value === chosen)) control.value = chosen;
  };
  element.hidden = true;
  plot.element.style.height = "300px";
  page.live(
    async () => {
      tasks = (await page.get(`jobs/${job.id}/tasks`, { select: "sample", limit: mostPoints })).tasks.filter(
        (task) => task.outcome === "succeeded",
      );
      if ((element.hidden = tasks.length === 0)) return;
      extent.textContent = job.task_count > mostPoints ? `a random sample of ${counted(tasks.length, "task")}` : "";
      offer(
        across,
        namesIn(tasks, "parameters").map((name) => [`p${name}`, name]),
      );
      offer(up, [...namesIn(tasks, "results").map((name) => [`r${name}`, name]), ["time", "run time (s)"]]);
      draw();
    },
    wants,
    5000,
  );
  return element;
}

export const resultCards = (page, job, wants, pick) => [
  ...(job.sweep ? [plotCard(page, job, wants, pick)] : []),
  tableCard(page, job, wants, pick),
];
