import fc from "fast-check";

// A developer's own endpoints and keys must never be reached from a test.
for (const name of Object.keys(process.env)) {
  if (/^(OPENAI_|VLLM_|TASK_ENDPOINTS|REFLECTION_)/.test(name)) delete process.env[name];
}

fc.configureGlobal({ seed: 1 });
