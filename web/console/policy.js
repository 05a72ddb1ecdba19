import { call, session } from "./api.js";
import { Pager, button, card, empty, field, fill, form, h, remembered, state, table } from "./dom.js";
import { count, duration, moment, percent } from "./format.js";

const minutesADay = 1440;
const tints = ["running", "succeeded", "held", "error"];
const figures = [
  ["mean_wait_s", "Mean wait", duration],
  ["max_wait_s", "Longest wait", duration],
  ["mean_bounded_slowdown", "Mean slowdown", (value) => count(value, 1)],
  ["utilisation", "Utilisation", (value) => percent(value, 1)],
  ["makespan_s", "First to last", duration],
  ["evictions", "Evictions", count],
  ["killed", "Killed", count],
  ["never_ran", "Never ran", count],
];

const hour = (minute) => [Math.floor(minute / 60), minute % 60].map((part) => String(part).padStart(2, "0")).join(":");
const along = (minutes) => `${(100 * minutes) / minutesADay}%`;

function calendar(week) {
  if (week.windows.length === 0) return empty("There are no windows, so every queue is always open.");
  const lane = (day) => (each, index) =>
    h(
      `div.lane.${tints[index % tints.length]}`,
      each.openings
        .filter((opening) => opening.day === day)
        .map((opening) => {
          const title = `${each.name}: ${hour(opening.from_minute)} to ${hour(opening.to_minute)}`;
          return h("span", {
            title,
            role: "img",
            "aria-label": title,
            style: `left: ${along(opening.from_minute)}; width: ${along(opening.to_minute - opening.from_minute)}`,
          });
        }),
    );
  const row = (day) => [
    h(
      "span.small",
      new Date(Date.parse(week.monday) + day * 86400000).toLocaleDateString(undefined, {
        weekday: "short",
        day: "numeric",
        month: "short",
        timeZone: "UTC",
      }),
    ),
    h(
      "div.day",
      week.windows.map(lane(day)),
      Math.floor(week.now_minute / minutesADay) === day &&
        h("span.now", { title: "Now", style: `left: ${along(week.now_minute % minutesADay)}` }),
    ),
  ];
  return [
    h(
      "div.week",
      h("span.faint.small", week.timezone),
      h(
        "div.hours.faint.small",
        [0, 3, 6, 9, 12, 15, 18, 21].map((each) => h("span", hour(60 * each).slice(0, 2))),
      ),
      [0, 1, 2, 3, 4, 5, 6].map(row),
    ),
    h(
      "div.bar.small",
      week.windows.map((each, index) =>
        state(tints[index % tints.length], [
          each.name,
          each.queues.length > 0 && h("span.faint", ` ${each.queues.join(", ")}`),
        ]),
      ),
    ),
  ];
}

const difference = (diff) =>
  !diff
    ? h("p.faint", "There is no difference.")
    : h(
        "pre.diff",
        { tabindex: 0 },
        diff
          .trimEnd()
          .split("\n")
          .slice(2)
          .filter((line) => !line.startsWith("\\"))
          .map((line) => h(`span.${{ "+": "succeeded", "-": "failed", "@": "faint" }[line[0]] || ""}`, line)),
      );

function verdict({ diff, week, simulation }) {
  return [
    h(
      "p",
      state("succeeded", "The draft is valid."),
      " To put it in force, save it and run ",
      h("code", "nightjar policy apply FILE"),
      ".",
    ),
    h(
      "div.columns",
      h(
        "div.stack",
        h("h2", "Simulated effect"),
        !simulation
          ? h("p.faint", "No job has finished yet, so there is nothing to replay.")
          : [
              table(
                [
                  ["", ([, label]) => label],
                  ...[
                    ["In force", "present"],
                    ["Draft", "draft"],
                  ].map(([heading, side]) => [heading, ([key, , format]) => format(simulation[side][key]), "number"]),
                ],
                figures,
              ),
              h("p.faint.small", `A replay of the jobs from ${moment(simulation.since)} on.`),
            ],
      ),
      h("div.stack", h("h2", "Changes"), difference(diff)),
    ),
    week.windows.length > 0 && [h("h2", "Its week"), calendar(week)],
  ];
}

function draftCard(text) {
  const result = h("div.stack", { id: "effect", "aria-live": "polite" });
  const check = async () => {
    result.replaceChildren();
    const answer = await call("policy/check", { method: "POST", body: { text: text.value } });
    if (!answer.valid) throw new Error(answer.error);
    fill(result, verdict(answer));
  };
  return card(
    "Try a draft",
    null,
    form("Check and simulate", check, field("Draft", "nothing here is applied", text)),
    result,
  );
}

export function policyPage(page) {
  const [week, versions, shown, title] = [h("div.stack"), h("div.stack"), h("div"), h("span")];
  const draft = remembered(h("textarea", { name: "draft", rows: 12, spellcheck: "false" }));
  const pager = new Pager(() => reload());
  let weeksAhead = 0;
  let compared = null;
  const shift = (weeks) => () => {
    weeksAhead += weeks;
    reload();
  };
  const compare = (version) => () => {
    compared = version;
    reload();
  };
  const weekTools = h("div.bar", button("Earlier", shift(-1)), button("Later", shift(1)));
  page.show(
    "Policy",
    h("h1", "Policy"),
    card("The week's windows", weekTools, week),
    h("div.columns", card("Versions", null, versions), card(title, null, shown)),
    session.operator && draftCard(draft),
  );
  const reload = page.live(
    async () => {
      const [policy, days, past, changes] = await Promise.all([
        page.get("policy"),
        page.get("policy/week", { week: weeksAhead }),
        page.get("policy/versions", { cursor: pager.cursor, limit: 8 }),
        compared && page.get("policy/diff", { from: compared - 1, to: compared }),
      ]);
      draft.defaultValue = policy.text || "queues:\n  all.q: {order: fifo}\n";
      weekTools.hidden = days.windows.length === 0;
      fill(week, calendar(days));
      fill(
        versions,
        past.versions.length === 0
          ? empty("No policy has been applied.")
          : table(
              [
                [
                  "Version",
                  (each) => [each.version, each.restores !== null && h("span.faint", ` restores ${each.restores}`)],
                ],
                ["Applied", (each) => moment(each.applied_at)],
                ["By", (each) => each.applied_by, "roomy"],
                [
                  "",
                  (each) =>
                    each.version === compared
                      ? button("Close", compare(null))
                      : button("Changes", compare(each.version)),
                  "number",
                ],
              ],
              past.versions,
              (each) => each.version,
            ),
        pager.controls(past.next),
      );
      title.textContent = changes ? `What version ${compared} changed` : "In force";
      fill(
        shown,
        changes
          ? difference(changes.diff)
          : policy.text
            ? h("pre", { tabindex: 0 }, policy.text)
            : empty("The default: one queue, ", h("code", "all.q"), ", first in and first out."),
      );
    },
    (change) => change.policy || change.idle,
  );
}
