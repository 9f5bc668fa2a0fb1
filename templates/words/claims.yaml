# The keys whose values belong to one cluster. A key matches if its dotted path ends in one of these, in lower case and
# without `-` or `_`. `add` and `check` read the same lists.

# The id by which a controller claims what it has made.
owners: [ownerid]

# An owner id that may be any text, so that a new cluster gets its own name.
derived: [txtownerid]

# The cluster takes this address for itself. Under other keys, it may only refer to one.
addresses: [loadbalancerip, loadbalancerips]

# The whole value is one cluster's alone: its id in a mesh or among routers, its queue, its tunnel, or where its backups go.
identities:
  [cluster.id, routerid, destinationpath, interruptionqueue, interruptionqueuename, tunnelid, tunnelname, cloudflare.tunnel]

# The same, but only together with the key beside it: a prefix is taken within one bucket.
scoped: {prefix: bucket}

# The value is what the cluster calls itself.
names: [clustername, cluster.name, externallabels.cluster]

# These often differ from place to place, and clusters may well share them. A copy lists the value unless another cluster has it too.
local:
  [asn, asnumber, region, storageclass, storageclassname, certificatearn, database, dbname, queue, queueurl,
   serverpath, mountpoint, sshpublickey]
