import { describe, expect, test } from "bun:test";
import { hasDisplay } from "../../lib/base/desktop.ts";
import { shellLine } from "../../lib/base/programs.ts";
import { everydayFolders, executableCandidates, PRODUCTS } from "../../lib/products/products.ts";
import { daemonPaths } from "../../mcp/daemon/paths.ts";

/** What differs between platforms is decided by functions that are told the platform, so all are tested on any. */

const MAC = { platform: "darwin", home: "/Users/ada", env: { PATH: "/usr/bin:/bin" } };
const LINUX = { platform: "linux", home: "/home/ada", env: { PATH: "/opt/bin:relative" } };
const WINDOWS = {
  platform: "win32",
  home: "C:\\Users\\ada",
  env: { PROGRAMFILES: "C:\\Program Files", LOCALAPPDATA: "D:\\Local" },
};
const chrome = PRODUCTS.find(({ id }) => id === "chrome");

describe("Chrome's executable", () => {
  test("is in an Applications folder on macOS", () => {
    const inside = "Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
    expect(executableCandidates(chrome, MAC)).toEqual([`/${inside}`, `/Users/ada/${inside}`]);
  });

  test("is installed for the machine or for the user on Windows", () => {
    expect(executableCandidates(chrome, WINDOWS)).toEqual([
      "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
      "D:\\Local\\Google\\Chrome\\Application\\chrome.exe",
    ]);
  });

  test("is on PATH or in a usual folder on Linux, and never in a relative one", () => {
    const candidates = executableCandidates(chrome, LINUX);
    expect(candidates.slice(0, 2)).toEqual(["/opt/bin/google-chrome", "/usr/bin/google-chrome"]);
    expect(candidates.filter((path) => !path.startsWith("/"))).toEqual([]);
  });
});

test("the everyday Chrome's data is where each platform keeps it", () => {
  expect(everydayFolders(chrome, MAC)).toEqual(["/Users/ada/Library/Application Support/Google/Chrome"]);
  expect(everydayFolders(chrome, WINDOWS)).toEqual(["D:\\Local\\Google\\Chrome\\User Data"]);
  expect(everydayFolders(chrome, { ...LINUX, env: { XDG_CONFIG_HOME: "/config" } })).toEqual([
    "/config/google-chrome",
    "/home/ada/.config/google-chrome",
    "/home/ada/.var/app/com.google.Chrome/config/google-chrome",
  ]);
});

describe("the daemon's address", () => {
  test("is a named pipe for each home on Windows", () => {
    const [one, other] = ["C:\\Users\\ada\\.lattices", "C:\\Users\\bo\\.lattices"].map(
      (home) => daemonPaths(home, "win32").socket,
    );
    expect(one).toMatch(/^\\\\\.\\pipe\\lattices-\w+$/);
    expect(other).not.toBe(one);
  });

  test.each(["darwin", "linux"])("is a socket in the home on %s, unless that path has too many bytes", (platform) => {
    expect(daemonPaths("/home/ada/.lattices", platform).socket).toBe("/home/ada/.lattices/run/daemon.sock");
    expect(Buffer.byteLength(daemonPaths(`/home/${"é".repeat(45)}`, platform).socket)).toBeLessThan(104);
  });
});

test("only Linux can be without a display", () => {
  const wayland = { ...LINUX, env: { WAYLAND_DISPLAY: "wayland-0" } };
  expect([MAC, WINDOWS, wayland, LINUX].map(hasDisplay)).toEqual([true, true, true, false]);
});

test("a command to copy is quoted for the platform's shell", () => {
  expect(shellLine(["/Ada's apps/lattices", "mcp"], "darwin")).toBe(`'/Ada'\\''s apps/lattices' mcp`);
  expect(shellLine(["C:\\Program Files\\lattices.exe", "mcp"], "win32")).toBe('"C:\\Program Files\\lattices.exe" mcp');
});
