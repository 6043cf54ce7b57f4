import { controlsOf, interfaceOf } from "./nodes.ts";
import { isSecret, mask } from "./secret-fields.ts";

/** The browser's own versions of these fire `invalid` and `formdata` at the page. */

export function checkValidity(element: Element): boolean {
  const controls = interfaceOf(element) === "HTMLFormElement" ? [...controlsOf(element)] : [element];
  return (controls as HTMLInputElement[]).every(({ willValidate, validity }) => !willValidate || validity.valid);
}

export function formDataOf(form?: HTMLFormElement, submitter?: HTMLButtonElement): FormData {
  const data = new FormData();
  for (const control of form === undefined ? [] : ([...controlsOf(form)] as HTMLInputElement[])) {
    if (!control.name || control.matches(":disabled, datalist *")) continue;
    for (const value of valuesOf(control, submitter)) data.append(control.name, value);
  }
  return data;
}

function valuesOf(control: HTMLInputElement, submitter: Element | undefined): (string | File)[] {
  if (control.localName === "select") {
    const chosen = [...(control as Element as HTMLSelectElement).selectedOptions];
    return chosen.filter((option) => !option.matches(":disabled")).map(({ value }) => value);
  }
  const isButton = /^(?:submit|reset|button)$/.test(control.type);
  if (isButton ? control !== submitter : !/^(?:input|textarea)$/.test(control.localName)) return [];
  if (/^(?:checkbox|radio)$/.test(control.type) && !control.checked) return [];
  if (control.files) return control.files.length ? [...control.files] : [new File([], "")];
  const { value } = control;
  return [isSecret(control) ? (mask(value) as string) : value];
}
