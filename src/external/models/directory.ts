import { SetupError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import {
  EMBEDDED_MODEL,
  isPlacedByName,
  keepOpenAisKey,
  type ModelAddress,
  requireModelFor,
} from "../../model/address.ts";
import { loadRegistry, type Registry } from "../../model/registry.ts";
import { keyVariablesOf } from "../../protocol/models.ts";
import { type Catalogue, meantBy, modelIdOf, readCatalogue } from "./catalogue.ts";
import { type KeyFile, knownKeys, PROVIDER_VARIABLES, readKeyFile } from "./key-file.ts";
import { locate, missingKey } from "./locate.ts";

const ENDPOINT_VARIABLES = ["TASK_ENDPOINTS", "VLLM_BASE_URL", "OPENAI_BASE_URL"];

export type ModelChoices = Partial<
  Record<"model" | "baseUrl" | "judgeModel" | "judgeBaseUrl" | "models", string>
>;

/** The models that one task may ask for, by name. It contacts none. */
export class ModelDirectory {
  readonly model: string;
  readonly judge: string;
  readonly #addresses = new Map<string, ModelAddress>();

  private constructor(
    private readonly choices: ModelChoices,
    private readonly registry: Registry,
    readonly catalogue: Catalogue,
    readonly keyFile: KeyFile,
  ) {
    requireModelFor(choices.model, choices.baseUrl);
    this.model = choices.model ?? EMBEDDED_MODEL;
    this.judge = choices.judgeModel ?? this.model;
    this.#requireNamed(this.model, choices.baseUrl);
    this.#requireNamed(this.judge, choices.judgeBaseUrl ?? choices.baseUrl);
    if (this.judge === this.model && (choices.judgeBaseUrl ?? choices.baseUrl) !== choices.baseUrl) {
      throw new SetupError({
        problem: "The model and the judge have one name and two URLs, and a task asks for them by name.",
        mend: "Give the judge a name of its own in registry/models.yaml.",
      });
    }
    for (const name of [this.model, this.judge]) this.address(name);
  }

  /** The working directory's names count too, so that a new model is no edit to someone else's task. */
  static async open(root: string, choices: ModelChoices): Promise<ModelDirectory> {
    const [registry, catalogue] = await Promise.all([
      loadRegistry(choices.models),
      readCatalogue([root, "."]),
    ]);
    return new ModelDirectory(choices, registry, catalogue, readKeyFile(root));
  }

  get names(): string[] {
    return [...new Set([...this.#registered, this.model, this.judge])].sort();
  }

  get keyVariables(): string[] {
    const named = [...this.catalogue.values()].flatMap(({ api_key_env }) => api_key_env ?? []);
    return [...keyVariablesOf(this.registry), ...PROVIDER_VARIABLES, ...named];
  }

  get keys(): string[] {
    return knownKeys(this.keyFile, this.keyVariables);
  }

  /** An OpenAI client gives the provider's id, or an alias. The run's own two models come first. */
  canonical(asked: string): string {
    if (this.names.includes(asked)) return asked;
    const found = [this.model, this.judge, ...this.catalogue.keys()].find((name) => {
      const entry = this.catalogue.get(name);
      const spellings = entry
        ? [modelIdOf(name, entry), ...Object.values(entry.aliases)]
        : [this.address(name).name];
      return spellings.includes(asked);
    });
    if (found === undefined) throw this.unknown(asked);
    return found;
  }

  address(name: string, bundle?: string): ModelAddress {
    const entry = this.catalogue.get(name);
    const known = entry && { entry, id: modelIdOf(name, entry, bundle) };
    const key = JSON.stringify([name, known?.id]);
    const earlier = this.#addresses.get(key);
    if (earlier) return earlier;
    const { baseUrl, judgeBaseUrl } = this.choices;
    const isMain = name === this.model;
    const url = isMain ? baseUrl : name === this.judge ? judgeBaseUrl : undefined;
    const beside = !isMain && (baseUrl || !entry) ? this.address(this.model) : undefined;
    const address = locate({ name, known, url, beside }, this.registry, this.keyFile);
    this.#addresses.set(key, address);
    keepOpenAisKey([...this.#addresses.values()]);
    return address;
  }

  missingKey(address: ModelAddress): SetupError | undefined {
    return missingKey(address, this.registry, this.keyFile);
  }

  unknown(name: string): SetupError {
    const meant = meantBy(this.catalogue, name);
    return new SetupError({
      problem: `There is no model ${quote(name)}${meant ? `; its canonical name is ${meant}` : ""}.`,
      mend: `Choose one of: ${this.#registered.sort().join(", ")}. Another needs an entry in registry/models.yaml, or --model with --base-url.`,
    });
  }

  get #registered(): string[] {
    return [...new Set([...this.catalogue.keys(), ...this.registry.models.keys()])];
  }

  /** Any other id is taken only beside an endpoint, so that a typo is not sent to a provider. */
  #requireNamed(name: string, url: string | undefined): void {
    if (this.#registered.includes(name) || isPlacedByName(this.registry, name)) return;
    const hasEndpoint = url !== undefined || ENDPOINT_VARIABLES.some((variable) => process.env[variable]);
    if (meantBy(this.catalogue, name) !== undefined || !hasEndpoint) throw this.unknown(name);
  }
}
