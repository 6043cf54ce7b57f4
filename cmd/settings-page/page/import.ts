import { plural } from "../../../lib/base/text.ts";
import type { ImportRequest, ImportView } from "../protocol.ts";
import { type Child, card, dataTable, field, h, note, problemLine, redraw, section, textInput } from "./dom.ts";
import { activity, callApi, sources } from "./store.ts";

function leftOutNotes({ leftOut = [], nothingFor }: ImportView): Child[] {
  const notes = leftOut.map(({ reason, cookies }) => `Left out (${reason}): ${cookies.join(", ")}`);
  if (nothingFor) notes.push(`Nothing found for ${nothingFor.join(", ")}`);
  return notes.map((text) => note(text));
}

export function importSection(): HTMLElement {
  const source = h("select", { required: "" });
  const domains = textInput({ required: "", placeholder: "github.com, linear.app" });
  const into = textInput({ required: "", placeholder: "work", list: "identity-names" });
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
  const currentRequest = (): ImportRequest => ({
    ...JSON.parse(source.value),
    domains: domains.value,
    into: into.value.trim(),
  });
  const show = (...children: Child[]): void => {
    outcome.replaceChildren(h("div", { class: "stack" }, ...children));
    outcome.focus();
  };

  sources.on(({ unreadable, sourceProfiles }) => {
    const options = sourceProfiles.map(({ browser, dir, name }) =>
      h("option", { value: JSON.stringify({ browser, source: dir }) }, `${name} (${browser})`),
    );
    if (options.length === 0) options.push(h("option", { value: "" }, "No readable browser profile"));
    redraw(source, sourceProfiles, () => options);
    redraw(denial, unreadable ?? "", () => (unreadable ? [note(unreadable)] : []));
  });
  activity.on(({ identities }) => {
    const known = identities.map(({ name }) => name);
    redraw(names, known, () => known.map((value) => h("option", { value })));
  });

  const confirm = async (request: ImportRequest): Promise<void> => {
    show(h("p", {}, "Copying. Your keyring may ask for permission."));
    const report = await callApi("import", request).finally(() => outcome.replaceChildren());
    show(
      h("p", {}, h("strong", {}, `Imported ${report.imported} cookies into ${request.into}.`)),
      ...leftOutNotes(report),
    );
    await activity.refresh();
  };

  const preview = async (): Promise<void> => {
    const request = currentRequest();
    const report = await callApi("previewImport", request);
    // Drop the preview if the form has changed meanwhile, so that it cannot be confirmed.
    if (JSON.stringify(request) !== JSON.stringify(currentRequest())) return;
    const { count, cookies, from } = report;
    const rows = cookies.map(({ host, name, expires }) => [host, name, expires]);
    const button = h("button", { type: "button", class: "primary" }, `Import ${plural(count, "cookie")}`);
    button.onclick = () => watch(confirm(request));
    show(
      h("p", {}, h("strong", {}, `${plural(count, "cookie")} in ${from}.`), " Nothing has been copied."),
      count > 0 && dataTable(["Host", "Name", "Expires"], rows),
      ...leftOutNotes(report),
      report.note && note(report.note),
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
  return section("import", "Import cookies", lead, card(form, denial, names, problem, outcome));
}
