description: Issues and renews TLS certificates
chartVersion: 1
