// Ticking clean approvals. The shell moves between the boxes with j and k, and x ticks one.

const form = document.querySelector("#batch");
if (form) {
  const boxes = [...form.querySelectorAll("[name=review_id]")];
  const all = form.querySelector("#tick-all");
  const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", trailingZeroDisplay: "stripIfInteger" });
  // Ticks outlast a look at a case. They name reviews, so a case with a new one comes back unticked.
  const key = `ticked:${document.body.dataset.user}`;

  const tally = () => {
    const ticked = boxes.filter((box) => box.checked);
    const total = ticked.reduce((sum, box) => sum + Number(box.dataset.amount), 0);
    form.querySelector("#tally").textContent = `${ticked.length} of ${boxes.length} ticked, ${dollars.format(total)}`;
    all.checked = ticked.length > 0 && ticked.length === boxes.length;
    all.indeterminate = ticked.length > 0 && !all.checked;
    form.querySelector("#sign").disabled = !ticked.length;
    sessionStorage[key] = JSON.stringify(ticked.map((box) => box.value));
  };

  const kept = JSON.parse(sessionStorage[key] ?? "[]");
  for (const box of boxes) box.checked ||= kept.includes(box.value);
  tally();

  sessionStorage.queuePlace = location.pathname + location.search; // where q leads from a case

  form.addEventListener("change", ({ target }) => {
    if (target === all) for (const box of boxes) box.checked = all.checked;
    tally();
  });
  form.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key !== "Enter" || !target.matches("input")) return;
    event.preventDefault();
    if (boxes.includes(target)) target.closest("tr").querySelector("a").click();
  });
}
