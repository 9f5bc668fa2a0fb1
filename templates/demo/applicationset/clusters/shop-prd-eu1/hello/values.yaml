greeting: Hello from shop-prd-eu1
loadBalancerIP: 192.0.2.10
clientId: 7c1e4b52-90ad-4f63-8b17-d25a6e03c9f4
