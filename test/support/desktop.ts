import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { atEnd } from "./scratch.ts";
import { until } from "./site.ts";

/** Tests that need a window, a person or a keyring are skipped without these. `.ci/run` fails on a skip. */
export const NO_DESKTOP = !["Xvfb", "xdotool", "openbox", "dbus-daemon", "gnome-keyring-daemon"].every((program) =>
  Bun.which(program),
);

function background(command, options) {
  const child = Bun.spawn(command, { stderr: "ignore", ...options });
  const stop = async () => {
    child.kill();
    await child.exited;
  };
  atEnd(stop);
  return { child, stop };
}

async function firstLine({ stdout }) {
  return new TextDecoder().decode((await stdout.getReader().read()).value).trim();
}

/** A private session bus in `env`'s runtime folder. Nothing on it starts by itself. Returns its address. */
export function startBus(env) {
  const config = join(env.XDG_RUNTIME_DIR, "bus.conf");
  writeFileSync(
    config,
    `<busconfig><type>session</type><listen>unix:path=${env.XDG_RUNTIME_DIR}/bus</listen><policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`,
  );
  return firstLine(background(["dbus-daemon", `--config-file=${config}`, "--print-address"], { env }).child);
}

/** An unlocked gnome-keyring on the bus that `env` names, with its files in `env`'s home. */
export async function startKeyring(env) {
  mkdirSync(join(env.HOME, ".local/share/keyrings"), { recursive: true });
  const command = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"];
  const { child, stop } = background(command, { env, stdin: Buffer.from("password"), stdout: "ignore" });
  const call = (method, argument) => {
    const target = [
      "--dest=org.freedesktop.secrets",
      "/org/freedesktop/secrets",
      `org.freedesktop.Secret.Service.${method}`,
    ];
    return String(Bun.spawnSync(["dbus-send", "--session", "--print-reply", ...target, argument], { env }).stdout);
  };
  await until(() => call("ReadAlias", "string:default").includes("collection/"));
  return { pid: child.pid, stop, lock: () => call("Lock", "array:objpath:/org/freedesktop/secrets/collection/login") };
}

/** A display of its own. Returns the value for DISPLAY. */
export async function startDisplay() {
  const { child } = background(["Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp"]);
  return `:${await firstLine(child)}`;
}

/** A window manager on `display`, and xdotool to play the person in front of it. */
export async function startPerson(display, home) {
  const env = { PATH: process.env.PATH, DISPLAY: display, HOME: home };
  const xdotool = async (...args) => {
    const child = Bun.spawn(["xdotool", ...args.map(String)], { env, stderr: "ignore" });
    return (await child.stdout.text()).trim();
  };
  background(["openbox", "--sm-disable"], { env, stdout: "ignore" });
  await until(() => xdotool("get_num_desktops"));
  return {
    xdotool,
    windowTitled: (title) => until(() => xdotool("search", "--onlyvisible", "--name", `^${title} - `)),
    activeWindow: () => xdotool("getactivewindow"),
  };
}
