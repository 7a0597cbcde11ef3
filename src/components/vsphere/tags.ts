// The provider records every tag and custom attribute that it finds on a VM, and an update then removes those
// that the inputs lack. So a VM's are ignored until drover's own must change, and then the inputs name the others too.
import type { Environment } from "../../model/environment.js";
import type { Tagging, Unlisted } from "../../state/machine.js";
import { unlessMissing } from "./lookup.js";
import type { Site } from "./site.js";

/** What has been taken out since `before` was applied, and what an unfinished run has `left` to remove. */
export async function findUnlisted(
  site: Site,
  before: Environment | undefined,
  left: Unlisted,
): Promise<Unlisted> {
  const today = site.environment;
  const tags = Object.entries(before?.tags ?? {}).flatMap(([category, names]) =>
    names.filter((name) => !today.tags[category]?.includes(name)).map((name) => site.tag(category, name)),
  );
  const attributes = Object.keys(before?.customAttributes ?? {})
    .filter((name) => !Object.hasOwn(today.customAttributes, name))
    .map((name) => site.customAttribute(name));
  // What has been deleted in vCenter is on no VM.
  const idsOf = async (lookups: Promise<string>[], earlier: string[]): Promise<string[]> => {
    const found = await Promise.all(lookups.map((id) => id.catch(unlessMissing)));
    return [...new Set([...earlier, ...found.filter((id) => id !== undefined)])];
  };
  const [tagIds, attributeIds] = await Promise.all([
    idsOf(tags, left.tags),
    idsOf(attributes, left.customAttributes),
  ]);
  return { tags: tagIds, customAttributes: attributeIds };
}

/** The inputs that must change on a VM that exists, each with what others have set on it. */
export async function retaggingOf(
  site: Site,
  stored: Tagging & { id: string },
  unlisted: Unlisted,
): Promise<Partial<Tagging>> {
  const [tags = [], attributes = {}] = await Promise.all([site.tags(), site.customAttributes()]);
  const tagsAreDue = [...tags, ...unlisted.tags].some((id) => stored.tags.includes(id) !== tags.includes(id));
  // vCenter has no way to take an attribute off a VM but to empty it.
  const attributesAreDue = [...Object.keys(attributes), ...unlisted.customAttributes].some(
    (id) => (stored.customAttributes[id] ?? "") !== (attributes[id] ?? ""),
  );
  if (!tagsAreDue && !attributesAreDue) return {};
  // The state won't do: a refresh in this very run may add to it, unseen by the program.
  const live = await site.machine(stored.id).catch(unlessMissing);
  const otherTags = (live?.tags ?? []).filter((id) => !unlisted.tags.includes(id));
  const otherAttributes = Object.entries(live?.customAttributes ?? {}).filter(
    ([id]) => !unlisted.customAttributes.includes(id),
  );
  return {
    ...(tagsAreDue && { tags: [...new Set([...otherTags, ...tags])] }),
    ...(attributesAreDue && { customAttributes: { ...Object.fromEntries(otherAttributes), ...attributes } }),
  };
}
