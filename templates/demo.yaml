# The clusters of the demo's fleet, as a batch. The last row is the one that
# `incubate demo` onboards when there is no terminal to ask at.
- {env: prd, cluster: shop-prd-eu1, app: hello}
- {env: stg, cluster: shop-stg-eu1, app: hello}
- {env: stg, cluster: shop-stg-us1, app: hello}
