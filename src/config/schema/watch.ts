import { z } from "zod";
import { duration, flag, integer } from "./amounts.js";
import { key } from "./kit.js";
import { matching } from "./names.js";
import { url } from "./network.js";

const query = matching("PromQL", "a Prometheus query", /\S/);

const rule = z.object({
  count: key(query.optional(), "A query whose one value, rounded up, is how many nodes the group needs."),
  drop: key(query.optional(), "In place of `count`: a query with a series for each node that should go."),
  label: key(
    matching("text", "a label's name", /^\S+$/).prefault("node"),
    "The label of those series that holds the node's name, FQDN or address.",
  ),
});

const cooldown = z.object({
  up: key(duration.prefault("1m"), "From one scaling of the group until it may grow."),
  down: key(duration.prefault("10m"), "From one scaling of the group until it may shrink."),
});

export const autoscaleSchema = z.object({
  pods: key(flag.prefault(true), "Grow for pending pods, and shrink when a node's pods fit elsewhere."),
  idle: key(duration.prefault("10m"), "How long a node's pods must have fitted elsewhere before it goes."),
  cooldown: key(cooldown.prefault({}), "Pauses between scalings."),
  prometheus: key(url.optional(), "The server that the rules ask."),
  rules: key(z.array(rule).prefault([]), "Prometheus queries that size the group."),
});

export const repairSchema = z.object({
  after: key(duration.prefault("10m"), "How long a node may be NotReady before it is replaced."),
  maxUnhealthy: key(
    integer(1, 5000).optional(),
    "With more of the cluster's nodes than this not Ready, none is replaced. By default a third of them, and at least 1.",
  ),
});
