import { call } from "./api.js";
import { field, form, h, remembered, toast } from "./dom.js";

const mostBytes = 23 * 2 ** 20; // In base 64, a request of 32 MiB holds no more.

// As a shell splits words, with quotes but with no expansion.
function words(text) {
  const word = /(?:[^\s"']+|"[^"]*"|'[^']*')+/g;
  if (text.replace(word, "").trim()) throw new Error("A quote in the options is never closed.");
  return (text.match(word) || []).map((each) => each.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ name: file.name, base64: reader.result.split(",").slice(1).pop() || "", executable: true });
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });

export function submitPage(page) {
  const script = h("textarea", {
    name: "script",
    rows: 12,
    spellcheck: "false",
    placeholder: '#!/bin/bash\necho "task $SGE_TASK_ID on $HOSTNAME"',
  });
  const name = h("input", { name: "name", placeholder: "STDIN" });
  const tasks = h("input", { name: "tasks", placeholder: "1-100" });
  const options = h("input.code", {
    name: "options",
    placeholder: "-l h_rt=1h --output result.csv",
    autocapitalize: "off",
    spellcheck: "false",
  });
  const files = h("input", { name: "inputs", type: "file", multiple: true });
  // The same form, sent again after a lost answer, counts once.
  let key;
  const renew = () => {
    key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  };
  const send = async () => {
    if ([...files.files].reduce((sum, file) => sum + file.size, 0) > mostBytes)
      throw new Error("The files are over 23 MiB; use qsub --input.");
    const args = [
      ["-N", name.value.trim()],
      ["-t", tasks.value.trim()],
    ]
      .filter(([, value]) => value)
      .flat()
      .concat(words(options.value));
    const inputs = await Promise.all([...files.files].map(encoded));
    const job = await call("jobs", {
      method: "POST",
      body: { script: script.value || null, args, inputs, idempotency_key: key },
    });
    if (job.warnings) toast(job.warnings.join("; "));
    if (!job.id) throw new Error(job.reason ? job.reason.text : "It could run. Nothing was submitted.");
    location.hash = `#/jobs/${job.id}`;
  };
  [script, name, tasks, options].forEach(remembered);
  renew();
  page.show(
    "Submit a job",
    h("h1", "Submit a job"),
    h(
      "section.card",
      { oninput: renew },
      form(
        "Submit",
        send,
        field("Script", "runs in your home folder, and may have #$ lines", script),
        h("div.columns", field("Name", "optional", name), field("Tasks", "for an array", tasks)),
        field("Options", "of qsub, or of nightjar sweep, such as --vars table.csv", options),
        field("Files", "with any, each task runs in a folder of its own that has them", files),
      ),
    ),
  );
}
