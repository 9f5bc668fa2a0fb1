# What shows that a value is a secret. A key is split into lower-case words, as `adminPassword` into `admin password`.

# A key that ends in one of these, as a word or as the end of one, or in its plural.
# Earlier in a key, as in `DB_PASSWORD_READONLY`, one counts if the value looks generated.
endings: [password, passwd, passphrase, apikey, accesskey, secretkey, privatekey, requirepass, dockerconfigjson, token]

# A key whose last word is one of these.
words: [pass, pwd, pw, psk, bindpw, credentials, authorization]

# A key whose last word is one of these, if the value looks generated.
unsure: [auth, masterauth, community, sig]

# So does each value of a map whose key ends in `secrets`, or in `secret` and one of these.
collections: [env, envs, vars, values, data]

# A key that ends in one of these may hold a secret, or name one. The word before tells, or else the value.
ambiguous:
  secret: [client, app, cookie, webhook, jwt, shared, session, signing, hmac, oauth]
  key: [api, access, private, encryption, license, signing, master, integration, routing, auth, account, shared, service, app]
  hash: [password, passwd]

# Under such a key, a value that ends in one of these, or in a word above, is the name of a Secret's field.
fields: [id, user, username, host, port, url, endpoint]

# A key that ends in one of these, or in a field, says something about a secret: `passwordFile`, `tokenAudience`.
attributes:
  [name, names, key, keys, ref, secret, file, path, dir, uri, arn, env, field, property, header, type, version,
   audience, issuer, policy, ttl, expiry, expiration, lifetime, duration, enabled, create, method, kind]

# A key with one of these words may only say where a secret is: `existingSecret`.
references: [existing, ref]

# Before `secret`, one of these makes it the name of a Secret: `imagePullSecret`. Elsewhere they say nothing.
kinds: [pull, tls, external, sealed]

# A value that starts with one of these is looked up elsewhere.
lookups: ["${", "$(", "$__", "vault:", "ref+", "secretref+", "op://", "env:", "file:", "arn:", "ENC["]

# In a URL, all that follows one of these is a secret.
webhooks: [hooks.slack.com/, discord.com/api/webhooks/, discordapp.com/api/webhooks/, webhook.office.com/, api.telegram.org/bot]

# A long word that starts with one of these is a token or a password's hash, under any key.
tokens: [ghp_, gho_, ghs_, github_pat_, glpat-, xoxb-, xoxp-, sk_live_, hvs., $apr1$, $2a$, $2b$, $2y$, $6$]

# In a Secret by which Argo CD knows a cluster or a repository, these fields are plain settings.
argocd: [name, server, url, type, project, namespaces, shard]

# One of these is a switch, and no secret.
switches: ["true", "false", "null", "~", "yes", "no", "on", "off", "0", "1", "{}", "[]", enabled, disabled, none]
