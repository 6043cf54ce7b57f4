import { plural } from "../../../lib/base/text.ts";
import type { RouteParams, RouteResult } from "../api.ts";
import { type Child, dataTable, field, h, problemLine, redraw, section } from "./dom.ts";
import { activity, ask, sources } from "./store.ts";

function leftOutNotes({ leftOut = [], nothingFor }: Pick<RouteResult<"import">, "leftOut" | "nothingFor">): Child[] {
  const notes = leftOut.map(({ reason, cookies }) => `Left out (${reason}): ${cookies.join(", ")}`);
  if (nothingFor) notes.push(`Nothing found for ${nothingFor.join(", ")}`);
  return notes.map((note) => h("p", { class: "note" }, note));
}

export function importSection(): HTMLElement {
  const source = h("select", { required: "" });
  const domains = h("input", {
    type: "text",
    required: "",
    spellcheck: "false",
    placeholder: "github.com, linear.app",
  });
  const into = h("input", {
    type: "text",
    required: "",
    spellcheck: "false",
    placeholder: "work",
    list: "identity-names",
  });
  const names = h("datalist", { id: "identity-names" });
  const denial = h("div", {});
  const outcome = h("div", { class: "next", tabindex: "-1" });
  const { element: problem, watch } = problemLine();
  const form = h(
    "form",
    { class: "import" },
    field("From", source),
    field("Domains", domains),
    field("Into identity", into),
    h("button", {}, "Preview"),
  );
  const currentRequest = (): RouteParams<"import"> => ({
    ...JSON.parse(source.value),
    domains: domains.value,
    into: into.value.trim(),
  });
  const show = (...children: Child[]): void => {
    outcome.replaceChildren(h("div", { class: "stack" }, ...children));
    outcome.focus();
  };

  sources.on(({ unreadable }) =>
    redraw(denial, unreadable ?? "", () => (unreadable ? [h("p", { class: "note" }, unreadable)] : [])),
  );
  sources.on(({ sourceProfiles: found }) =>
    redraw(source, found, () =>
      found.length === 0
        ? [h("option", { value: "" }, "No readable browser profile")]
        : found.map(({ browser, dir, name }) =>
            h("option", { value: JSON.stringify({ browser, source: dir }) }, `${name} (${browser})`),
          ),
    ),
  );
  activity.on(({ identities }) => {
    const known = identities.map(({ name }) => name);
    redraw(names, known, () => known.map((value) => h("option", { value })));
  });

  const confirm = async (request: RouteParams<"import">): Promise<void> => {
    show(h("p", {}, "Copying. Your keyring may ask for permission."));
    const report = await ask("import", request).finally(() => outcome.replaceChildren());
    show(
      h("p", {}, h("strong", {}, `Imported ${report.imported} cookies into ${report.into}.`)),
      ...leftOutNotes(report),
    );
    await activity.refresh();
  };

  const preview = async (): Promise<void> => {
    const request = currentRequest();
    const report = await ask("previewImport", request);
    // Only what the form still says may be confirmed.
    if (JSON.stringify(request) !== JSON.stringify(currentRequest())) return;
    const { count, cookies, from, note } = report;
    const button = h("button", { type: "button", class: "primary" }, `Import ${plural(count, "cookie")}`);
    button.onclick = () => watch(confirm(request));
    show(
      h("p", {}, h("strong", {}, `${plural(count, "cookie")} in ${from}.`), " Nothing has been copied."),
      count > 0 &&
        dataTable(
          ["Host", "Name", "Expires"],
          cookies.map(({ host, name, expires }) => [host, name, expires]),
        ),
      ...leftOutNotes(report),
      note && h("p", { class: "note" }, note),
      count > 0 &&
        h("div", { class: "inline" }, button, `An agent that uses ${request.into} can then act as you on these sites.`),
    );
  };

  form.oninput = () => outcome.replaceChildren();
  form.onsubmit = (event) => {
    event.preventDefault();
    void watch(preview());
  };
  const lead = "Sign an identity in with the cookies of the domains that you name. Their values are never shown.";
  return section("import", "Import cookies", lead, h("div", { class: "card" }, form, denial, names, problem, outcome));
}
