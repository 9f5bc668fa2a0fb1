# Which keys hold a secret. A key is split into lower-case words, as `adminPassword` into `admin password`.

# A key that ends in one of these, as a word or as the end of one.
endings: [password, passwd, passphrase, apikey, accesskey, secretkey, privatekey, token]

# A key whose last word is one of these.
words: [pass, pwd, pw, psk, bindpw, credentials, authorization]

# A key that ends in one of these may hold a secret, or name one. The word before tells, or else the value.
ambiguous:
  secret: [client, app, cookie, webhook, jwt, shared, session, signing, hmac, oauth]
  key: [api, access, private, encryption, license, signing, master, integration, routing, auth, account, shared]
  hash: [password, passwd]

# Under such a key, a value that ends in one of these, or in a word above, is the name of a Secret's field.
fields: [id, user, username, host, port, url, endpoint]

# A key with one of these words only says where a secret is.
references: [existing, ref, pull, tls, external, sealed, topology, public]

# A value that starts with one of these is looked up elsewhere.
lookups: ["${", "$(", "$__", "<", "vault:", "ref+", "secretref+", "op://", "env:", "file:", "arn:", "ENC["]

# In a URL, all that follows one of these is a secret.
webhooks: [hooks.slack.com/, discord.com/api/webhooks/, discordapp.com/api/webhooks/, webhook.office.com/, api.telegram.org/bot]
