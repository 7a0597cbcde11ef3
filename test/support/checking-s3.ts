// moto, as an S3 server that checks each request's signature, with one bucket and one login.
import { execa } from "execa";
import { vi } from "vitest";
import { motoFolder } from "../clients/storage/servers.js";

/** It is the only code that talks to the server before that asks for signatures. */
const SET_UP = `
import boto3, json, sys, urllib.request
server = sys.argv[1]
client = lambda name: boto3.client(name, endpoint_url=server, region_name="us-east-1", aws_access_key_id="x", aws_secret_access_key="x")
urllib.request.urlopen(server)
iam, policy = client("iam"), {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]}
client("s3").create_bucket(Bucket="team")
iam.create_user(UserName="masters")
iam.put_user_policy(UserName="masters", PolicyName="all", PolicyDocument=json.dumps(policy))
key = iam.create_access_key(UserName="masters")["AccessKey"]
urllib.request.urlopen(urllib.request.Request(server + "/moto-api/reset-auth", b"0", {"Content-Type": "text/plain"}))
print(json.dumps({"accessKey": key["AccessKeyId"], "secretKey": key["SecretAccessKey"]}))`;

/** `inside` puts a command into the network that has `host`. */
export async function startCheckingS3(host: string, port: number, inside = (argv: string[]) => argv) {
  const env = { PATH: process.env.PATH, PYTHONPATH: await motoFolder(), AWS_EC2_METADATA_DISABLED: "true" };
  const python = (args: string[], options = {}) => {
    const [file, ...rest] = inside(["python3", ...args]);
    return execa(file, rest, { env, extendEnv: false, ...options });
  };
  const server = python(["-m", "moto.server", "-H", host, "-p", `${port}`], {
    reject: false,
    stdio: "ignore",
  });
  const { stdout } = await vi.waitFor(() => python(["-c", SET_UP, `http://${host}:${port}`]), {
    timeout: 120_000,
    interval: 500,
  });
  return {
    url: (folder: string) =>
      `s3://team/${folder}?endpoint=${host}:${port}&disableSSL=true&s3ForcePathStyle=true`,
    login: JSON.parse(stdout),
    async stop() {
      server.kill("SIGKILL");
      await server;
    },
  };
}
