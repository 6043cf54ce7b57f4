export function areasOf(image: Element): Element[] {
  const name = image.getAttribute("usemap")?.replace(/^#/, "");
  return name ? [...document.querySelectorAll(`map[name="${CSS.escape(name)}"] area[href]`)] : [];
}

export function imageOf(area: Element): Element | undefined {
  return document.querySelector(`img[usemap="#${CSS.escape(area.closest("map")?.name ?? "")}"]`) ?? undefined;
}

/** An area has no box of its own, only coordinates on its image. */
export function boxOfArea(area: HTMLAreaElement, image: Element): DOMRect {
  const whole = image.getBoundingClientRect();
  const numbers = area.coords
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(Number);
  const [centreX = 0, centreY = 0, radius = 0] = numbers;
  if (numbers.length < 3) return whole;
  const corners =
    numbers.length === 3 ? [centreX - radius, centreY - radius, centreX + radius, centreY + radius] : numbers;
  const [xs, ys] = [0, 1].map((axis) => corners.filter((_number, index) => index % 2 === axis)) as [number[], number[]];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return new DOMRect(whole.x + left, whole.y + top, Math.max(...xs) - left, Math.max(...ys) - top);
}
