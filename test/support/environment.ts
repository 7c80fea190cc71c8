import fc from "fast-check";
import { beforeEach, vi } from "vitest";
import { tempDir } from "./files.ts";

// A developer's own endpoints and keys must never be reached from a test.
for (const name of Object.keys(process.env)) {
  if (
    /^(OPENAI_|ANTHROPIC_|GEMINI_|OPENROUTER_|DEEPSEEK_|GENAI_|CREATIVITYPRISM_|TEAMTUNE_INCLUDE_PATH|TEAMTUNE_OUTPUT_ROOT|TEAMTUNE_MODELS|TEAMTUNE_SERVE_KEY|LANGSMITH_|LANGCHAIN_|VLLM_|TASK_|REFLECTION_|PROMPT_GEN_|MODEL_ID|REQUEST_SEED|LOG_LEVEL|INDEPENDENT_|DECENTRALIZED_)/.test(
      name,
    )
  )
    delete process.env[name];
}

// Nor may a test meet the replies of another, or of the developer's own work.
beforeEach(() => void vi.stubEnv("TEAMTUNE_CACHE_DIR", tempDir()));

fc.configureGlobal({ seed: 1 });
