import manifest from "../package.json" with { type: "json" };
import { archiveName, PLATFORMS, type Platform } from "./platforms.ts";

interface FormulaSource {
  /** The URL of the folder that holds the archives. */
  url: string;
  homepage: string;
  /** By archive name. A platform without one is left out. */
  checksums: ReadonlyMap<string, string>;
}

const BLOCKS = { darwin: "on_macos", linux: "on_linux", arm64: "on_arm", x64: "on_intel" };

function rubyString(text: string): string {
  return JSON.stringify(text).replace(/#(?=[{$@])/g, "\\#");
}

function downloads(os: "darwin" | "linux", { url, checksums }: FormulaSource): string {
  const block = (platform: Platform): string => {
    const checksum = checksums.get(archiveName(platform));
    if (!checksum) return "";
    return `    ${BLOCKS[platform.arch]} do
      url ${rubyString(`${url.replace(/\/+$/, "")}/${archiveName(platform)}`)}
      sha256 "${checksum}"
    end
`;
  };
  const blocks = PLATFORMS.filter((platform) => platform.os === os).map(block);
  return blocks.some(Boolean) ? `  ${BLOCKS[os]} do\n${blocks.join("")}  end\n\n` : "";
}

/** `Formula/lattices.rb` of a Homebrew tap. */
export function formula(source: FormulaSource): string {
  return `# Written by \`bun run release\` in the lattices repository.
class Lattices < Formula
  desc "Browser for coding agents, over MCP and the command-line"
  homepage ${rubyString(source.homepage)}
  version "${manifest.version}"
  license "${manifest.license}"

${downloads("darwin", source)}${downloads("linux", source)}  def install
    bin.install "lattices"
    prefix.install "NOTICES"
    generate_completions_from_executable(bin/"lattices", "completions")
  end

  def caveats
    <<~TEXT
      lattices drives an installed Chrome, Chromium, Brave, Edge or Vivaldi.
      To check yours, and to register lattices with an agent:
        lattices doctor
        lattices install claude

      From macOS 27 on, importing your browser's cookies needs Full Disk Access
      (System Settings > Privacy & Security) for your terminal, or for the app that
      runs your agent. After granting it, run "lattices stop". These need no access:
        lattices browser profile login NAME
        lattices import-cookies --file FILE
    TEXT
  end

  test do
    assert_equal version.to_s, shell_output("#{bin}/lattices --version").strip

    request = {
      jsonrpc: "2.0",
      id:      1,
      method:  "initialize",
      params:  { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "brew", version: "1" } },
    }
    reply = JSON.parse(pipe_output("#{bin}/lattices mcp", "#{JSON.generate(request)}\\n", 0))
    assert_equal version.to_s, reply.dig("result", "serverInfo", "version")
  end
end
`;
}
