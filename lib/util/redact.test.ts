import { expect, test } from "bun:test";
import { redact, secretValuesIn } from "./redact.ts";

test.each([
  "KeyError: 'user_id'",
  "FAIL test_password_reset",
  "test_token_refresh: FAILED",
  "SyntaxError: Unexpected token: return",
  "duplicate key: user_id",
  "sorted(rows, key=lambda row: row.id)",
  "Client(token=token, password=self.password)",
  '{"key": "name"}',
  "Authorization: missing header",
  "expected a Bearer authentication scheme",
  "npm_config_registry_timeout is not set",
  "pip install sk-learn-contrib-lightning",
  "at https://example.com:8080/a@b",
])("ordinary text stays readable: %s", (line) => expect(redact(line)).toBe(line));

test.each([
  ["DB_PASSWORD=letmein next", "DB_PASSWORD=[redacted] next"],
  ['{"access_token": "abcdefg"}', '{"access_token": "[redacted]"}'],
  ["api_key: 4f9a7c1e22", "api_key: [redacted]"],
  ["redis://:hunter@cache:6379", "redis://:[redacted]@cache:6379"],
  ["Authorization: Basic dXNlcjpwYXNz", "Authorization: [redacted]"],
  ["-----BEGIN RSA PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nkilled", "[redacted]\nkilled"],
  [`use hf_${"aBcd".repeat(8)}xy or sk-ant-api03-${"a-B_3".repeat(9)}`, "use [redacted] or [redacted]"],
])("a credential is masked: %j", (line, masked) => expect(redact(line)).toBe(masked));

test.each([
  ["\ufeffA=first-secret\r\nPORT=3000\r\nMODE=production\r\nDEBUG_KEY=true\r\n", ["first-secret"]],
  ["export PIN_PASS='1234' # old\n# OLD=previous-value\n", ["1234", "previous-value"]],
  ["URL=postgres://app:s3cr@db/app\nHOST=http://localhost:3000/", ["postgres://app:s3cr@db/app", "s3cr"]],
  ['{"user":"ada","password":"open sesame","id":"a1b2c3d4e5"}', ["open sesame", "a1b2c3d4e5"]],
  ["database:\n  password: swordfish\n  adapter: postgresql\n", ["swordfish"]],
  ["0123456789abcdef0123456789abcdef\n", ["0123456789abcdef0123456789abcdef"]],
])("the secret values of %j are found", (file, values) => {
  expect(new Set(secretValuesIn(file))).toEqual(new Set(values));
});
