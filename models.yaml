# The models and providers that teamtune knows by name. Add your own in a file of the same shape,
# and name it with --models or TEAMTUNE_MODELS. No prices ship, since a stale one would mislead.

providers:
  openai: { url: "https://api.openai.com/v1", key_env: OPENAI_API_KEY }
  anthropic: { url: "https://api.anthropic.com/v1", key_env: ANTHROPIC_API_KEY }
  gemini: { url: "https://generativelanguage.googleapis.com/v1beta/openai", key_env: GEMINI_API_KEY }
  openrouter: { url: "https://openrouter.ai/api/v1", key_env: OPENROUTER_API_KEY }
  vllm: { url: "http://localhost:8000/v1" }
  llamacpp: { url: "http://localhost:9931/v1" }
  ollama: { url: "http://localhost:11434/v1" }

# MAS-PromptBench's two task models and its reflection model. Give their URL with --base-url.
models:
  qwen: { id: Qwen/Qwen3.5-9B }
  llama: { id: meta-llama/Llama-3.1-8B-Instruct }
  qwen-122b: { id: Qwen/Qwen3.5-122B-A10B-FP8 }
