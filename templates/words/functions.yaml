# Helm fills in the Go templates of ApplicationSets for us. Both have the functions of the Sprig library. These are the exceptions.

# Helm has these, and the ApplicationSet controller fails on them.
only_helm:
  [include, tpl, required, lookup, getHostByName, toToml, fromToml, mustToToml, toYamlPretty, mustToYaml, fromJsonArray]

# With these, Helm may give another result than the controller, so the set is unknown.
unknown:
  # Helm lacks the first, and takes the others only outside our own definitions.
  - slugify
  - define
  - block
  - template
  # These give another result each time.
  - now
  - ago
  - uuidv4
  - shuffle
  - randAlpha
  - randAlphaNum
  - randAscii
  - randBytes
  - randInt
  - randNumeric
  - bcrypt
  - htpasswd
  - encryptAES
  - genCA
  - genPrivateKey
  - genSelfSignedCert
  - genSignedCert

# These take a cluster's labels or a generator's `values`, which are maps of strings, as they take any other map.
take_any_map: [range, if, and, or, not, len, empty, toYaml, toJson]
