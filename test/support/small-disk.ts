import { rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "./lattices.ts";
import { atEnd, scratchFolder } from "./scratch.ts";

const UNSHARE = ["unshare", "--map-root-user", "--mount"];

/** Tests of a full disk are skipped where an account cannot mount one of its own. `.ci/run` fails on a skip. */
export const NO_SMALL_DISK =
  !Bun.which("unshare") || !Bun.spawnSync([...UNSHARE, "mount", "-t", "tmpfs", "tmpfs", scratchFolder()]).success;

/** A real file system at `folder`, which only the lattices that `command` starts can see. */
export async function mountSmallDisk(megabytes) {
  const folder = scratchFolder("disk");
  const script = `mount -t tmpfs -o size=${megabytes}m tmpfs "$0" && echo && exec cat`;
  const holder = Bun.spawn([...UNSHARE, "sh", "-c", script, folder], { stdin: "pipe" });
  atEnd(() => holder.kill());
  await holder.stdout.getReader().read();
  /** Where the test finds a path on the disk. */
  const reach = (path) => `/proc/${holder.pid}/root${path}`;
  const filler = reach(join(folder, "filler"));
  return {
    folder,
    reach,
    command: [Bun.which("nsenter"), `--target=${holder.pid}`, "--user", "--mount", "--preserve-credentials", BINARY],
    /** Takes up all but this many bytes. */
    fill(leaving = 0) {
      const { bavail, bsize } = statfsSync(reach(folder));
      try {
        writeFileSync(filler, Buffer.alloc(bavail * bsize - leaving), { flag: "a" });
      } catch (error) {
        // A running Chrome may have taken some of the room meanwhile.
        if (error.code !== "ENOSPC") throw error;
      }
    },
    free: () => rmSync(filler),
  };
}
