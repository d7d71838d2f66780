// Installs Node 24, and prints the folder of its programs.
import { installConda } from "./install.js";

console.log(await installConda("nodejs=24"));
