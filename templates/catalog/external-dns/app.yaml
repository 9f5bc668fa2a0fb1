description: Keeps DNS records in step with Services and Ingresses
minIncubateChart: 1
# It is not healthy until it has credentials, and no other app should wait for that.
wave: 10
questions:
  provider:
    prompt: The DNS provider, such as aws, google, azure or cloudflare
    default: aws
    pattern: "[a-z0-9-]+"
  domain:
    prompt: The only domain that it may change
    default: ""
    pattern: "[a-z0-9.-]+"
notes:
  - set the DNS provider in its values, and give it credentials for that provider.
