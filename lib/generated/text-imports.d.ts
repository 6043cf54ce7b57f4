declare module "*.bundle.txt" {
  const source: string;
  export default source;
}

declare module "*.css" {
  const source: string;
  export default source;
}

declare module "axe-core/axe.min.js" {
  const source: string;
  export default source;
}
