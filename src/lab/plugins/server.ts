// Only the SDK's generated stubs are loaded: its runtime would cost every run a second for each plugin.
import * as grpc from "@grpc/grpc-js";
import engineService from "@pulumi/pulumi/proto/engine_grpc_pb.js";
import engineProto from "@pulumi/pulumi/proto/engine_pb.js";
import pluginProto from "@pulumi/pulumi/proto/plugin_pb.js";
import service from "@pulumi/pulumi/proto/provider_grpc_pb.js";
import proto from "@pulumi/pulumi/proto/provider_pb.js";
import empty from "google-protobuf/google/protobuf/empty_pb.js";
import struct from "google-protobuf/google/protobuf/struct_pb.js";
import { messageOf } from "../../model/errors.js";
import type { Call, Plugin, ResourceType } from "./plugin.js";
import { type Difference, type Properties, rootOf } from "./values.js";

const CHANNEL = { "grpc.max_receive_message_length": 400 * 1024 * 1024, "grpc.enable_http_proxy": 0 };
/** How often the plugin checks that its engine lives. Real plugins outlive a killed engine by about this long. */
const ORPHAN_CHECK_MS = 5 * 60_000;

const decode = (value?: struct.Struct): Properties => value?.toJavaScript() ?? {};
const encode = (value: Properties): struct.Struct =>
  struct.Struct.fromJavaScript(JSON.parse(JSON.stringify(value)));

function unary<Request>(handle: (request: Request) => unknown): grpc.handleUnaryCall<Request, unknown> {
  return async ({ request }, reply) => {
    try {
      reply(null, (await handle(request)) ?? new empty.Empty());
    } catch (error) {
      reply({ code: grpc.status.UNKNOWN, details: messageOf(error) });
    }
  };
}

function diffResponse(changes: Difference[], deletesFirst = false): proto.DiffResponse {
  const { DIFF_SOME, DIFF_NONE } = proto.DiffResponse.DiffChanges;
  const roots = (list: Difference[]) => [...new Set(list.map(({ path }) => rootOf(path)))];
  const replaces = roots(changes.filter((change) => change.replaces));
  const response = new proto.DiffResponse()
    .setChanges(changes.length > 0 ? DIFF_SOME : DIFF_NONE)
    .setDiffsList(roots(changes))
    .setReplacesList(replaces)
    .setDeletebeforereplace(deletesFirst && replaces.length > 0)
    .setHasdetaileddiff(true);
  for (const { path, kind, replaces } of changes) {
    const name = `${kind.toUpperCase()}${replaces ? "_REPLACE" : ""}` as keyof typeof proto.PropertyDiff.Kind;
    response.getDetaileddiffMap().set(path, new proto.PropertyDiff().setKind(proto.PropertyDiff.Kind[name]));
  }
  return response;
}

type Addressed = { getUrn(): string; getName(): string; getType(): string };

function handlers(plugin: Plugin, log: (urn: string, line: string) => void) {
  function open(request: Addressed, parts: Partial<Call>): [ResourceType, Call] {
    const type = plugin.resource(request.getType());
    if (!type) throw new Error(`the stand-in plugin has no resource type ${request.getType()}`);
    const urn = request.getUrn();
    const blank = { id: "", preview: false, news: {}, olds: {}, oldInputs: {}, ignoreChanges: [] };
    return [type, { ...blank, urn, name: request.getName(), log: (line) => log(urn, line), ...parts }];
  }
  const change = (request: proto.DiffRequest | proto.UpdateRequest): Partial<Call> => ({
    id: request.getId(),
    news: decode(request.getNews()),
    olds: decode(request.getOlds()),
    oldInputs: decode(request.getOldInputs()),
    ignoreChanges: request.getIgnorechangesList(),
  });

  return {
    getPluginInfo: unary(() => new pluginProto.PluginInfo().setVersion(plugin.version)),
    checkConfig: unary((request: proto.CheckRequest) =>
      new proto.CheckResponse().setInputs(request.getNews()),
    ),
    diffConfig: unary(() => new proto.DiffResponse()),
    configure: unary(() => new proto.ConfigureResponse().setSupportspreview(true)),
    // An engine that is given the port in PULUMI_DEBUG_PROVIDERS calls this.
    attach: unary(() => {}),
    cancel: unary(() => plugin.cancel?.()),
    invoke: unary(async (request: proto.InvokeRequest) => {
      if (!plugin.invoke) throw new Error(`the stand-in plugin has no function ${request.getTok()}`);
      const result = await plugin.invoke(request.getTok(), decode(request.getArgs()));
      return new proto.InvokeResponse().setReturn(encode(result));
    }),
    check: unary((request: proto.CheckRequest) => {
      const [type, call] = open(request, { news: decode(request.getNews()) });
      const failures = (type.check?.(call) ?? []).map((reason) => new proto.CheckFailure().setReason(reason));
      return new proto.CheckResponse().setInputs(request.getNews()).setFailuresList(failures);
    }),
    diff: unary(async (request: proto.DiffRequest) => {
      const [type, call] = open(request, change(request));
      return diffResponse(await type.diff(call), plugin.deletesFirst);
    }),
    create: unary(async (request: proto.CreateRequest) => {
      const preview = request.getPreview();
      const [type, call] = open(request, { news: decode(request.getProperties()), preview });
      const { id, outputs } = await type.create(call);
      return new proto.CreateResponse().setId(id).setProperties(encode(outputs));
    }),
    read: unary(async (request: proto.ReadRequest) => {
      const [olds, oldInputs] = [decode(request.getProperties()), decode(request.getInputs())];
      const [type, call] = open(request, { id: request.getId(), olds, oldInputs });
      const found = type.read ? await type.read(call) : { outputs: olds, inputs: oldInputs };
      const response = new proto.ReadResponse();
      if (!found) return response;
      return response.setId(call.id).setProperties(encode(found.outputs)).setInputs(encode(found.inputs));
    }),
    update: unary(async (request: proto.UpdateRequest) => {
      const [type, call] = open(request, { ...change(request), preview: request.getPreview() });
      return new proto.UpdateResponse().setProperties(encode(await type.update(call)));
    }),
    delete: unary(async (request: proto.DeleteRequest) => {
      const [type, call] = open(request, { id: request.getId(), olds: decode(request.getProperties()) });
      await type.delete(call);
    }),
  };
}

/** Serves the plugin on loopback and prints the port, which is how the engine finds it. */
export function serve(plugin: Plugin): void {
  const address = process.argv.slice(2).find((argument) => /^[\w.]+:\d+$/.test(argument));
  if (!address) {
    console.error("This is a stand-in for a Pulumi plugin. Pulumi starts it, with the engine's address.");
    process.exit(2);
  }
  const engine = new engineService.EngineClient(address, grpc.credentials.createInsecure(), CHANNEL);
  const log = (urn: string, line: string): void => {
    const entry = new engineProto.LogRequest().setSeverity(engineProto.LogSeverity.INFO);
    engine.log(entry.setMessage(line).setUrn(urn).setEphemeral(true), () => {});
  };
  const server = new grpc.Server(CHANNEL);
  server.addService(
    service.ResourceProviderService as unknown as grpc.ServiceDefinition,
    handlers(plugin, log),
  );
  server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    console.log(port);
  });
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && process.exit(1), ORPHAN_CHECK_MS);
}
