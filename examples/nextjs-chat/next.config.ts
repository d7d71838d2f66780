import type { NextConfig } from "next";

// Reach's store is a native module, which cannot be bundled.
export default { serverExternalPackages: ["reach-gen"] } satisfies NextConfig;
