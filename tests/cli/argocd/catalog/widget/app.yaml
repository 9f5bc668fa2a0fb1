description: A resource of another app's CRD
needs: [widget-crd]
