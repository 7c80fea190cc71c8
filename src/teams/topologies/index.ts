import type { Topology } from "../topology.ts";
import { centralized } from "./centralized.ts";
import { decentralized } from "./decentralized.ts";
import { independent } from "./independent.ts";
import { sequential } from "./sequential.ts";
import { single } from "./single.ts";

export const TOPOLOGIES: Record<string, Topology> = {
  single,
  independent,
  sequential,
  centralized,
  decentralized,
};
