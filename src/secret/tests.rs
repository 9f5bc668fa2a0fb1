use super::*;
use crate::finding::{Finding, Place, Severity};

#[test]
fn a_secret_is_hidden_however_it_is_written() {
    for (text, shown) in [
        ("adminPassword: a b#c # note", "adminPassword: *** # note"),
        (
            "db: {user: app, pass: 'x, y', port: 1}",
            "db: {user: app, pass: '***', port: 1}",
        ),
        (r#"{"apiKey":"a\"b","id":1}"#, r#"{"apiKey":"***","id":1}"#),
        (
            "- --oidc-client-secret=abc --debug",
            "- --oidc-client-secret=*** --debug",
        ),
        (
            "dsn: Server=db;Password=abc;Port=1",
            "dsn: Server=db;Password=***;Port=1",
        ),
        ("aws_secret_access_key = a/b", "aws_secret_access_key = ***"),
        (
            "- name: PGPASSWORD\n  value: abc\n- name: A\n  value: b",
            "- name: PGPASSWORD\n  value: ***\n- name: A\n  value: b",
        ),
        (
            "token: |\n  abc\n  def\nnext: 1",
            "token: |\n  ***\n  ***\nnext: 1",
        ),
        ("url: amqp://app:a/b@queue/x", "url: amqp://app:***@queue/x"),
        (
            "to: 'https://hooks.slack.com/services/T0/B0/abc'",
            "to: 'https://hooks.slack.com/***'",
        ),
        ("secretKey: wJal9rXUtn", "secretKey: ***"),
        ("Authorization: Bearer abc", "Authorization: ***"),
        ("password: $2a$10$abc.def", "password: ***"),
        ("passwordHash: $6$abc$def", "passwordHash: ***"),
    ] {
        assert_eq!(hide(text), shown);
    }
}

#[test]
fn what_only_refers_to_a_secret_stays() {
    for text in [
        "existingSecret: abc123xyz",
        "secretName: abc123xyz",
        "imagePullSecret: abc123xyz",
        "existingClientSecret: dex-client",
        "passwordFile: /run/a1b2c3d4",
        "tokenAudience: a1b2c3d4e5",
        "maxTokens: 4096",
        "tokenReviewer: reviewer1",
        "secrets: {backend: vault}",
        "auth: oidc",
        "to: mailto:ops@example.com:25",
        "tokens: 20M a week",
        "appSecrets: [shop-db]",
        "image: app:1@sha256:12ab34cd",
        "args: [--password, --debug]",
        "{target: {kind: ConfigMap}, patch: '[{op: add, path: /data/a, value: YQ==}]'}",
        "- {op: add, path: /data/host, value: db.example.com}",
        "secretKey: password",
        "secretKey: username",
        "passwordKey: admin",
        "key: tls.crt",
        "automountServiceAccountToken: false",
        "password: ''",
        "password: '{{ .Values.password }}'",
        "password: <path:kv/data/db#password>",
        "clientSecret: $oidc.clientSecret",
        "url: postgres://app:${PASSWORD}@db/x",
        "bypass: all",
        "Authorization: Bearer ${TOKEN}",
        "to: https://hooks.slack.com/services/${HOOK}",
    ] {
        assert_eq!(hide(text), text);
    }
}

#[test]
fn what_surrounds_a_value_gives_it_away() {
    for text in [
        "EXTERNAL_DB_PASSWORD: Hush1234",
        "TLS_KEY_PASSWORD: Hush1234",
        "DOCKER_PULL_TOKEN: Hush1234",
        "EXTERNAL_API_KEY: Hush1234",
        "SECRET_KEY_BASE: Hush1234",
        "DB_PASSWORD_READONLY: Hush1234",
        "dsn: app:Hush1234@tcp(db:3306)/x",
        "dsn: app:Hush1234@db:5432/x",
        "args: [--password, Hush1234]",
        "command: login --password Hush1234 --debug",
        "passwords: [Hush1234]",
        "password: {value: Hush1234}",
        "password: <Hush1234",
        "secrets: {stripe: Hush1234}",
        "secretEnv: {MAILGUN: Hush1234}",
        "redis: {auth: Hush1234}",
        "credentials: {shop: Hush1234}",
        "command: curl -u admin:Hush1234 example.com",
        "users: ['admin:$apr1$abcdefgh$Hush1234abcdefghijklmn']",
        "env: [{key: DB_PASSWORD, value: Hush1234}]",
        "parameters: [{name: 'env[0].name', value: DB_PASSWORD}, {name: 'env[0].value', value: Hush1234}]",
        "url: https://example.com/a?sig=Hush1234&b=c",
        "<server><password>Hush1234</password></server>",
        "port 6379\nrequirepass Hush1234\n",
        "passwords: {alice: Hush1234}",
        "any: ghp_Hush1234abcdefghijklmnopqrst",
        "a: &a Hush1234\npassword: *a",
        "a: 1 # password: Hush1234",
        "password:\n  Hush1234",
        r#"config: "{\"password\": \"Hush1234\"}""#,
        "{data: {a: Hush1234}, kind: Secret}",
        "kind: Secret\nstringData:\n  a: Hush1234\n  a: b",
        "kind: Secret\ndata:\n{{- if .a }}\n  a: Hush1234\n{{- end }}",
        "kind: Secret\ndata: {a: Hush1234\nb: [",
        "secretGenerator:\n- literals:\n  - a=Hush1234",
        "secretGenerator:\n- literals:\n  - a=Hush1234\n b: [",
        "- {op: add, path: /data/a, value: Hush1234}",
        "{target: {kind: Secret}, patch: '[{op: add, path: /data/a, value: Hush1234-}]'}",
        "target: {kind: Secret}\npatch: |\n  kind: any\n  data:\n    a: Hush1234-\n",
        "extra: |\n  kind: Secret\n  data:\n    a: Hush1234\n",
    ] {
        for text in [text.to_owned(), text.replace('\n', "\r\n")] {
            assert!(!hide(&text).contains("Hush"), "{}", hide(&text));
        }
    }
}

#[test]
fn only_the_secret_in_a_string_is_hidden() {
    assert_eq!(
        hide("a: |\n  user: hush\n  password: hush\n"),
        "a: |\n  user: hush\n  password: ***\n"
    );
    let cluster = "kind: Secret\nmetadata: {labels: {argocd.argoproj.io/secret-type: cluster}}\n";
    assert_eq!(
        hide(&format!("{cluster}stringData: {{name: a, config: b}}")),
        format!("{cluster}stringData: {{name: a, config: ***}}")
    );
}

#[test]
fn a_message_loses_its_secrets_and_keeps_its_placeholders() {
    for (message, shown) in [
        ("https://x:s3@cret@host/a", "https://***@host/a"),
        ("https://token@host/a", "https://***@host/a"),
        ("ssh://git:pw@host/a", "ssh://git:***@host/a"),
        ("redis://:a/b@cache:6379", "redis://:***@cache:6379"),
        ("pg://app:a/b+c@db.example/x", "pg://app:***@db.example/x"),
        (
            "https://ci:a/b@example.com/a@b",
            "https://***@example.com/a@b",
        ),
        (
            "https://ci:a@b/c@example.com/a",
            "https://***@example.com/a",
        ),
        ("`db.password=abc` fails", "`db.password=***` fails"),
        ("a \x1b[2J", "a \\u{1b}[2J"),
    ] {
        assert_eq!(printable(message), shown);
    }
    for message in [
        "ssh://git@host/a",
        "oci://registry:5000/a@sha256:1",
        "https://example.com/@team",
        "https://[::1]/a@b",
        "cannot read token: permission denied",
        "--value a.yaml:db.password=NEW",
        "--value a.yaml:db=pg://app:NEW@db/x",
        "--replace a-token=b-token",
        "--label example.com/vault-token=abc",
    ] {
        assert_eq!(printable(message), message);
    }
}

#[test]
fn a_finding_shows_no_secret_however_far_below_its_key() {
    let text = format!("kind: Secret\ndata:\n{}  z: 1234\n", "  # a\n".repeat(50));
    let start = text.find("1234").unwrap();
    let place = Place::within("a.yaml", &text, start..start + 4);
    let finding = Finding::new("rule", Severity::Error, place, "`1234` is a number");
    assert_eq!(hide_in_finding(&finding).message, "`***` is a number");
    assert_eq!(
        shown_line(&finding.place),
        Some(("  z: ***".to_owned(), 5..8))
    );
}

#[test]
fn masked_text_is_no_answer() {
    for masked in ["***", "pg://app:***@db/x", "Server=db;Password=***"] {
        assert_eq!(Unmasked::new(masked), None, "{masked}");
    }
    assert_eq!(Unmasked::new("a***b").as_deref(), Some("a***b"));
}
