local configMap = import 'config-map.libsonnet';

function(replicas, suffix) [
  configMap('computed' + suffix, { cluster: std.extVar('cluster'), doubled: std.toString(replicas * 2) }),
]
