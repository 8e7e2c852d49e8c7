// The request kinds that the server describes, and the text of a request.

import { AUTHORIZATION, person } from "../../lib/person.js";
import * as place from "../../lib/place.js";
import { EXAMPLES } from "./examples.js";

/** By name, in the order of the examples: `{ name, group, about, fields, required, isWrite, example }`. */
export function kindsOf(openapi) {
  const { oneOf } = openapi.paths["/api/cairn"].post.requestBody.content["application/json"].schema;
  const kinds = new Map();
  for (const [group, examples] of Object.entries(EXAMPLES)) {
    for (const [name, example] of Object.entries(examples)) kinds.set(name, { group, example });
  }
  for (const { $ref } of oneOf) {
    const { description, properties, required } = openapi.components.schemas[$ref.split("/").pop()];
    const name = properties.kind.const;
    const fields = Object.keys(properties);
    const described = { name, about: description ?? "", fields, required, isWrite: fields.includes("idempotencyKey") };
    kinds.set(name, { group: "Without an example", ...kinds.get(name), ...described });
  }
  return new Map([...kinds].filter(([, kind]) => kind.name));
}

export function exampleText({ name, fields, isWrite, example }) {
  const offered = { project: place.get("project"), ...place.times(), session: isWrite && "console" };
  const taken = Object.entries(offered).filter(([field, value]) => value && fields.includes(field));
  return JSON.stringify({ kind: name, ...Object.fromEntries(taken), ...example }, null, 2);
}

/** `{ body, isWrite, problem }`. The key is put into the text, so that all else goes exactly as it was typed. */
export function prepared(text, kinds, key) {
  let request;
  try {
    request = JSON.parse(text);
  } catch (error) {
    return { body: text, problem: error.message };
  }
  const isWrite = Boolean(kinds.get(request?.kind)?.isWrite) && request.dryRun !== true;
  if (!isWrite || "idempotencyKey" in request) return { body: text, isWrite };
  return { body: text.replace(/\{(\s*)/, `{$1"idempotencyKey": "${key}",$1`), isWrite };
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** For a POSIX shell. */
export function curl(body) {
  const address = quoted(`${location.origin}/api/cairn`);
  const header = person.tokensRequired ? `  -H ${AUTHORIZATION} \\\n` : "";
  return `curl ${address} \\\n${header}  -H 'Content-Type: application/json' \\\n  --data-raw ${quoted(body)}`;
}
