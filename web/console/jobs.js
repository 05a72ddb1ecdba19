import { call, session } from "./api.js";
import { Pager, button, confirmed, empty, fill, h, meter, select, state, table, toast } from "./dom.js";
import { count, counted, moment } from "./format.js";

const pageSize = 50;
const states = ["all", "unfinished", "running", "waiting", "held", "error", "succeeded", "failed"].map((name) => [
  name,
  name === "all" ? "Any state" : name[0].toUpperCase() + name.slice(1),
]);

export const progress = (job, kind) =>
  meter(
    [
      ["succeeded", job.succeeded],
      ["failed", job.failed],
      ["error", job.in_error],
      ["running", job.running],
    ],
    job.task_count,
    kind,
  );

export function jobActions(job, reload) {
  const isHeld = job.held;
  if (!session.mayActOn(job.owner)) return [];
  const act = (verb) => call(`jobs/${job.id}/${verb}`, { method: "POST" });
  const retry = async () => {
    const { tasks, obstacle } = await act("retry");
    toast(
      obstacle
        ? `Job ${job.id} keeps failed tasks: ${obstacle}.`
        : `Job ${job.id}: ${counted(tasks, "task")} to run again.`,
    );
    reload();
  };
  const remove = async () => {
    if (
      !(await confirmed(
        `Delete job ${job.id}, ${job.name}?`,
        "Delete",
        h("p", "Its running tasks are killed, and the rest never start."),
      ))
    )
      return;
    await call(`jobs/${job.id}`, { method: "DELETE" });
    reload();
  };
  const hasWaiting = job.task_count > job.succeeded + job.failed + job.running + job.in_error;
  return [
    job.failed + job.in_error > 0 && job.owner === session.user && button("Retry", retry),
    hasWaiting && button(isHeld ? "Release" : "Hold", () => act(isHeld ? "release" : "hold").then(reload)),
    !job.ended_at && button("Delete", remove, "danger"),
  ];
}

const jobTable = (jobs, reload) =>
  table(
    [
      ["Job", (job) => job.id, "faint"],
      ["Name", (job) => h("a", { href: `#/jobs/${job.id}`, title: job.name }, job.name)],
      ["Owner", (job) => job.owner, "roomy"],
      ["State", (job) => state(job.state)],
      ["Done", (job) => [progress(job), `${count(job.succeeded + job.failed)} of ${count(job.task_count)}`]],
      ["Submitted", (job) => moment(job.submitted_at), "roomy.faint"],
      ["", (job) => jobActions(job, reload), "number.roomy"],
    ],
    jobs,
    (job) => job.id,
  );

export function jobsPage(page) {
  const list = h("div.stack");
  const pager = new Pager(() => reload());
  const filters = () => ({ q: search.value.trim(), state: chosen.value, user: mine.checked ? session.user : "" });
  const onchange = () => {
    history.replaceState(null, "", `#/jobs?${new URLSearchParams(filters())}`);
    pager.reset();
  };
  const search = h("input", {
    type: "search",
    placeholder: "Search by name, owner or id",
    "aria-label": "Search",
    value: page.query.get("q"),
    oninput: onchange,
  });
  const chosen = select("State", states, onchange, page.query.get("state"));
  const mine = h("input", { type: "checkbox", checked: page.query.get("user") === session.user, onchange });
  page.show(
    "Jobs",
    h(
      "div.bar",
      h("h1", "Jobs"),
      !session.read_only && h("a.button.primary.end", { href: "#/submit" }, "Submit a job"),
    ),
    h("section.card", h("div.bar", search, chosen, h("label", mine, "Only mine")), list),
  );

  const reload = page.live(
    async () => {
      const asked = filters();
      const found = { jobs: [], next: pager.cursor };
      if (/^\d+$/.test(asked.q) && !pager.cursor)
        found.jobs = await page.get("jobs", { ...asked, q: "", cursor: Number(asked.q) + 1, limit: 1 }).then(
          ({ jobs }) => jobs.filter((job) => job.id === Number(asked.q)),
          () => [],
        );
      // An answer looks at only so many jobs. After some, it is for the user to say whether to look further.
      for (let round = 0; round < 5 && found.jobs.length < pageSize && (round === 0 || found.next); ++round) {
        const { jobs, next } = await page.get("jobs", {
          ...asked,
          cursor: found.next,
          limit: pageSize - found.jobs.length,
        });
        Object.assign(found, {
          jobs: [...found.jobs, ...jobs.filter((job) => found.jobs.every(({ id }) => id !== job.id))],
          next,
        });
      }
      const isFiltered = asked.q || asked.user || asked.state !== "all" || pager.cursor;
      fill(
        list,
        found.jobs.length > 0
          ? jobTable(found.jobs, reload)
          : isFiltered
            ? empty(found.next ? `No match back to job ${found.next}.` : "No job matches.")
            : empty("No jobs yet. Submit one here, or with ", h("code", "qsub"), "."),
        pager.controls(found.next),
      );
    },
    (change) => change.jobs.length > 0,
  );
}
