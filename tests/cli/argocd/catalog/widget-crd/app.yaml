description: A CRD that is too large for client-side apply
