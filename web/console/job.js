import { session } from "./api.js";
import { fill, h, prose, state } from "./dom.js";
import { bytes, count, duration, moment } from "./format.js";
import { jobActions, progress } from "./jobs.js";
import { logCard } from "./job_log.js";
import { mapCards } from "./job_map.js";
import { resultCards } from "./job_results.js";

function facts(job) {
  const resources = Object.entries(job.resources)
    .map(([name, value]) => `${name}=${value}`)
    .join(", ");
  return h(
    "dl",
    [
      ["Owner", job.owner],
      ["Project", job.project],
      ["Submitted", moment(job.submitted_at)],
      ["Ended", moment(job.ended_at)],
      [
        "From submission to end",
        job.ended_at && duration((Date.parse(job.ended_at) - Date.parse(job.submitted_at)) / 1000),
      ],
      ["Expected start", job.running === 0 && moment(job.expected_start)],
      ["Queue", job.queues.join(", ")],
      ["Tasks", job.array],
      ["Slots", job.max_slots > 1 && count(job.min_slots)],
      ["Memory a slot", job.memory_bytes_per_slot > 0 && bytes(job.memory_bytes_per_slot)],
      ["Resources", resources],
      ["Command", job.command && job.command !== "STDIN" && [job.command, ...job.arguments].join(" ")],
      [
        "Waits for",
        job.predecessors.length > 0 &&
          job.predecessors.slice(0, 20).map((id) => [h("a", { href: `#/jobs/${id}` }, id), " "]),
      ],
    ]
      .filter(([, value]) => value)
      .map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

function summary(job) {
  const waiting = job.task_count - job.succeeded - job.failed - job.in_error - job.running;
  const counts = [
    ["succeeded", job.succeeded],
    ["failed", job.failed],
    ["error", job.in_error, "in error"],
    ["running", job.running],
    ["waiting", waiting],
  ];
  return [
    h(
      "p",
      { id: "verdict" },
      `Job ${job.id} ${job.verdict}.`,
      job.reason && job.reason.remedy && h("span.faint", " ", prose(job.reason.remedy)),
    ),
    job.array && [
      progress(job, "wide"),
      h(
        "div.bar.small",
        counts
          .filter(([, tasks]) => tasks > 0)
          .map(([name, tasks, words = name]) => state(name, `${count(tasks)} ${words}`)),
      ),
    ],
    facts(job),
  ];
}

export function jobPage(page, id) {
  const [heading, top, rest] = [h("div.bar"), h("section.card", { hidden: true }), h("div.sections")];
  const wants = (change) => change.jobs.includes(Number(id));
  let log;
  let isWaiting = false;
  page.show(`Job ${id}`, heading, top, rest);
  const reload = page.live(
    async () => {
      const job = await page.get(`jobs/${encodeURIComponent(id)}`);
      isWaiting = job.reason !== null;
      fill(
        heading,
        h("h1", job.name, h("span.faint", ` ${job.id}`)),
        state(job.state),
        h("div.bar.end", jobActions(job, reload)),
      );
      fill(top, summary(job));
      if (top.hidden) {
        top.hidden = false;
        const isOwn = "command" in job;
        log = isOwn && logCard(page, job);
        const pick = (task) => log && log.show(task);
        rest.append(
          ...mapCards(page, job, wants, pick),
          ...(isOwn
            ? [...resultCards(page, job, wants, pick), log.element]
            : [h("p.faint", `Only ${job.owner} can see its output; you are ${session.user}.`)]),
        );
      }
      if (log) log.notice(job);
      // Why a job waits can change with any other.
    },
    (change) => wants(change) || (isWaiting && !change.idle),
  );
}
