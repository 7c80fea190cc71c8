import { z } from "zod";
import type { Bundle } from "./bundle.ts";

// A mask travels in the bundle, so that journals and seeds tell a masked rollout from a whole one.

const Control = z.strictObject({ masked: z.array(z.string()) });

/** The bundle with these agents switched off. With none, it is the ordinary team. */
export function withMask(bundle: Bundle, mask: readonly string[]): Bundle {
  const { optimizer_control: _, ...metadata } = bundle.metadata;
  const masked = [...new Set(mask)].sort();
  return {
    ...bundle,
    metadata: masked.length > 0 ? { ...metadata, optimizer_control: { masked } } : metadata,
  };
}

export function maskOf({ metadata }: Bundle): string[] {
  return Control.safeParse(metadata.optimizer_control).data?.masked ?? [];
}

/** Why the bundle's control cannot be acted on, if it cannot. */
export function maskFault(bundle: Bundle, maskable: readonly string[]): string | undefined {
  if (!Control.optional().safeParse(bundle.metadata.optimizer_control).success) {
    return "its optimizer_control is not { masked: [names of agents] }";
  }
  const stray = maskOf(bundle).find((name) => !maskable.includes(name));
  return stray === undefined
    ? undefined
    : `its mask names ${stray}, which is not one of: ${maskable.join(", ")}`;
}
