description: Issues and renews TLS certificates
minIncubateChart: 1
