import { z } from "zod";
import { duration, flag, integer } from "./amounts.js";
import { key, section } from "./kit.js";
import { matching } from "./names.js";
import { url } from "./network.js";

const query = matching("PromQL", "a Prometheus query", /\S/);

const rule = z.object({
  count: key(
    query.optional(),
    "live",
    "A query whose one value, rounded up, is how many nodes the group needs.",
  ),
  drop: key(
    query.optional(),
    "live",
    "In place of `count`: a query with a series for each node that should go.",
  ),
  label: key(
    matching("text", "a label's name", /^\S+$/).prefault("node"),
    "live",
    "The label of those series that holds the node's name, FQDN or address.",
  ),
});

const cooldown = z.object({
  up: key(duration.prefault("1m"), "live", "From one scaling of the group until it may grow."),
  down: key(duration.prefault("10m"), "live", "From one scaling of the group until it may shrink."),
});

export const autoscaleSchema = z.object({
  pods: key(
    flag.prefault(true),
    "live",
    "Grow for pending pods, and shrink when a node's pods fit elsewhere.",
  ),
  idle: key(
    duration.prefault("10m"),
    "live",
    "How long a node's pods must have fitted elsewhere before it goes.",
  ),
  cooldown: section(cooldown.prefault({}), "Pauses between scalings."),
  prometheus: key(url.optional(), "live", "The server that the rules ask."),
  rules: section(z.array(rule).prefault([]), "Prometheus queries that size the group."),
});

export const repairSchema = z.object({
  after: key(duration.prefault("10m"), "live", "How long a node may be NotReady before it is replaced."),
  maxUnhealthy: key(
    integer(1, 5000).optional(),
    "live",
    "With more of the cluster's nodes than this not Ready, none is replaced. By default a third of them, and at least 1.",
  ),
});
