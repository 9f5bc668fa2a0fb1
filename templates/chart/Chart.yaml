apiVersion: v2
name: generic-argo-apps-chart
description: Renders one Argo CD Application for each entry of appSpec
type: application
version: 1.0.0
annotations:
  # Tells incubate that this is its chart, and which keys it knows.
  incubate/chart-version: "1"
