import type { Deadline } from "../../base/deadline.ts";
import { ignore } from "../../base/failure.ts";
import { inFrame } from "../../snapshot/read.ts";
import type { Tab } from "../../tab/tab.ts";
import type { World } from "../../tab/world.ts";

/**
 * Runs a capture while the page draws its secret fields as dots. With `text`, so is every element whose text holds a
 * secret: that moves the layout, which a PDF can bear and a screenshot cannot.
 */
export async function withSecretsConcealed<T>(
  tab: Tab,
  reach: "fields" | "text",
  deadline: Deadline,
  capture: () => Promise<T>,
): Promise<T> {
  const { secrets } = tab;
  if (reach === "fields" && !secrets.hasEnteredValues) return capture();
  const conceal = async (world: World): Promise<void> => {
    const texts = reach === "text" ? await world.call(deadline, "drawnTexts") : [];
    secrets.learnFromText(texts.join("\n"));
    const indexes = texts.flatMap((text, index) => (secrets.mask(text) === text ? [] : index));
    await world.call(deadline, "concealTexts", indexes);
  };
  try {
    await Promise.all(tab.frames.worlds.map(({ frame }) => inFrame(tab, frame, deadline, conceal)));
    return await capture();
  } finally {
    for (const world of tab.frames.worlds) world.send("revealTexts").catch(ignore);
  }
}
