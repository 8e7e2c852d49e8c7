"""Credentials are refused, and talk about them is not. Every token here is made up, and built in parts."""

import base64
import time
from itertools import product

import pytest

from cairn.contract.limits import BODY_BYTES_MAX
from cairn.contract.secrets import find_secret, names_its_secret, safe_to_quote
from cairn.contract.secrets.forms import FORMS
from cairn.contract.secrets.hints import Finder
from cairn.contract.secrets.named import HINTS
from tests.support.machine import post
from tests.support.requests import asserting, code, key, recalling, step, told, values


def mixed(length):
    return ("q7Zk2Wm9Rb4Xt1Vn8Lc5Hd3J" * 9)[:length]


def hexadecimal(length):
    return ("3f9a1c7be04d5286" * 9)[:length]


def pem(kind, between="\n"):
    return between.join([f"-----BEGIN {kind}" + "-----", mixed(64), f"-----END {kind}" + "-----"])


CANARY = "fake-canary-91"
GITHUB = "gh" + "p_" + mixed(36)
LOGIN = base64.b64encode(b"ana:" + b"sunflower").decode()
UUID = "0b9f6c1e-52d4-4c7a-9e31-7a8d2f5b6c40"

BY_FORM = {
    "a GitHub token": [
        GITHUB,
        *(f"gh{kind}_{mixed(36)}" for kind in "ousr"),
        "github" + "_pat_" + mixed(22) + "_" + mixed(59),
    ],
    "a Cairn token": ["cairn" + "_" + hexadecimal(48)],
    "a GitLab token": ["gl" + kind + mixed(20) for kind in ("pat-", "rt-", "dt-")],
    "an AWS access key": ["AK" + "IA" + mixed(16).upper(), "AS" + "IA" + mixed(16).upper()],
    "an Azure signature": ["https://files.example/a?sv=2026&si" + "g=" + mixed(43) + "%3D"],
    "a Slack token": ["xo" + "xb-1234567890-" + mixed(24), "xa" + "pp-1-" + mixed(30)],
    "a webhook address": [
        "https://hooks.sla" + "ck.com/services/T0123/B0456/" + mixed(24),
        "https://disc" + "ord.com/api/webhooks/1234567/" + mixed(68),
    ],
    "an API key": [
        *("s" + kind + mixed(48) for kind in ("k-", "k-proj-", "k-ant-api03-")),
        *(start + mixed(52) for start in ("gsk_", "xai-", "pplx-", "lin_api_", "ntn_")),
    ],
    "a Stripe key": [
        *(f"{kind}k_{mode}_{mixed(24)}" for kind in "sr" for mode in ("live", "test")),
        "wh" + "sec_" + mixed(32),
    ],
    "a Google credential": ["AI" + "za" + mixed(35), "ya" + "29." + mixed(60), "GOC" + "SPX-" + mixed(28)],
    "a registry token": [start + mixed(44) for start in ("npm_", "pypi-Ag", "hf_", "dckr_pat_")],
    "a service token": [
        "S" + "G." + mixed(22) + "." + mixed(43),
        *(start + mixed(60) for start in ("hvs.", "ATATT3")),
        *(start + hexadecimal(64) for start in ("dop_v1_", "shpat_", "sbp_")),
    ],
    "a JSON web token": [".".join(["ey" + "J" + mixed(20), "ey" + "J" + mixed(40), mixed(43)])],
    "a private key": [
        *(pem(f"{kind}PRIVATE KEY") for kind in ("", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED ")),
        *(pem("PRIVATE KEY", between) for between in ("\r\n", "\\n", " ", '" +\n  "')),
        pem("PGP PRIVATE KEY BLOCK"),
        "AGE-SECRET-" + "KEY-1" + mixed(58).upper(),
        "Private-" + "Lines: 1\n" + mixed(48),
    ],
    "a password in an address": [
        f"postgres://app:{CANARY}@db.example:5432/shop",
        f"redis://:{CANARY}@cache",
        f"smtp://ana@example.com:{CANARY}@mail.example",
        "https://ana:" + "sunflower@[::1]/",
    ],
    "an authorization header": [
        f"Authorization: Bearer {mixed(30)}",
        f'{{"authorization": "bearer {UUID}"}}',
        f"Authorization: Basic {LOGIN}",
        f"Authorization: token {hexadecimal(40)}",
        f"Authorization: {mixed(30)}",
    ],
    "a registry login": [f'{{"auth": "{LOGIN}"}}', f"_auth={LOGIN}"],
    "a session cookie": [f"Cookie: theme=dark; sessionid={mixed(32)}"],
    "a password in a command": [
        f"curl -s -u ana:{CANARY} https://shop.example",
        "curl --user 'ana:" + "sunflower' https://shop.example",
        f"mysqldump -u root -p{CANARY} shop",
        "sshpass -p " + "sunflower ssh shop",
        f"redis-cli -h cache -a {CANARY} ping",
        f"docker login -u ana -p {CANARY}",
        "CREATE USER app IDENTIFIED BY " + "'sunflower'",
        "create user 'app'@'%' identified by " + "'sunflower'",
    ],
}

# `@` stands for the secret.
BY_NAME = [
    "export DB_PASSWORD=@",
    "PGPASSWORD=@ psql shop",
    "DB_PASS=@",
    "MYSQL_PWD=@",
    "API_TOKEN=@",
    "SECRET_KEY_BASE=@",
    "client_secret: @",
    "aws_secret_access_key = @",
    "apiKey: '@',",
    '{"password":"@"}',
    r"{\"password\": \"@\"}",
    "'password' => '@'",
    'password := "@"',
    'password: str = "@"',
    'os.environ["DB_PASSWORD"] = "@"',
    "X-Api-Key: @",
    "//registry.example/:_authToken=@",
    "https://shop.example/?token=${TOKEN}&api_key=@&page=2",
    "Server=db;Uid=app;Pwd=@;",
    "<password>@</password>",
    "deploy --password @",
    "deploy --api-token=@",
    "ENV DB_PASSWORD @",
    "aws configure set aws_secret_access_key @",
    "machine shop.example login ana password @",
    "ALTER ROLE app WITH PASSWORD '@';",
    "The staging password is @.",
    "the admin password is `@`",
    "**Password:** @",
    "İİİİİİİİ password: @",
]

BY_NAME_AND_VALUE = [
    ("DB_PASSWORD=", "sunflower"),
    ("password: ", '"sunflower"'),
    ("password: ", "83920174"),
    ("password: ", "@Sunfl0wer"),
    ("password: ", "Sunflower!"),
    ("PASSPHRASE=", '"seven tall sunflowers nod"'),
    ("TOKEN=", hexadecimal(40)),
    ("api_key: ", UUID),
    ("access_token=", hexadecimal(40)),
    ("accessToken: ", UUID),
    ("AWS_SECRET_ACCESS_KEY=", "/" + mixed(39)),
    ("MAPS_KEY=", mixed(32)),
]

HARMLESS = [
    # Ids and digests
    hexadecimal(40),
    UUID,
    f"fixed in {hexadecimal(7)}, image shop@sha256:{hexadecimal(64)}",
    f"integrity sha512-{mixed(86)}==",
    f"the fencing token is {UUID}",
    f"token: {hexadecimal(40)}",
    f"secret: sha256:{hexadecimal(64)}",
    f"cache_key={mixed(32)} PUBLIC_KEY={mixed(44)} nextPageToken={mixed(20)}",
    f"idempotency key: {UUID}",
    f"ssh-ed25519 {mixed(68)} ana@laptop",
    pem("PUBLIC KEY"),
    pem("CERTIFICATE"),
    # Placeholders
    "export DB_PASSWORD=${DB_PASSWORD}",
    "TOKEN=$TOKEN API_KEY=$(cat key) SECRET=%SECRET% PASSWORD=<password>",
    "password: '{{ vault_db_password }}'",
    "token: ${{ secrets.DEPLOY_TOKEN }}",
    "Authorization: Bearer ${TOKEN}",
    "Authorization: Bearer YOUR_ACCESS_TOKEN",
    "API_KEY=your-api-key-1",
    "PASSWORD=changeme PASSWORD=******** PASSWORD=[REDACTED] PASSWORD=",
    "gh" + "p_" + "x" * 36,
    "api_key=sk-proj-a1b2...",
    "postgres://app:${PASSWORD}@db/shop postgres://user:password@db/shop",
    "postgres://postgres:postgres@localhost/shop",
    'curl -u "ana:$TOKEN" https://shop.example',
    # Where a secret is kept
    "The password is in 1Password, under Shop.",
    "password: op://shop/db/password",
    "secret: arn:aws:secretsmanager:eu-west-1:123456789012:secret:db",
    "secret: projects/1234/secrets/db/versions/2",
    "secret: db-credentials-v2",
    "token: vault:kv/shop2#token",
    "DB_PASSWORD_FILE=/run/secrets/db1",
    "private_key: ~/.ssh/id_ed25519",
    "private key: keys/2026/shop.pem",
    "the API key is SHOP_V2_KEY",
    "docker build --secret id=npm2,src=.npmrc .",
    # Prose
    "All 312 tests pass: 2026-03-01",
    "The password is argon2id-hashed, and the token is base64-encoded.",
    "The token is 32-byte random, the secret is 256-bit, and the password is 8-64 characters.",
    "The password is incorrect!",
    "Each row is identified by 'name'.",
    'The password is "expired" after 90 days.',
    "Use a bearer authentication scheme, or basic authentication.",
    "A key must begin with `-----BEGIN OPENSSH PRIVATE" + " KEY-----`, not with the RSA line.",
    "Rotate the token 2026-03-01T09:00:00Z at the latest.",
    "task-1234567890abcdefghijklmn and sk-admin-dashboard-layout-wrapper",
    # Code and commands
    'password = os.environ["DB_PASSWORD"]',
    "token = settings.oauth2.token",
    "const apiKey = process.env.API_KEY!;",
    "secret_key=s3_secret_key",
    "private_key: ed25519.Ed25519PrivateKey,",
    "token: Option<Base64String>",
    "if password == password2:",
    '{"password": "string", "resetPassword": "Reset your password"}',
    'FORGOT_PASSWORD = "forgot_password"',
    'first_pass = "tokenize"',
    "Token: '#dcd0c1',",
    "https://shop.example/?token=next&page=2",
    "https://shop.example:8443/users/ana@example.com git@github.com:acme/shop.git",
    "mysql -u root -p shop",
    "docker run --name mysql -p3306:3306 mysql",
    "curl -O https://shop.example/a && docker run -u 1000:1000 shop",
    "docker login --password-stdin registry.example",
]


@pytest.mark.parametrize(("what", "secret"), [(what, text) for what, texts in BY_FORM.items() for text in texts])
def test_a_credential_is_known_by_its_form(what, secret):
    assert find_secret(secret) == what
    assert find_secret(f"As agreed,\nuse ({secret}) from now on") == what
    assert safe_to_quote(secret) == "(withheld)"


@pytest.mark.parametrize("template", BY_NAME)
def test_a_credential_is_known_by_its_name_and_a_placeholder_is_not(template):
    for secret in (CANARY, mixed(32)):
        assert find_secret(template.replace("@", secret)) == "a password or key"
    assert find_secret(template.replace("@", "${TOKEN}")) is None


@pytest.mark.parametrize(("name", "value"), BY_NAME_AND_VALUE)
def test_a_clear_name_gives_away_a_value_that_alone_would_pass(name, value):
    assert find_secret(name + value) == "a password or key"
    assert find_secret(f"(with {name}{value}).") == "a password or key"
    assert find_secret(value) is None


@pytest.mark.parametrize("text", HARMLESS, ids=lambda text: text[:50])
def test_harmless_text_is_stored_as_written(engine, text):
    engine.tell(text)
    assert values(engine.recall()) == [text]


@pytest.mark.parametrize(
    ("attribute", "text", "is_secret"),
    [
        ("db.password", CANARY, True),
        ("db.password", "83920174", True),
        ("stripe.apiKey", f" {mixed(24)}\n", True),
        ("deploy_token", hexadecimal(40), True),
        ("db.password", "${DB_PASSWORD}", False),
        ("db.password", "op://shop/db/password", False),
        ("db.password", "kept in 1Password", False),
        ("db.password.rotation", "every-90-days", False),
        ("lock.token", UUID, False),
        ("cache.key", "shop-2026-a1", False),
        ("release.commit", hexadecimal(40), False),
    ],
)
def test_an_attribute_can_name_its_secret(engine, attribute, text, is_secret):
    assert names_its_secret(attribute, text) == is_secret
    response = engine.send(asserting(text, attribute=attribute))
    assert response.get("error", {}).get("code") == ("secret-detected" if is_secret else None)


def requests_holding(secret):
    """Each field's name, and a request with the secret there."""
    amending = {"idempotencyKey": key(), "session": "s-1", "factId": "f-0001"}
    return [
        ("draft.value.text", asserting(secret)),
        ("draft.entity", asserting(entity=secret)),
        ("draft.attribute", asserting(attribute=secret)),
        ("draft.value.entity", asserting({"kind": "reference", "entity": secret})),
        ("draft.value.unit", asserting({"kind": "quantity", "amount": 1, "unit": secret})),
        ("draft.provenance.by", asserting(provenance=told(by=secret))),
        ("draft.provenance.session", asserting(provenance=told(session=secret))),
        ("draft.provenance.command", asserting(provenance={"kind": "observed", "command": secret, "session": "s"})),
        ("draft.provenance.from[0]", asserting(provenance={"kind": "inferred", "from": [secret], "session": "s"})),
        ("draft.validity.command", asserting(validity={"kind": "reverify", "command": secret, "staleAfterSeconds": 1})),
        ("draft.evidence[0].quote", asserting(evidence=[{"path": ".env", "quote": secret}])),
        ("draft.evidence[0].path", asserting(evidence=[{"path": secret}])),
        ("draft.validFrom", asserting(validFrom=secret)),
        ("draft", asserting(**{secret: "as the name of a field"})),
        ("context.agent", asserting() | {"context": {"agent": secret}}),
        *((name, asserting() | {name: secret}) for name in ("idempotencyKey", "project", "ifCurrent", "kind")),
        *(("reason", {"kind": kind, "reason": secret, **amending}) for kind in ("retract", "end")),
        ("provenance.by", {"kind": "confirm", "provenance": told(by=secret), **amending}),
        ("session", {"kind": "undo", "idempotencyKey": key(), "session": secret, "reason": "why"}),
        (
            "requests[1].draft.value.text",
            {"kind": "batch", "idempotencyKey": key(), "requests": [step(), step(secret)]},
        ),
        ("query.entity", recalling("entity", entity=secret)),
    ]


def test_no_field_lets_a_credential_into_an_answer_a_file_or_a_log(machine):
    url = machine.dev().url
    assert post(url, asserting("plain-marker")).status_code == 200
    for secret, telltale in ((GITHUB, mixed(12)), (f"export DB_PASSWORD={CANARY}", CANARY)):
        for field, request in requests_holding(secret):
            response = post(url, request)
            error = response.json()["error"]
            assert (response.status_code, error["code"]) == (422, "secret-detected"), field
            assert error["remedy"]["kind"] == "store-a-reference"
            assert error["message"].startswith(f"{field}: ")
            assert telltale not in response.text
    assert values(post(url, recalling()).json()) == ["plain-marker"]
    written = b"".join(path.read_bytes() for path in machine.root.rglob("*") if path.is_file())
    assert b"plain-marker" in written
    assert CANARY.encode() not in written
    assert mixed(12).encode() not in written


def test_a_refused_request_leaves_its_key_free(engine):
    refused = asserting(GITHUB)
    assert code(engine.send(refused)) == "secret-detected"
    assert engine.position == 0
    corrected = asserting("${TOKEN}") | {"idempotencyKey": refused["idempotencyKey"]}
    assert engine.send(corrected)["kind"] == "asserted"


# Each keeps some rule starting and never lets it finish.
HOSTILE = [
    "a",
    "token=",
    "key=${a} ",
    "password: abcdef ",
    "password" + "=" * 250,
    "--secret ",
    "://a:",
    "://" + "a" * 120 + ":" + "b" * 250,
    ".eyJ " + "-eyJ" * 4000,
    "mysql ",
    "curl -u ",
    "cookie:",
    "bearer ",
    "basic aaaaaaaa ",
    "sk-" + "x" * 20 + " ",
    "-----BEGIN PRIVATE" + " KEY ",
]


def seconds_to_pass(text):
    start = time.process_time()
    assert find_secret(text) is None
    return time.process_time() - start


@pytest.mark.parametrize("unit", HOSTILE, ids=lambda unit: unit[:20])
def test_hostile_text_takes_linear_time(unit):
    small, large = (seconds_to_pass(unit * (size // len(unit))) for size in (2**14, 2**19))
    # 32 times the text. Quadratic work would take 1,000 times as long.
    assert large < 150 * small + 0.05


ALL_HINTS = sorted({*(form.hint for form in FORMS), *HINTS})
FINDER = Finder(ALL_HINTS)


def test_no_hint_hides_another_that_overlaps_it():
    for first, second in product(ALL_HINTS, repeat=2):
        for shared in range(len(second)):
            if first.endswith(second[:shared]):
                text = first + second[shared:]
                held = {hint for hint in ALL_HINTS if hint in text}
                # A long text is searched in another way.
                assert FINDER.hints_in(text) == FINDER.hints_in(text + "\n" * 300) == held, text


def test_a_credential_is_found_at_the_end_of_the_largest_body():
    padding = "The token is kept in the vault. " * (BODY_BYTES_MAX // 32)
    assert find_secret(f"{padding}DB_PASSWORD={CANARY}") == "a password or key"
