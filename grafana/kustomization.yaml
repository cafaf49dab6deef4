# The dashboards, labelled for Grafana's sidecar.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

configMapGenerator:
  - name: shopwatch-dashboards
    files: [dashboards/business.json, dashboards/pipeline.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
