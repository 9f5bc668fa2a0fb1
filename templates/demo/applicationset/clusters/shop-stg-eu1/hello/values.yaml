greeting: Hello from shop-stg-eu1
loadBalancerIP: 192.0.2.20
clientId: e48a07d9-3b6c-4125-a9f0-51c7d2b86e3a
