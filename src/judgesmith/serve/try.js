// Everything reaches the page as a text node, so nobody's text can become markup.
const form = document.querySelector("form");
const result = document.querySelector("#result");
let asking = new AbortController();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function show(tone, heading, ...rest) {
  result.replaceChildren(element("div", { className: `conclusion ${tone}` }, element("h2", {}, heading), ...rest));
}

function text(words) {
  return element("div", { className: "text" }, element("div", {}, words));
}

function details(title, value) {
  return element("details", {}, element("summary", {}, title), element("pre", {}, JSON.stringify(value, null, 2)));
}

function rowOf({ instruction, reference, response, other, criteria, levels }) {
  const row = other.trim() ? { instruction, response_a: response, response_b: other } : { instruction, response };
  const lines = levels.split("\n").filter((line) => line.trim());
  if (reference.trim()) row.reference = reference;
  if (criteria.trim()) row.rubric = { criteria };
  if (lines.length) row.rubric = { criteria, levels: Object.fromEntries(lines.map((line, n) => [n + 1, line])) };
  return row;
}

function headline({ score, expected_score, winner }) {
  if (winner) return winner === "tie" ? "A tie" : `${winner} wins`;
  return `Score ${score}` + (expected_score === undefined ? "" : ` (expected ${expected_score.toFixed(2)})`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  asking.abort();
  const { signal } = (asking = new AbortController());
  const fields = Object.fromEntries(new FormData(form));
  const row = rowOf(fields);
  const path = `v1/${"response" in row ? "grade" : "compare"}${fields.feedback ? "?feedback=true" : ""}`;
  const headers = { "Content-Type": "application/json" };
  if (fields.key) headers.Authorization = `Bearer ${fields.key}`;
  show("unknown", "Judging…");
  try {
    const reply = await fetch(path, { method: "POST", headers, body: JSON.stringify(row), signal });
    const answer = await reply.json();
    if (!reply.ok || answer.failure) return show("bad", "No verdict", text(answer.detail ?? answer.failure));
    const bars = Object.entries(answer.probabilities ?? {}).map(([label, value]) =>
      element("p", {}, `${label} `, element("meter", { value }), ` ${(100 * value).toFixed(1)}%`),
    );
    const feedback = answer.feedback ? [text(answer.feedback + (answer.feedback_cut ? " […]" : ""))] : [];
    show("unknown", headline(answer), ...bars, ...feedback, details(`POST /${path}`, row), details("Answer", answer));
  } catch (error) {
    if (!signal.aborted) show("bad", "No answer", text(error.message));
  }
});
