description: Collects the logs of every node
chartVersion: 1
